"""Every arrow from a bug to its pull request, and the proof."""

import shlex

import pytest
from support.clis import by_role, install_cli
from support.killing import each_kill
from support.model_server import Result
from support.planning import TWO_PHASES
from support.scripted import shown
from support.shipping import follow

SCOUT = {"summary": "One script adds.", "landmarks": [{"file": "add.sh", "line": 1, "note": "the sum"}]}
DIAGNOSIS = {
    "title": "Add instead of subtracting",
    "chain": [{"file": "add.sh", "line": 1, "note": "The sign is wrong"}, {"file": "add.sh", "line": 9, "note": "So"}],
    "fix": "Turn the sign.",
    "risks": ["Callers may rely on it"],
    "test": "Two and two make four.",
    "test_command": "sh sums.sh",
}
MEND = "echo 'echo $(($1 + $2))' > add.sh"
TEST = "echo 'sum=$(sh add.sh 2 2); echo got $sum; echo >> ran.log; [ $sum = 4 ]' > sums.sh"
TOOTHLESS = "echo 'test $(sh add.sh 0 0) = 0' > sums.sh"


@pytest.fixture
def buggy(repo):
    repo.sh("echo 'echo $(($1 - $2))' > add.sh; echo ran.log > .gitignore; git add -A; git commit -qm Add")
    repo.sh("echo mine >> notes.txt")
    repo.agent("scout", SCOUT)
    repo.agent("debugger", {"result": DIAGNOSIS})
    repo.agent("builder", f"{MEND}; {TEST}")
    return repo


def diagnose(repo, *words, **changes):
    if changes:
        repo.agent("debugger", {"result": DIAGNOSIS | changes})
    return repo.drive("debug", *(words or ["2 and 2 make 0"]), expect=3)


def assert_untouched(repo):
    assert repo.git("status", "--porcelain", "--branch") == "## main\n M notes.txt" and repo.calls("builder") == 0


def test_the_fix_gate_and_stopping_there(buggy):
    buggy.write(".git/lore/sign.md", "Sums once went wrong by a sign.")
    buggy.configure(knowledge={"read": [".git/lore"]})
    buggy.agent("debugger", {"question": {"text": "Since when?", "recommendation": "Always"}}, {"result": DIAGNOSIS})
    assert "Since when?" in shown(diagnose(buggy, "Sums are wrong"))
    run = buggy.drive("answer", "Since Monday", expect=3)
    assert run["gate"]["options"] == ["fix now", "write a plan", "hand off", "stop"]
    for text in ("The sign is wrong", "add.sh has no line 9", "Turn the sign.", "may rely on it", "check: sh sums.sh"):
        assert text in shown(run)
    for text in ("Sums are wrong", "One script adds.", "once went wrong by a sign", "Since Monday"):
        assert text in buggy.prompt("debugger")
    buggy.drive("revise", "Look at the shell", expect=3)
    assert "Look at the shell" in buggy.prompt("debugger") and buggy.calls("scout") == 1
    assert buggy.drive("answer", "4", expect=0)["result"]["diagnosis"]["fix"] == "Turn the sign."
    assert_untouched(buggy)
    again = diagnose(buggy, run["run"], "It is back")
    assert "Turn the sign." in buggy.prompt("debugger") and buggy.calls("scout") == 1
    buggy.toprope("cancel", again["run"])
    buggy.agent("chronicler", {"title": ""})
    for command, role in ((["compound", "--last"], "chronicler"), (["validate", run["run"]], "validator")):
        buggy.toprope(*command)
        assert "Turn the sign." in buggy.prompt(role)


def test_from_an_issue_to_a_pull_request_with_its_proof(buggy, hub):
    buggy.configure(knowledge={"write": False})
    buggy.agent("shipper", {"title": "Add"})
    url = hub.add_issue(7, "Sums are $(wrong)", "## Phases\n2 and 2 make 0", ["Also on Mondays"])
    diagnose(buggy, f"{url}#issuecomment-1", "only here")
    assert all(text in buggy.prompt("debugger") for text in ("$(wrong)", "Also on Mondays", "only here"))
    gate = shown(buggy.drive("answer", "Fix now", expect=3))
    assert "`sh sums.sh` fails without the fix, and passes with it." in gate
    assert "Without the fix: failed, exit 1\ngot 0\nWith the fix: passed, exit 0\ngot 4" in gate
    assert buggy.read("ran.log") == "\n", "only the cycle's own check ran among the user's files"
    buggy.agent("builder", TOOTHLESS, TEST)
    assert "There is no proof: `sh sums.sh` passes without" in shown(buggy.drive("revise", "Simpler", expect=3))
    assert "fails without the fix" in shown(buggy.drive("revise", "As it was", expect=3))
    assert buggy.approve(expect=3)["gate"]["kind"] == "ship" and not hub.pulls
    run = buggy.approve()
    assert "fails without the fix, and passes with it" in hub.pulls[1]["body"]
    assert follow(buggy, run["result"]["shipped"][0]["babysit"])["result"]["ending"] == "ready"
    assert buggy.committed_files() == ["add.sh", "sums.sh"] and run["branch"] == "add-instead-of-subtracting"
    assert buggy.git("status", "--porcelain") == " M notes.txt"


