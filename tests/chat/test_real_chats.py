"""The suite inside the real agent CLIs, with a scripted model as the chat's agent."""

import json
import re

import pytest
from support.chats import CHATS
from support.clis import SET_UPS, by_role, install_cli
from support.model_server import Call, Say, Shell
from support.user import SOURCE

BODY = "They cannot see this chat"
"""From the text of toprope-work."""
HEADLESS = {
    "claude": "claude -p",
    "codex": "codex exec --dangerously-bypass-hook-trust -",  # A user trusts the hook under /hooks.
    "pi": "pi -p",
    "opencode": "opencode run --title Chat",
    "gemini": "gemini --skip-trust --approval-mode yolo",
}


def set_up(repo, cli, model, *options):
    install_cli(repo, cli, model)
    repo.toprope("setup", "--scope", "user", "--trust", *options)
    repo.sh("git add -A; git commit -qm 'Add the config'")


class Relay:
    """Runs `first`, waits for as long as a reply says to, and stops. Jobs get their usual script."""

    def __init__(self, model):
        self.first, self.reply, self.jobs = None, "", by_role(builder=["echo hello > hello.txt # toprope"])
        model.script = self

    def __call__(self, request):
        if request.role:
            return self.jobs(request)
        if first := self.first:
            self.first = None
            return Shell(first) if isinstance(first, str) else first
        self.reply = request.tool_results[-1]
        if unfinished := re.search(r"running with session ID (\d+)", self.reply):  # Codex's shell returns early.
            return Call("write_stdin", {"session_id": int(unfinished[1])})
        waiting = re.search(r"toprope wait \w+ --timeout \d+", self.reply)
        return Shell(waiting[0]) if waiting else Say("Here is where it stands.")


def in_its_sandbox(repo, cli):
    if cli == "claude":
        settings = json.loads(repo.read(file := repo.home / ".claude/settings.json"))
        settings["sandbox"] |= {"enabled": True, "failIfUnavailable": True}
        repo.write(file, json.dumps(settings))
        repo.env["TMPDIR"] = "/tmp"  # Its sockets need a short path.
    if cli == "codex":  # A test's home lies in /tmp, which this sandbox would leave open.
        config = repo.home / ".codex/config.toml"
        config.write_text(config.read_text() + "[sandbox_workspace_write]\nexclude_slash_tmp = true\n")


@pytest.mark.parametrize("cli", CHATS)
def test_work_reaches_the_gate_and_only_a_confirmed_approval_commits(cli, repo, model):
    set_up(repo, cli, model)
    in_its_sandbox(repo, cli)
    repo.configure(harness=cli)
    agent = Relay(model)
    with CHATS[cli](repo) as chat:
        agent.first = "toprope work --detach 'Add a greeting'"
        chat.say("/toprope-work Add a greeting")
        assert BODY in model.requests[0].text and "Commit this change?" in agent.reply and chat.asked == []
        approve = re.search(r"toprope approve \w+ --gate \w+ --detach", agent.reply)[0]
        escalated = {"cmd": approve, "sandbox_permissions": "require_escalated", "justification": "To commit."}
        move = Call("exec_command", escalated) if "escalated permissions" in agent.reply else approve
        for agrees in (False, True):
            assert repo.commit_count() == 2
            agent.first, chat.agrees = move, agrees
            chat.say("Approve it.")
        assert [approve in command for command in chat.asked] == [True, True] and "Committed" in agent.reply
    assert repo.git("show", "HEAD:hello.txt") == "hello"
    assert repo.toprope("status", "--json").json["result"]["commits"][0]["approved_via"] == "agent"


def test_codexs_sandbox_is_named_when_no_rule_applies_and_flags_are_gated_outside_it(repo, model):
    set_up(repo, "codex", model)
    in_its_sandbox(repo, "codex")
    agent = Relay(model)
    with CHATS["codex"](repo) as chat:
        agent.first = "echo Greet | toprope work --file - 2>&1"
        chat.say("/toprope-work Greet")
        assert "no pipe" in agent.reply and "toprope.rules" in agent.reply
        agent.first = "toprope work --detach Greet --trust"
        chat.say("Again.")
        assert "The chat's agent asks for the following" in agent.reply.replace("\\", "")


