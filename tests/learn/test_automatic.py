"""The end-of-turn hook, given its events by hand. test_real_agents.py has the agents that send them."""

import json
import os

import pytest
from support.sessions import FIVE_COMMANDS, RECURS, Session, learning
from support.user import eventually


@pytest.fixture(autouse=True)
def _learning(repo):
    learning(repo)


def end_turn(session, env=None, **more):
    repo = session.user
    said = repo.toprope("hook", "learn", stdin=session.stop_event(**more), env=env)
    eventually(lambda: not repo.processes())
    assert said.stderr == ""
    return said.stdout


def test_it_takes_this_users_opt_in_judges_a_task_once_and_keeps_to_the_cap(repo):
    repo.write(".pi/auto-skill.json", '{"enabled": true, "declined": []}')
    settings = repo.write(repo.home / ".claude/settings.json", '{"model": "mine"}\n')
    session = Session(repo, "claude").turn()
    end_turn(session)
    assert repo.calls("skill-judge") == 0

    assert '"command": "toprope hook learn' in repo.toprope("learn", "on", "--daily-cap", "2").stderr
    os.utime(stale := repo.write(repo.home / ".local/state/toprope/notices/ended.jsonl", "[]"), (0, 0))
    assert end_turn(session) == "" and not stale.exists()
    line = json.loads(end_turn(session))
    assert line == {"systemMessage": "Toprope: Create skill cut-release? Take it up with /toprope-learn."}
    assert repo.calls("skill-judge") == 1
    for request in ("Release 1.3", "Release 1.4"):
        assert end_turn(session.turn(request)) == ""
    status = repo.drive("learn", "status", expect=0)
    assert (repo.calls("skill-judge"), status["judged_today"], len(status["waiting"])) == (2, 2, 1)

    repo.write(".pi/auto-skill.json", '{"enabled": false}')
    assert "off here, by .pi/auto-skill.json" in repo.toprope("learn", "status").stdout
    repo.toprope("learn", "off")
    assert settings.read_text() == '{"model": "mine"}\n'


def test_only_a_users_own_substantial_turn_is_judged(repo):
    repo.toprope("learn", "on")
    end_turn(Session(repo, "codex", attended=False).turn())
    end_turn(Session(repo, "claude").turn(calls=FIVE_COMMANDS[:4]))
    end_turn(Session(repo, "claude").turn("<command-message>toprope-work</command-message>"))
    session = Session(repo, "claude").turn()
    end_turn(session, hook_event_name="SubagentStop")
    end_turn(session, background_tasks=[{"type": "subagent", "status": "running"}])
    for env in (
        {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"},
        {"TOPROPE_EVAL": "1"},
        {"TOPROPE_ROLE": "builder"},
        {"TOPROPE_RUN": "0123abcd"},
    ):
        end_turn(session, env)
    assert repo.calls("skill-judge") == 0

    repo.agent("skill-judge", "echo broken; exit 1")
    end_turn(session)
    assert repo.calls("skill-judge") == 1 and repo.toprope("status", "--all", "--json").json == {"runs": []}
    assert "was not judged" in repo.toprope("learn", "status").stdout


def test_a_suggestion_waits_in_status_and_is_never_what_a_bare_command_means(repo):
    repo.toprope("learn", "on")
    work = repo.work("--quick")["run"]
    release = repo.folder / "release"
    repo.agent("skill-judge", (f"until [ -e {release} ]; do sleep 0.05; done", RECURS))
    session = Session(repo, "codex").turn()
    repo.toprope("hook", "learn", stdin=session.stop_event())  # Returns while the judge is held.
    release.touch()
    eventually(lambda: not repo.processes())

    status = repo.toprope("status", "--json").json
    (suggestion,) = status["suggestions"]
    assert status["run"] == work and "Also waiting: Create skill cut-release?" in repo.toprope("status").stdout
    assert suggestion["run"] in repo.toprope("board", "--json").stdout
    assert repo.approve()["run"] == work
    assert f"Run {work} is done" in repo.toprope("approve", expect=2).stderr
    assert "Toprope suggests: Create skill cut-release?" in repo.toprope("hook", "start").stdout
    assert repo.drive("learn", "--detach", expect=0, env={"CLAUDECODE": "1"})["run"] == suggestion["run"]
    repo.toprope("wait", suggestion["run"], expect=3)
    repo.approve(suggestion["run"], expect=3)
    assert end_turn(session) == "", "a suggestion that was taken up is not announced"
    assert repo.approve(suggestion["run"])["result"]["status"] == "created" and repo.calls("skill-judge") == 1
