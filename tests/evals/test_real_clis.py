"""Trials on the real CLIs, in real bubblewrap, against the scripted model."""

import json
import re
import shutil

import pytest
from support.clis import SET_UPS, install_cli
from support.evaluating import MANIFEST, first_trial
from support.model_server import Call, Refuse, Result, Say, Shell

LOADS = {
    "claude": Call("Skill", {"skill": "greeter"}),
    "codex": Shell("cat .agents/skills/greeter/SKILL.md"),
    "pi": Call("read", {"path": ".agents/skills/greeter/SKILL.md"}),
    "opencode": Call("skill", {"name": "greeter"}),
    "gemini": Call("activate_skill", {"name": "greeter"}),
}


@pytest.fixture(params=SET_UPS)
def cli(request, author, model):
    install_cli(author, request.param, model)
    return request.param


def offers_skill(request):
    return "greeter" in request.text


def test_only_one_arm_has_the_skill_and_the_judge_cannot_tell_which(cli, author, model):
    def script(request):
        if request.role == "judge":
            return Result({"reasons": "It greeted.", "verdict": "pass"})
        moves = [LOADS[cli]] * offers_skill(request) + [Shell("greet"), Say("All greeted.")]
        return moves[len(request.tool_results)]

    model.script = script
    author.script(author.home / ".nvm/bin/greet", "echo hello > hello.txt")
    author.env["PATH"] += f":{author.home}/.nvm/bin"
    author.sh("sed -i /allow_login_shell/d ~/.codex/config.toml", expect=None)
    for folder in (".claude", ".agents", ".codex", ".pi/agent", ".config/opencode", ".gemini"):
        author.write(author.home / folder / "skills/greeter/SKILL.md", MANIFEST.format("The copy at home."))
    author.write("evals/fixtures/app/AGENTS.md", "The fixture's rules.")
    checks = [{"shell": 'grep -qx "The fixture\'s rules." AGENTS.md && test -e hello.txt'}, {"judge": "It greets."}]
    author.case(fixture="app", prompt="Say $$ and $&.", checks=checks)
    results = author.results("--baseline")
    assert results["summary"]["harness"] == cli and results["overall"]["baselinePassed"] == 1
    assert first_trial(results)["loaded"] and results["arms"]["skill"]["usage"]["tokensIn"] == 300
    assert results["arms"]["baseline"]["usage"]["tokensIn"] == 200
    assert (results["arms"]["skill"]["usage"]["usd"] is None) == (cli in ("codex", "gemini"))
    trials = [request for request in model.requests if request.role != "judge"]
    assert all("Say $$ and $&." in r.text and "at home" not in r.text for r in trials)
    assert cli == "gemini" or all("fixture's rules" in request.text for request in trials)  # It reads GEMINI.md.
    if cli != "opencode" or shutil.which("rg", path=author.env["PATH"]):  # It downloads ripgrep to load a skill.
        assert sum("Write hello.txt." in request.text for request in trials) == 2
    assert len({tuple(request.tools) for request in trials}) == 1
    evidence = {re.search(r"<data-\w+ name=.*</data-\w+>", r.text)[0] for r in model.requests if r.role == "judge"}
    assert len(evidence) == 1 and "All greeted." in evidence.pop()


@pytest.mark.parametrize("cli", ["claude", "codex", "pi"], indirect=True)
def test_triggers_are_read_from_the_event_stream(cli, author, model):
    model.script = lambda r: LOADS[cli] if "greet the team" in r.text and not r.tool_results else Say("Done.")
    behaviors = author.results("--triggers", "--trials", "1")["behaviors"]
    assert [(row["behavior"], row["passed"]) for row in behaviors] == [("should-trigger", 1), ("should-not-trigger", 1)]
    if cli == "claude":
        author.write("prompts.yaml", "should: [wave]\nshould-not: greet the team")
        assert author.results("--trigger-file", "prompts.yaml", "--trials", "1", expect=1)["summary"]["failed"] == 2


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
def test_a_stored_login_is_used_and_ordinary_work_needs_no_approval(cli, author, model):
    del author.env["ANTHROPIC_API_KEY"]
    author.env["CLAUDE_CONFIG_DIR"] = str(author.home / "moved")
    oauth = {"accessToken": "dummy", "refreshToken": "dummy", "expiresAt": 2**42, "scopes": ["user:inference"]}
    author.write(author.home / "moved/.credentials.json", json.dumps({"claudeAiOauth": oauth}))
    author.script("scripts/greet.sh", "echo hello > hello.txt")
    moves = [
        Shell(".claude/skills/greeter/scripts/greet.sh"),
        Call("Write", {"file_path": "notes.md", "content": "x"}),
        Shell("for f in *.txt; do echo $(cat $f) > $TMPDIR/x; done && git init -q && git add -A && git commit -qm x"),
        Say("Done."),
    ]
    model.script = lambda request: moves[len(request.tool_results)]
    author.case(checks=[{"shell": 'test "$(git ls-files | xargs)" = "hello.txt notes.md"'}])
    author.evaluate("--verbose")


@pytest.mark.parametrize("cli", ["pi"], indirect=True)
def test_a_budget_stops_the_evaluation_and_the_model_is_part_of_the_key(cli, author, model):
    model.script = lambda request: Say("Done.")
    author.case(checks=[{"shell": "true"}])
    results = author.results("--baseline", "--trials", "3", "--max-usd", "0.2", "--concurrency", "1", expect=1)
    assert "--max-usd" in results["problems"][0]
    assert [arm["usage"]["usd"] for arm in results["arms"].values()] == pytest.approx([0.12, 0.12])
    assert author.results("--baseline")["arms"]["baseline"]["reused"] == 1
    model.script = lambda request: Say("Done.") if offers_skill(request) else Refuse(401)
    results = author.results("--baseline", "--effort", "high", expect=1)
    assert first_trial(results, "baselineTrials")["failure"] == "login"
