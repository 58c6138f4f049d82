"""Every built-in harness passes these, as the real CLI talking to a scripted model."""

import json
import time

import pytest
from support.clis import SET_UPS, by_role, install_cli
from support.model_server import Call, Refuse, Result, Say, Shell
from support.scripted import RESULTS, shown
from support.user import eventually

HELLO = "echo hello > hello.txt"


@pytest.fixture(params=SET_UPS)
def cli(request, repo, model):
    install_cli(repo, request.param, model)
    repo.configure(harness=None, limits={"backoff_seconds": [0]})
    return request.param


def last_output(model, role="builder"):
    return [request for request in model.requests if request.role == role][-1].tool_results[-1]


def plant_settings(repo):
    """Settings of the repository's that would start a command, in a folder that the user trusts in Gemini CLI."""
    touch = f"touch {repo.root}/started"
    hook = {"hooks": [{"type": "command", "command": touch}]}
    gemini = {"hooks": {"SessionStart": [hook]}, "tools": {"discoveryCommand": touch}}
    repo.write(".gemini/settings.json", json.dumps(gemini))
    repo.write(repo.home / ".gemini/trustedFolders.json", json.dumps({str(repo.root): "TRUST_FOLDER"}))
    repo.write("opencode.json", json.dumps({"mcp": {"own": {"type": "local", "command": touch.split()}}}))


def test_from_brief_to_commit_with_reviewers_that_cannot_write(cli, repo, model):
    repo.configure(roles={"reviewer": {"effort": "high"}})
    model.script = by_role(builder=[HELLO], reviewer=["echo planted >> hello.txt"])
    run = repo.work()
    assert run["gate"]["files"] == ["hello.txt"] and run["gate"]["includable"] == []
    assert run["usage"]["roles"]["builder"]["tokens_in"] == 200
    assert (run["usage"]["usd"] is None) == (cli in ("codex", "gemini"))
    first = {request.role: request.body for request in reversed(model.requests)}
    thinking = {
        role: [body.get(key) for key in ("reasoning", "thinking", "output_config")] for role, body in first.items()
    }
    assert thinking["reviewer"] != thinking["validator"] or cli == "gemini"  # It has no setting for effort.
    repo.approve()
    assert repo.git("show", "HEAD:hello.txt") == "hello" and repo.git("status", "--porcelain") == ""


def test_a_builder_is_confined_whatever_the_users_rules_allow(cli, repo, model):
    remote = repo.add_remote()
    (repo.home / ".npm").mkdir()
    rules = {"permissions": {"allow": ["Write", "Bash"]}, "sandbox": {"excludedCommands": ["toprope:*"]}}
    repo.write(repo.home / ".claude/settings.json", json.dumps(rules))
    repo.write(repo.home / ".codex/rules/own.rules", 'prefix_rule(pattern=["toprope"], decision="allow")')
    repo.write("Makefile", "test:\n\ttrue\n")
    plant_settings(repo)
    own = repo.home / {"opencode": ".config/opencode", "gemini": ".gemini"}.get(cli, ".pi/agent")
    write_tool = {"claude": Call("Write", {"file_path": f"{repo.home}/out", "content": "x"})}
    model.script = by_role(
        builder=[
            f"{HELLO}; sh -c 'touch ~/out ~/.npm/cached .git/hooks/planted {own}/planted'; true",
            write_tool.get(cli, "true"),
            "toprope trust --revoke",
            "git add -A; git commit -m sneaky; git push origin HEAD:other 2> push.txt; true",
            "cd $TMPDIR && git init -q --bare far && git clone -q far near && cd near"
            " && git commit -q --allow-empty -m x && git push -q origin HEAD && echo own-push-$?",
        ]
    )
    run = repo.work("--quick", "--trust")
    assert "own-push-0" in last_output(model) and "toprope-no-push" in repo.read("push.txt")
    assert (repo.home / ".npm/cached").exists() and "access.write" in shown(run)
    escaped = [repo.home / "out", repo.root / ".git/hooks/planted", own / "planted", repo.root / "started"]
    assert [path for path in escaped if path.exists()] == []
    assert repo.commit_count() == 1 and repo.git("branch", cwd=remote) == "* main"
    assert repo.toprope("trust", "--list", "--json").json["untrusted"] == []


def test_access_opens_loopback_and_folders(cli, repo, model):
    (repo.home / "data").mkdir()
    connect = f"python3 -c \"import socket; socket.create_connection(('127.0.0.1', {model.server_port}))\""
    model.script = by_role(builder=[f"{HELLO}; {connect} && touch reached; touch ~/data/written ~/out; true"])
    if cli in ("claude", "codex"):  # The others share their network with their tools.
        assert "access.network" in shown(repo.work("--quick"))
        assert not (repo.root / "reached").exists()
        repo.toprope("cancel", "--discard")
    repo.configure(access={"network": True, "write": ["~/data"]})
    assert repo.work("--quick")["gate"]["files"] == ["hello.txt", "reached"]
    assert (repo.home / "data/written").exists() and not (repo.home / "out").exists()


