"""--jobs."""

import re

from support.planning import BUILD_PHASE, PHASE, PLAN, plan_of
from support.scripted import shown

MEET = """touch "$here/$phase.began"; n=0
until [ -e "$here/P1.began" ] && [ -e "$here/P3.began" ]; do [ $((n += 1)) -lt 600 ] || exit 1; sleep 0.05; done"""


def start(repo, command, *needs, expect, **options):
    repo.write(PLAN, plan_of(*needs, **options))
    return repo.drive(command, PLAN, "--jobs", "3", "--trust", expect=expect)


def test_independent_phases_are_built_at_once_and_committed_in_plan_order(repo):
    repo.write(".git/info/exclude", ".env")
    repo.write(".env", "")
    repo.sh("echo mine >> notes.txt")
    repo.agent("builder", f"{PHASE}; {MEET}; ls -d .env P* > ../$phase.seen; mv ../$phase.seen $phase.txt")
    run = start(repo, "implement", "none", "P1", "none", expect=0)
    assert [repo.read(f"P{n}.txt").split() for n in (1, 2, 3)] == [[".env"], [".env", "P1.txt"], [".env"]]
    assert repo.git("log", "--reverse", "--format=", "--name-only", "--", "P*").split() == [
        "P1.txt",
        "P2.txt",
        "P3.txt",
    ]
    last = run["result"]["commits"][2]
    assert [check["command"] for check in last["checks"]] == [f"test -s P{n}.txt" for n in (1, 2, 3)]
    assert run["usage"]["jobs"] == 9 and last["trailer"]["review"] == "agents" and "Built aside" in last["evidence"]
    assert repo.git("status", "--porcelain") == " M notes.txt" and len(repo.git("worktree", "list").splitlines()) == 1


def test_a_plan_that_states_no_dependencies_is_sequential(repo):
    repo.agent("builder", f"{PHASE}; pwd -P > $phase.txt")
    start(repo, "implement", None, None, expect=0)
    assert repo.read("P1.txt") == repo.read("P2.txt") == f"{repo.root}\n"


def test_a_conflict_goes_back_through_the_cycle_and_the_gate_shows_what_is_committed(repo):
    redo = 'if grep -q "conflicts with it" "$PROMPT"; then echo P2 >> notes.txt; else echo $phase > notes.txt; fi'
    repo.agent("builder", f"{BUILD_PHASE}; {redo}")
    assert "P1 — Part 1" in shown(start(repo, "lfg", "none", "none", expect=3)) and repo.calls("builder") == 2
    run = repo.approve(expect=3)
    assert "redone in: notes.txt" in shown(run) and "-notes\n+P2" in repo.prompt("builder")
    assert run["usage"]["roles"]["reviewer"]["jobs"] == 3 and " P1\n+P2" in repo.toprope("diff").stdout
    repo.approve()
    assert repo.git("show", "HEAD:notes.txt") == "P1\nP2" and repo.committed_files() == run["gate"]["files"]


def test_phases_that_pass_alone_and_fail_together_are_mended(repo):
    repo.configure(checks=["! test -e P1.txt -a -e P2.txt || test -e peace.txt"])
    repo.agent("builder", f'{BUILD_PHASE}; ! grep -q "checks fail" "$PROMPT" || touch peace.txt')
    run = start(repo, "implement", "none", "none", expect=0)
    assert repo.committed_files() == ["P2.txt", PLAN, "peace.txt"] and run["usage"]["roles"]["reviewer"]["jobs"] == 3


def test_a_question_in_a_worktree_waits_there_and_the_users_edits_stay(repo):
    ask = """[ $phase = P1 ] || grep -q Blue "$PROMPT" || { echo '{"summary": "", "question": "Colour?"}'; exit; }"""
    repo.agent("builder", f"{BUILD_PHASE}; {ask}")
    question = shown(start(repo, "implement", "none", "none", expect=3))
    assert "Colour?" in question and "P2 — Part 2" in question
    mine = repo.write(f"{re.search('built in (.*)', question)[1]}/mine.txt", "mine")
    assert repo.drive("answer", "Blue", expect=0)["usage"]["roles"]["builder"]["jobs"] == 3
    assert repo.committed_files() == ["P2.txt", PLAN] and mine.exists()


def test_cancel_keeps_the_worktrees_of_a_blocked_phase_and_of_a_finished_one(repo):
    repo.write(PLAN, plan_of("none", "none", command="test ! -e P2.txt"))
    run = repo.drive("lfg", PLAN, "--jobs", "2", "--trust", expect=4)
    assert "+++ b/P2.txt" in repo.toprope("diff").stdout
    kept = sorted(re.findall("worktree is kept: (.*)", repo.drive("cancel", expect=0)["reason"]))
    assert [repo.read(f"{folder}/P{n}.txt") for n, folder in enumerate(kept, 1)] == ["P1\n", "P2\n"]
    assert all(run["run"] in folder for folder in kept)


def test_an_edit_to_a_finished_phase_that_waits_to_join_stays_in_its_worktree(repo):
    run = start(repo, "lfg", "none", "none", expect=3)
    mine = repo.write(repo.home / f".local/share/toprope/phases/{run['run']}-P2/P2.txt", "mine")
    assert "is kept, for your edits there that are not in this change: P2.txt" in shown(repo.approve(expect=3))
    repo.approve()
    assert (repo.read("P2.txt"), mine.read_text()) == ("P2\n", "mine")


def test_phases_join_no_branch_but_the_runs(repo):
    repo.agent("builder", f"{BUILD_PHASE}; [ $phase = P2 ] || git -C {repo.root} switch -q main")
    assert "this run works on parts" in start(repo, "implement", "none", "none", expect=4)["reason"]
    repo.git("switch", "-q", "parts")
    repo.drive("resume", expect=0)
    assert repo.git("rev-list", "--count", "main..parts") == "2"
