"""Automatic capture in the real agent CLIs, with the scripted model behind them."""

import json
import subprocess
import threading

import pytest
from support.chats import CHATS
from support.clis import by_role, install_cli
from support.model_server import Call, Result, Say, Shell
from support.scripted import shown
from support.sessions import GOOD, RECAP, RECURS, cases, skill_text
from support.user import SOURCE, eventually

SKILL = ".agents/skills/cut-release/SKILL.md"


@pytest.fixture(autouse=True)
def _no_configured_agent(repo):
    repo.write(repo.home / ".config/toprope/config.yaml", "")


def judged(model):
    return [request for request in model.requests if request.role == "skill-judge"]


class Pi:
    """pi over RPC. Its model writes a file for `Release`, and proposes an invalid draft before a valid one."""

    def __init__(self, repo, model):
        self.name, self.may_judge, self.may_recap = "cut-release", threading.Event(), threading.Event()
        self.may_judge.set()
        self.may_recap.set()
        model.script = self.script
        extension = SOURCE / "toprope/suite/pi/toprope-learn.ts"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(["pi", "--mode", "rpc", "-e", extension], cwd=repo.cwd, env=repo.env, **pipes)
        self.events, self.seen = [], 0
        threading.Thread(target=lambda: self.events.extend(map(json.loads, self.process.stdout)), daemon=True).start()

    def script(self, request):
        last = json.dumps(request.body["messages"][-1])
        if "Toprope's skill-judge" in last:
            self.may_judge.wait(60)
            return Result(RECURS | {"name": self.name})
        if "Toprope's skill-author" in last:
            return Call("propose_skill", {"content": "No frontmatter"})
        if "Toprope's case-author" in last:
            return Result(cases(GOOD))
        if "cannot be used" in last:
            return Call("propose_skill", {"content": skill_text(self.name)})
        if "at most 8 lines" in last:
            self.may_recap.wait(60)
            return Say(RECAP + "".join(f"\n\nZeile {number}" for number in range(3, 12)))
        return Call("write", {"path": "VERSION", "content": "1"}) if "Release 1" in last else Say("Done.")

    def send(self, **message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def type(self, text, **more):
        self.send(type="prompt", message=text, **more)

    def expect(self, text):
        def found():
            return next((n for n in range(self.seen, len(self.events)) if text in json.dumps(self.events[n])), None)

        eventually(lambda: found() is not None, 60)
        self.seen = found() + 1
        return self.events[self.seen - 1]

    def answer(self, method, value):
        dialog = self.expect(f'"method": "{method}"')
        reply = {"cancelled": True} if value is None else {"value": value(dialog) if callable(value) else value}
        self.send(type="extension_ui_response", id=dialog["id"], **reply)
        return dialog


@pytest.fixture
def pi(repo, model):
    install_cli(repo, "pi", model)
    started = Pi(repo, model)
    started.type("/auto-skill on")
    started.expect("suggestions are on here")
    yield started
    with started.process:
        started.process.kill()


def test_pi_judges_asks_proposes_edits_saves_and_recaps(repo, model, pi):
    pi.type("Release 1.2")
    assert pi.answer("select", "yes")["title"].startswith("Create skill cut-release?")
    pi.answer("editor", lambda dialog: dialog["prefill"].replace("Seal", "Close"))
    pi.expect("Du musst noch pushen.")
    assert pi.expect('"message_end"')["message"]["content"][0]["text"].endswith("Zeile 7\nZeile 8")
    block = pi.expect('"customType": "toprope-skill"')["message"]["content"]
    assert block == f'🧩 Skill "cut-release" created\n   {SKILL}\n   Run /reload to use it.'
    assert repo.read(SKILL) == skill_text().replace("Seal", "Close")
    assert "propose_skill" not in model.requests[0].tools

    pi.name = "cancelled"
    pi.type("Release 1.3")
    repo.write(".skillet.yaml", "harness: {command: echo 1.2 1.7 > SEALED; echo done}")
    pi.answer("select", "prove")
    assert "That takes 12 agent runs." in pi.answer("select", "yes")["title"]
    assert "variations  inconclusive: lift +0%" in pi.answer("editor", None)["prefill"]
    pi.expect("Discarded.")
    pi.expect("agent_settled")

    pi.name = "unwanted"
    pi.type("Release 1.4")
    pi.answer("select", "no")
    pi.expect("will not be suggested here again")
    assert json.loads(repo.read(".toprope/learn.json")) == {"declined": ["unwanted"]}
    assert [path.name for path in (repo.root / ".agents/skills").iterdir()] == ["cut-release"]
    assert len(judged(model)) == 3


def test_pi_shows_nothing_late_once_the_user_has_typed_on(repo, model, pi):
    pi.may_judge.clear()
    pi.type("Release 1.2")
    eventually(lambda: judged(model), 60)
    pi.type("Another thing")
    eventually(lambda: "was not judged" in repo.toprope("learn", "status").stdout)
    assert not [event for event in pi.events if event.get("method") == "select"]

    pi.may_judge.set()
    pi.may_recap.clear()
    pi.type("Release 1.3")
    pi.answer("select", "yes")
    pi.answer("editor", lambda dialog: dialog["prefill"])
    pi.expect("at most 8 lines")
    pi.type("Yet another thing", streamingBehavior="followUp")
    pi.expect("queue_update")
    pi.may_recap.set()
    pi.expect("agent_settled")
    pi.type("/auto-skill")
    pi.expect("Judged today")
    assert repo.read(SKILL) and "toprope-skill" not in json.dumps(pi.events)


def test_a_run_is_learned_from_through_its_builders_events_and_its_jobs_are_no_sessions(repo, model):
    install_cli(repo, "pi", model)
    work = by_role(builder=["echo sealed > hello.txt"])
    model.script = lambda request: Result(RECURS) if request.role == "skill-judge" else work(request)
    run = repo.work("--quick")["run"]
    repo.approve()
    assert f"(run {run})" in shown(repo.drive("learn", expect=3))
    assert "call: bash command: echo sealed > hello.txt" in judged(model)[0].text
    assert "No procedure recurs" in repo.drive("learn", "--history", expect=0)["result"]["text"]
    assert len(judged(model)) == 1
    repo.write(SKILL, skill_text())
    assert repo.toprope("skill", "audit", "--json").json["sessions"] == 1  # The builder's.


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_the_slash_command_learns_from_the_turn_before_it(repo, model, cli):
    install_cli(repo, cli, model)
    repo.toprope("setup", "--scope", "user", "--trust")
    escalated = {"cmd": "toprope learn", "sandbox_permissions": "require_escalated", "justification": "To learn."}
    learn = Call("exec_command", escalated) if cli == "codex" else Shell("toprope learn")
    moves = [*[Shell("echo step")] * 5, Say("Released."), learn, Say("It asks.")]
    model.script = lambda request: five_commands(request) if request.role else moves.pop(0)
    with CHATS[cli](repo) as chat:
        chat.say("Release 1.2")
        chat.say("/toprope-learn")
    assert "write no skill yourself" in model.requests[-1].text and "Release 1.2" in judged(model)[0].text
    assert "Create skill cut-release?" in model.requests[-1].tool_results[-1]


def five_commands(request):
    if request.role:
        return Say("ok") if request.tool_results else Result(RECURS)
    return Shell("echo step") if len(request.tool_results) < 5 else Say("All released.")


def start_claude(repo, terminal):
    trusted = {str(repo.root): {"hasTrustDialogAccepted": True}}
    state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}, "projects": trusted}
    repo.write(repo.home / ".claude.json", json.dumps(state))
    repo.run("claude", "-p", "Release headless", "--allowedTools", "Bash")
    terminal.type("claude 'Release 1.2' --permission-mode default --allowedTools Bash")


