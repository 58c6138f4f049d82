"""Streams that the real CLIs printed, played back by a stand-in."""

import time
from pathlib import Path

import pytest
from support.scripted import shown

RECORDINGS = Path(__file__).with_name("recordings")


def play_as_reviewer(repo, cli, script):
    repo.script(repo.bin / cli, script)
    repo.configure(roles={"reviewer": {"harness": cli}})
    return repo.work(expect=4)


@pytest.mark.parametrize(
    ("recording", "failure"),
    [
        ("claude_error_500", "crash"),
        ("claude_max_turns", "crash"),
        ("claude_structured_output_missing_exit0", "malformed"),
        ("claude_subagent_two_results", "malformed"),
        ("codex_error_500", "crash"),
        ("codex_resume_with_warning", "malformed"),
        ("pi_error_500", "crash"),
    ],
)
def test_exit_0_is_no_pass(repo, recording, failure):
    noise = "echo 'not json'; echo '[1]'; echo '{\"type\": \"new\", \"usage\": 3}'"
    run = play_as_reviewer(repo, recording.split("_")[0], f"{noise}; cat {RECORDINGS / recording}.jsonl")
    assert run["gate"]["failure"] == failure


def test_a_subscription_limit_blocks_at_once_with_its_reset_time(repo):
    resets = int(time.time()) + 7200
    repo.env["TZ"] = "UTC"
    run = play_as_reviewer(
        repo,
        "claude",
        f"""echo '{{"type": "rate_limit_event", "rate_limit_info": {{"status": "rejected", "resetsAt": {resets}}}}}'
        echo '{{"type": "result", "is_error": true, "api_error_status": 429, "result": "Limit reached"}}'""",
    )
    assert time.strftime("It resets %a %H:%M", time.gmtime(resets)) in shown(run)
    assert run["usage"]["roles"]["reviewer"]["jobs"] == 1
