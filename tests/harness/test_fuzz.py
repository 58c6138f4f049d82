"""Damaged event streams and transcripts give an answer or a named failure, and never a crash."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from toprope.base import process
from toprope.base.errors import UsageError
from toprope.flows.capture.tasks import task_of
from toprope.harness.events import Said
from toprope.harness.job import Agent, Job, JobFailedError, Role, Usage
from toprope.harness.registry import BUILT_IN
from toprope.harness.results import last_json_object
from toprope.harness.running import run_job
from toprope.harness.transcripts.finding import open_transcript
from toprope.harness.transcripts.jobs import job_events_backwards
from toprope.harness.transcripts.turns import Turn, turns

STREAMS, SESSIONS = Path(__file__).with_name("recordings"), Path(__file__).parents[1] / "learn/recordings"
ROUNDS = 150
ODD_VALUES = [None, True, -1, 10**30, 1e308, "", "\0", "--help", "\ud800", "0001-01-01T00:00:00", [], [None], {}]
ODD_BYTES = [b"\xff", b"\\", b"\n", b"[" * 5000]


def members(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from members(value[key])


def damaged(recording, seed):
    chance = random.Random(seed)
    rows = [json.loads(line) for line in recording.read_bytes().splitlines()]
    for parent, key in chance.sample(list(members(rows)), 4):
        parent[key] = chance.choice(ODD_VALUES)
    text = "\n".join(map(json.dumps, rows)).encode()
    cut = chance.randrange(len(text))
    return text[:cut] + chance.choice(ODD_BYTES) + text[cut:]


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Runs a job whose CLI prints the given bytes. No process is started, so that many rounds are cheap."""

    def reply_to(cli, output):
        def run(*_, on_output, **__):
            on_output(output)
            return process.Finished(0, "", "", 0)

        monkeypatch.setattr(process, "run", run)
        try:
            return run_job(Job(Agent(cli), Role("reader", str), "", tmp_path, {}, tmp_path, timeout=1))
        except JobFailedError as failure:
            return failure.reply

    return reply_to


@pytest.mark.parametrize("cli", BUILT_IN)
def test_a_damaged_stream(cli, play):
    replies = [play(cli, damaged(STREAMS / f"{cli}_success.jsonl", seed)) for seed in range(ROUNDS)]
    assert all(0 <= reply.usage.tokens_in + reply.usage.tokens_out < 1000 for reply in replies)
    assert {"All done.", ""} <= {reply.text for reply in replies}


@pytest.mark.parametrize("cli", ["claude", "codex", "pi"])
def test_a_damaged_transcript(cli, tmp_path):
    file, requests = tmp_path / "session.jsonl", set()
    for seed in range(ROUNDS):
        file.write_bytes(damaged(SESSIONS / f"{cli}.jsonl", seed))
        with suppress(UsageError):
            found = turns(open_transcript(file).events_backwards())
            requests |= {task_of(turn, cli, tmp_path).request for turn in found}
    assert "do it" in requests


@pytest.mark.parametrize(("session", "tokens"), [("--help", -1), ("\0", 10**30)])
def test_a_session_or_a_count_that_cannot_be_one_is_unknown(play, session, tokens):
    rows = [
        {"type": "thread.started", "thread_id": session},
        {"type": "turn.completed", "usage": {"output_tokens": tokens}},
    ]
    reply = play("codex", "\n".join(map(json.dumps, rows)).encode())
    assert (reply.session, reply.usage) == (None, Usage())


def test_a_time_without_a_zone_is_unknown(tmp_path):
    rows = [
        {"type": "session", "id": "s"},
        {"type": "message", "timestamp": "0001-01-01T00:00:00", "message": {"role": "user", "content": "do it"}},
    ]
    (file := tmp_path / "session.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [turn.at for turn in turns(open_transcript(file).events_backwards())] == [None]


def test_nothing_inside_a_long_broken_object_is_a_result():
    broken = '{"a": {"findings": []}, "b": [' + "1," * 10_000
    assert last_json_object(broken) is None and last_json_object(broken + 'so: {"c": 1}') == '{"c": 1}'


def test_a_jobs_events_keep_pieces_in_order_and_name_its_files(play, tmp_path):
    pieces = [{"type": "message", "role": "assistant", "content": piece} for piece in ("All ", "done.")]
    play("gemini", "\n".join(map(json.dumps, [*pieces, {"type": "result"}])).encode())
    assert Said("All done.") in list(job_events_backwards("gemini", tmp_path))

    play("opencode", (STREAMS / "opencode_success.jsonl").read_bytes())
    turn = Turn()
    for event in job_events_backwards("opencode", tmp_path):
        turn.prepend(event)
    assert turn.files == {"/workspace/hello.txt"}
