"""scout, spec, plan, persist and handoff."""

import re
import shlex

from support.planning import DRAFT, PLAN, SPEC, SURVEY
from support.scripted import found, shown


def asks(text):
    return {"question": {"text": text, "recommendation": f"Yes to {text}"}}


def approved_plan(repo):
    repo.drive("plan", "Greet people", expect=3)
    return repo.approve(expect=3)


def test_the_scouts_citations_are_checked_and_nobody_explores_twice(repo):
    repo.write("docs/solutions/greeting.md", "# Greeting people\nAlways greet in lower case.")
    repo.write(repo.folder / "outside.txt", "one\n")
    invented = [
        {"file": "app.txt", "line": 21, "note": "Invented"},
        {"file": "gone.py", "line": 1, "note": "Invented"},
        {"file": "../outside.txt", "line": 1, "note": "Invented"},
        {"note": "Invented, as notes.txt:2 shows"},
    ]
    repo.agent("scout", SURVEY | {"precedent": [*invented, {"file": "app.txt", "line": 20, "note": "See ./app.txt:1"}]})
    run = repo.drive("scout", "Greet people", "--breadth", "thorough", expect=0)
    record = run["result"]["scout"]
    assert [fact["note"] for fact in record["precedent"]] == ["See ./app.txt:1"] and len(record["unfounded"]) == 4
    assert "Be thorough" in repo.prompt("scout") and "lower case" in repo.prompt("scout")
    repo.drive("spec", run["run"], expect=0)
    repo.drive("plan", "--last", expect=3)
    repo.approve(expect=3)
    repo.drive("answer", "2", expect=4)
    for role in ("specifier", "spec-reviewer", "planner", "plan-reviewer", "builder"):
        assert "`app.txt:3`: The greeting goes here" in repo.prompt(role) and "Invented" not in repo.prompt(role)
    assert repo.calls("scout") == 1 and "lower case" in repo.prompt("planner")


def test_spec_asks_one_question_at_a_time_and_shows_the_critique(repo):
    repo.agent("specifier", asks("colour?"), asks("sound?"), {"result": SPEC})
    repo.agent("spec-reviewer", found("warning"))
    first = repo.drive("spec", "Greet people", "--file", "-", stdin="We agreed on French.", expect=3)
    assert "Yes to colour?" in shown(first) and "sound" not in shown(first)
    assert "sound?" in shown(repo.drive("answer", "Only blue", expect=3))
    text = repo.approve()["result"]["text"]
    assert "People are greeted." in text and "A warning matter" in text
    for role in ("specifier", "spec-reviewer"):
        assert all(said in repo.prompt(role) for said in ("French", "Only blue", "Take the recommendation"))
    assert repo.git("status", "--porcelain") == ""


def test_a_plan_is_attacked_mended_revised_and_shown_with_every_command(repo):
    repo.write(".toprope/config.yaml", "checks: [echo own]")
    looping = {"result": DRAFT | {"phases": [DRAFT["phases"][0] | {"depends_on": [1]}]}}
    repo.agent("planner", asks("colour?"), looping, {"result": DRAFT})
    repo.agent("plan-reviewer", found("critical"), found("suggestion"))
    repo.drive("plan", "Greet people", expect=3)
    run = repo.drive("answer", "Only blue", expect=3)
    assert "no phase before it" in repo.prompt("planner", 3) and "A critical matter" in repo.prompt("planner", 4)
    commands = ["check: echo own", "check: test -s P1.txt", "check: test -s P2.txt"]
    assert run["gate"]["commands"] == commands
    assert all(part in shown(run) for part in (*commands, "A suggestion matter", "It sounds warm", "P2 — Goodbye"))
    repo.drive("revise", "Fewer phases", expect=3)
    assert "Fewer phases" in repo.prompt("planner") and repo.calls("plan-reviewer") == 3
    assert repo.toprope("trust", "--list", "--json").json["trusted"] == []
    repo.approve(expect=3)
    assert sorted(repo.toprope("trust", "--list", "--json").json["trusted"]) == commands
    repo.drive("answer", "stop here", expect=0)
    assert repo.git("status", "--porcelain") == "?? .toprope/" and repo.calls("builder") == 0


def test_write_the_plan_then_start_working(repo):
    repo.write(PLAN, "Mine.\n")
    assert approved_plan(repo)["gate"]["options"][:3] == ["write the plan", "start working", "implement and ship"]
    assert repo.drive("answer", "1", expect=3)["gate"]["options"][:2] == ["start working", "implement and ship"]
    run = repo.drive("answer", "1", expect=3)
    assert run["gate"]["qa"] == {"P1-Q1": "It sounds warm"} and run["branch"] == "greetings"
    assert "only one may write here" in repo.toprope("work", "More", expect=1).stderr
    assert repo.approve()["result"]["next_phase"] == "P2"
    assert repo.committed_files() == ["P1.txt", "docs/plans/greetings-2.md"] and repo.read(PLAN) == "Mine.\n"