def start_codex(repo, terminal):
    config = repo.home / ".codex/config.toml"
    repo.write(config, f'{config.read_text()}[projects."{repo.root}"]\ntrust_level = "trusted"\n')
    flags = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
    repo.run("codex", "exec", *flags, "Release headless")
    terminal.type(f"codex {' '.join(flags)} 'Release 1.2'")


@pytest.mark.parametrize(("name", "start", "sigil"), [("claude", start_claude, "/"), ("codex", start_codex, "$")])
def test_the_hook_judges_an_attended_turn_and_says_one_line(repo, model, request, name, start, sigil):
    install_cli(repo, name, model)
    model.script = five_commands
    repo.toprope("learn", "on")
    terminal = request.getfixturevalue("terminal")
    start(repo, terminal)
    terminal.wait_for("All released.")
    eventually(lambda: list(repo.home.glob(".local/state/toprope/notices/*")), 60)
    assert all("Release 1.2" in asked.text and "echo step" in asked.text for asked in judged(model))
    terminal.tmux("set-buffer", "Thanks", ";", "paste-buffer", "-p")  # Typed this fast, Enter would count as pasted.
    terminal.wait_for("Thanks")
    terminal.press("Enter")
    terminal.wait_for(f"Toprope: Create skill cut-release? Take it up with {sigil}toprope-learn.")
    assert repo.drive("learn", "status", expect=0)["judged_today"] == 1
    assert "Take it up" not in model.requests[-1].text