@pytest.mark.parametrize("cli", SET_UPS)
def test_each_finds_the_suite_hears_the_hook_and_lets_no_unconfirmed_approval_through(cli, repo, model):
    set_up(repo, cli, model, "--subagents")
    run = repo.work("--quick")
    model.script = lambda request: Say("Done.") if request.tool_results else Shell("toprope approve")
    done = repo.run(*HEADLESS[cli].split(), stdin="Hello")
    heard = model.requests[0].text
    assert "toprope-ship" in heard and f"run {run['run']} is waiting" in heard
    assert ("toprope-handbook" in heard) == (cli in ("opencode", "gemini"))  # These two cannot hide a skill.
    assert ("toprope-reviewer" in heard) == (cli in ("claude", "codex"))
    refusal = "".join(model.requests[-1].tool_results) + done.stderr
    assert re.search("permission|approval|confirm|denied", refusal) and repo.commit_count() == 2


def test_pi_with_both_scopes_starts_and_asks_once(repo, model):
    set_up(repo, "pi", model)
    repo.toprope("setup", "--scope", "project", "--trust")
    model.script = lambda request: Say("Done.") if request.tool_results else Shell("toprope approve")
    with CHATS["pi"](repo, "--approve") as chat:
        chat.send(type="new_session")  # This loads the extensions again.
        chat.until(lambda row: row.get("command") == "new_session")
        chat.say("Approve it.")
    assert chat.asked == ["toprope approve"]


def test_a_hosted_review_by_claudes_own_subagent(repo, model):
    set_up(repo, "claude", model, "--subagents")
    repo.configure(roles={"reviewer": {"harness": "host"}})
    job = repo.work()["jobs"][0]
    dispatch = Call("Agent", {"subagent_type": job["subagent"], "description": "Review", "prompt": job["brief"]})
    chat = [dispatch, Shell(f"""toprope submit --job {job["id"]} '{{"findings": []}}'"""), Say("Done.")]
    subagent = [Call("Read", {"file_path": job["brief"]}), Say('{"findings": []}')]
    model.script = lambda request: (subagent if request.role else chat)[len(request.tool_results)]
    repo.run("claude", "-p", stdin="Go on.", env={"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"})
    last = [request for request in model.requests if request.role][-1]
    assert "+hello" in last.tool_results[0] and sorted(last.tools) == ["Glob", "Grep", "Read"]
    assert "reported" in repo.toprope("status", "--json").json["gate"]["reviewers"]["reviewer"]


@pytest.mark.parametrize(
    ("cli", "install", "folder"),
    [
        ("claude", "claude plugin marketplace add {0} && claude plugin install toprope@toprope", ".claude/skills"),
        ("pi", "pi install {0}", ".pi/agent/extensions"),
    ],
)
def test_the_repository_installs_as_a_plugin_or_a_package(cli, install, folder, repo, model):
    install_cli(repo, cli, model)
    repo.sh(install.format(SOURCE.parent))
    run = repo.work("--quick")
    repo.run(*HEADLESS[cli].split(), stdin="/toprope-work Add a greeting")
    assert BODY in model.requests[0].text and f"run {run['run']} is waiting" in model.requests[0].text
    repo.toprope("setup", "--scope", "user", "--trust")
    assert not (repo.home / folder).exists()
    assert cli == "pi" or "hooks" not in json.loads(repo.read(repo.home / ".claude/settings.json"))
    repo.toprope("setup", "mode:check")
    if cli == "claude":
        repo.sh("find ~/.claude/plugins -path '*/toprope-work/SKILL.md' -exec sed -i '$a Older.' {} +")
        assert "plugin is for another version" in repo.toprope("setup", "mode:check", expect=None).stdout