def test_start_working_without_a_file_builds_the_whole_plan_as_one_change(repo):
    repo.agent("builder", "echo 1 > P1.txt", "echo 2 > P2.txt")
    approved_plan(repo)
    gate = repo.drive("answer", "start working", expect=3)["gate"]
    assert gate["qa"] == {} and [check["status"] for check in gate["checks"]] == ["passed"] * 2
    assert "It sounds warm" in repo.prompt("validator")
    repo.approve()
    assert repo.committed_files() == ["P1.txt", "P2.txt"] and repo.git("status", "--porcelain") == ""


def test_a_plan_left_at_its_picker_is_taken_up_by_a_later_command(repo):
    approved_plan(repo)
    repo.drive("answer", "1", expect=3)
    repo.drive("work", PLAN, expect=3)
    repo.approve()
    assert "P2 — Goodbye" in shown(repo.drive("work", "--last", expect=3))


def test_persist_writes_a_file_that_any_command_takes_back(repo):
    assert "No run here" in repo.toprope("persist", expect=2).stderr
    spec = repo.drive("spec", "Greet people", expect=0)["run"]
    repo.toprope("persist", spec, "spec")
    assert "holds something else" in repo.toprope("persist", "app.txt", expect=2).stderr
    repo.drive("plan", "spec.md", expect=3)
    path = repo.toprope("persist", "--json").json["path"]
    assert path == str(repo.root / PLAN) and repo.calls("scout") == 1
    assert all(part in repo.read(PLAN) for part in ("## Spec", "It says hello", "## Scout", "### P2 — Goodbye"))
    repo.toprope("cancel")
    assert repo.drive("implement", PLAN, expect=3)["gate"]["kind"] == "trust", "nobody approved this plan"
    assert len(repo.approve()["result"]["commits"]) == 2


def test_handoff_gives_a_brief_and_the_command_that_continues(repo):
    repo.drive("spec", "Greet people", expect=0)
    handoff = repo.toprope("handoff", "--last", "Mind the French", "--json").json
    assert repo.git("status", "--porcelain") == ""
    run = repo.drive(*shlex.split(handoff["command"])[1:], expect=3)
    assert run["workflow"] == "plan" and repo.calls("scout") == 1
    assert "It says hello" in repo.prompt("planner") and "Mind the French" in repo.prompt("planner")
    handoff = repo.toprope("handoff", "--json").json
    assert handoff["command"] == f"toprope resume {run['run']}" and "Approve this plan?" in repo.read(handoff["path"])
    repo.toprope("cancel")
    repo.agent("builder", "echo hello > hello.txt")
    repo.drive("implement", "Wave at people", expect=0)
    handoff = repo.toprope("handoff", "--json").json
    assert handoff["command"] == "toprope ship" and re.search("Wave at people.*Add a greeting", handoff["brief"], re.S)


def test_a_handoff_without_a_run_says_where_the_checkout_stands(repo):
    repo.sh("git switch -qc topic; echo more >> notes.txt")
    brief = repo.toprope("handoff", "The test is flaky", "--json").json["brief"]
    assert re.search("The test is flaky.*on topic.*Start the app.*Uncommitted: notes.txt", brief, re.S)


def test_what_cannot_be_started_from_is_named(repo):
    repo.write("empty.md", "\n")
    refusals = {
        ("plan",): "no brief",
        ("work", "docs/gone.md"): "no file `docs/gone.md`",
        ("work", "empty.md"): "is empty",
        ("lfg", "0123abcd"): "no run `0123abcd`",
        ("implement", "--last"): "No run here",
        ("lfg", "Greet", "mode:auto"): "takes no mode",
    }
    for arguments, message in refusals.items():
        assert message in repo.toprope(*arguments, expect=2).stderr


def test_what_a_chat_settled_reaches_the_planner_by_file(repo):
    settled = repo.write(repo.folder / "settled.md", "We agreed on French.")
    run = repo.drive("plan", "--detach", "Greet people", "--file", settled, env={"CLAUDECODE": "1"}, expect=0)
    assert repo.drive("wait", run["run"], expect=3)["reason"].startswith("Approve this plan?")
    assert "We agreed on French." in repo.prompt("planner") and "Greet people" in repo.prompt("planner")
    assert f"Continue with: toprope resume {run['run']}" in repo.toprope("handoff").stdout