def test_a_test_that_passes_without_the_fix_goes_back_once(buggy):
    buggy.agent("builder", f"{MEND}; {TOOTHLESS}", TEST)
    diagnose(buggy)
    assert "fails without the fix" in shown(buggy.approve(expect=3))
    assert "No test fails without the fix" in buggy.prompt("builder") and buggy.calls("builder") == 2
    assert "no remote to ship to" in buggy.approve()["result"]["text"]


@pytest.mark.parametrize(
    ("changes", "checks", "build", "said"),
    [
        ({"test_command": ""}, [], MEND, "no proof: the debugger named no test command"),
        ({"test_command": ""}, ["true", "sh -c '. ./*ums.sh'"], f"{MEND}; {TEST}", "ums.sh'` fails without the fix"),
        ({"test_command": "cat fixture"}, [], "touch fixture", "no proof: every changed file holds tests"),
        ({"test_command": "cat fix*"}, [], f"{MEND}; touch fixture", "no proof: `cat fix*` passes without"),
        ({"test_command": "test -d build"}, [], f"{MEND}; mkdir -p build", "with the fix too"),
    ],
)
def test_what_counts_as_proof(buggy, changes, checks, build, said):
    buggy.configure(checks=checks)
    buggy.agent("builder", build)
    diagnose(buggy, **changes)
    assert said in shown(buggy.approve(expect=3))


def test_write_a_plan_ends_at_the_picker_and_scouts_no_more(buggy):
    phase = {"name": "Sign", "goal": "Sums add.", "work": ["Turn it"], "acceptance": [{"criterion": "It adds"}]}
    buggy.agent("planner", {"result": {"title": "Mend sums", "intent": "Add.", "phases": [phase]}})
    buggy.agent("plan-reviewer", {"findings": []})
    diagnose(buggy)
    assert buggy.drive("answer", "write a plan", expect=3)["gate"]["kind"] == "plan"
    assert "start working" in buggy.approve(expect=3)["gate"]["options"]
    assert "The sign is wrong" in buggy.prompt("planner") and buggy.calls("scout") == 1
    assert_untouched(buggy)


def test_hand_off_gives_a_command_that_goes_on(buggy):
    buggy.drive("debug", "--file", "-", stdin="## Phases\nSettled in a chat", expect=3)
    command = buggy.drive("answer", "3", expect=0)["result"]["command"]
    assert_untouched(buggy)
    assert buggy.toprope(*shlex.split(command)[1:], "--json", expect=3).json["gate"]["commands"] == [
        "check: sh sums.sh"
    ]
    assert "fails without the fix, and passes" in shown(buggy.approve(expect=3))
    assert "Turn the sign." in buggy.prompt("builder") and "Settled in a chat" in buggy.prompt("builder")


def test_a_diagnosis_that_began_from_a_plan_is_fixed_and_proved_later_and_only_once(buggy):
    buggy.write("plan.md", TWO_PHASES)
    diagnose(buggy, "plan.md", "It sums wrongly", test_command="echo '```'\n\nsh sums.sh", test_files=["sums.sh"])
    buggy.drive("answer", "stop", expect=0)
    assert "and passes with it" in buggy.drive("implement", "--last", "--trust", expect=0)["result"]["text"]
    assert buggy.committed_files() == ["add.sh", "sums.sh"]
    buggy.agent("builder", "echo more > more.txt")
    assert "proof" not in shown(buggy.drive("work", "--last", "Say more", "--quick", expect=3))


def test_in_a_sandbox_the_checkout_is_left_alone(buggy):
    run = diagnose(buggy, "2 and 2 make 0", "--sandbox", "sums")
    assert "fails without the fix, and passes" in shown(buggy.approve(run["run"], expect=3))
    buggy.approve(run["run"])
    assert buggy.git("show", "--format=", "--name-only", "sums").split() == ["add.sh", "sums.sh"]
    assert buggy.git("status", "--porcelain", "--branch") == "## main\n M notes.txt"


def test_what_is_refused(buggy):
    for words, said in {(): "no brief", ("It", "mode:auto"): "no mode", ("https://a.test/b",): "not the"}.items():
        assert said in buggy.toprope("debug", *words, expect=2).stderr
    assert "gh, is not on PATH" in buggy.drive("debug", "#7", expect=1)["error"]
    assert buggy.drive("status", expect=0) == {"runs": []}


def test_a_kill_while_diagnosing_repeats_no_finished_job(buggy):
    for _ in each_kill(buggy, "debug", "2 and 2 make 0", first=5, every=11):
        assert buggy.drive("resume", expect=3)["gate"]["kind"] == "fix"
        assert buggy.calls("scout") + buggy.calls("debugger") <= 3


def test_a_kill_while_fixing_still_ends_in_a_proof(buggy):
    diagnose(buggy)
    for _ in each_kill(buggy, "approve", first=6, every=25):
        assert "fails without the fix, and passes" in shown(buggy.drive("resume", expect=3))
        assert buggy.git("status", "--porcelain") == " M add.sh\n M notes.txt\n?? sums.sh"


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_on_a_real_agent_cli_where_diagnosis_cannot_write(buggy, model, cli):
    install_cli(buggy, cli, model)
    buggy.configure(roles={role: {"harness": cli} for role in ("debugger", "builder")})
    model.script = by_role(debugger=[MEND, Result({"result": DIAGNOSIS})], builder=[f"{MEND}; {TEST}"])
    diagnose(buggy)
    assert_untouched(buggy)
    assert "fails without the fix, and passes" in shown(buggy.approve(expect=3))