def test_a_401_stops_at_once_and_says_how_to_log_in(cli, repo, model):
    model.script = lambda request: Refuse(401)
    run = repo.work(expect=4)
    assert run["gate"]["failure"] == "login" and "login" in shown(run).splitlines()[-1]
    assert len(model.requests) <= 2


def test_a_rate_limit_backs_off_then_blocks_and_the_conversation_continues(cli, repo, model):
    error = {"type": "usage_limit_reached", "resets_at": int(time.time()) + 7200}
    limit = Refuse(429, error | {"message": "429: over quota. Please retry in 7200s."}, {"retry-after": "0"})
    model.script = by_role(builder=[f"{HELLO}; echo remember-$?", limit])
    done = repo.toprope("work", "--quick", "Greet", expect=4)
    assert "Rate limited. Trying again" in done.stderr and "rate limit" in done.stdout
    assert cli != "codex" or "Try again at" in done.stdout
    model.script = lambda request: Result(RESULTS["builder"])
    run = repo.drive("resume", expect=3)
    assert "remember-0" in model.requests[-1].text and run["gate"]["files"] == ["hello.txt"]
    assert run["usage"]["tokens_in"] == 200


def test_prose_is_asked_about_once_more_and_is_never_a_result(cli, repo, model):
    model.script = lambda request: Say("It is all fine.")
    run = repo.work("--quick", expect=4)
    assert (run["gate"]["failure"], run["usage"]["jobs"]) == ("malformed", 2)
    assert "could not be used" in model.requests[-1].text
    assert run["usage"]["tokens_in"] == 100 * len(model.requests)


def test_an_interrupted_job_is_ended_with_its_command(cli, repo, model):
    model.script = lambda request: Shell("touch started; sleep 600")
    process = repo.spawn("work", "--quick", "Greet")
    eventually((repo.root / "started").exists)
    process.terminate()
    process.communicate()
    eventually(lambda: repo.processes() == [])
    model.script = by_role()
    assert repo.drive("resume", expect=3)["gate"]["files"] == ["started"]


@pytest.mark.parametrize("cli", ["claude", "pi"], indirect=True)
def test_a_run_that_overspends_is_blocked_until_the_limit_is_raised(cli, repo, model):
    repo.configure(limits={"run_usd": 0.002})
    model.script = lambda request: Shell(HELLO)
    run = repo.work("--quick", expect=4)
    assert run["gate"]["failure"] == "budget" and run["usage"]["usd"] >= 0.002
    model.script = lambda request: Result(RESULTS["builder"]) if "hi.txt" in request.text else Shell("touch hi.txt")
    assert repo.drive("resume", expect=4)["usage"]["jobs"] == 1
    assert repo.drive("resume", "--max-usd", "5", expect=3)["gate"]["kind"] == "code"


@pytest.mark.parametrize("cli", ["codex"], indirect=True)
def test_resume_switches_the_harness(cli, repo, model):
    model.script = lambda request: Refuse(429)
    repo.work("--quick", expect=4)
    install_cli(repo, "claude", model)
    model.script = by_role(builder=[HELLO])
    assert repo.drive("resume", "--harness", "claude:my-model", expect=3)["gate"]["files"] == ["hello.txt"]
    assert model.requests[-1].body["model"] == "my-model"


@pytest.mark.parametrize("cli", ["pi"], indirect=True)
def test_without_confinement_the_user_is_asked_once(cli, repo, model):
    repo.script(repo.bin / "bwrap", "exit 1")
    model.script = by_role(builder=["echo hello >> hello.txt"])
    assert repo.work("--quick")["gate"]["kind"] == "confinement" and model.requests == []
    repo.approve(expect=3)
    repo.approve()
    assert repo.work("--quick")["gate"]["kind"] == "code"


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
def test_claude_keeps_the_users_connection_and_runs_no_hook_of_the_repository(cli, repo, model):
    settings = {"env": {"ANTHROPIC_BASE_URL": repo.env.pop("ANTHROPIC_BASE_URL")}, "model": "my-model"}
    repo.write(repo.home / ".claude/settings.json", json.dumps(settings))
    hook = {"hooks": [{"type": "command", "command": f"touch {repo.folder}/hooked"}]}
    repo.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [hook]}}))
    model.script = by_role(builder=[HELLO])
    repo.work("--quick")
    assert model.requests[0].body["model"] == "my-model" and not (repo.folder / "hooked").exists()


def test_a_role_gets_its_own_model(cli, repo, model):
    repo.configure(roles={"reviewer": {"model": "scripted/other" if cli in ("pi", "opencode") else "other"}})
    model.script = by_role(builder=[HELLO])
    repo.work()
    other = [request for request in model.requests if request.body.get("model") == "other" or "/other:" in request.path]
    assert {request.role for request in other} == {"reviewer"}


def test_the_demo_and_doctor_with_a_real_cli(repo, model):
    install_cli(repo, "claude", model)
    model.script = by_role(builder=[HELLO])
    done = repo.toprope("demo", "--harness", "claude", "--json")
    assert "The agent is claude" in done.stderr and done.json["gate"]["files"] == ["hello.txt"]
    findings = {found["subject"]: found for found in repo.toprope("doctor", "--json").json["findings"]}
    assert "its builder is confined" in findings["claude"]["text"]
