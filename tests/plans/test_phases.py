"""work, implement and lfg on a plan."""

from support.planning import BUILD_PHASE, PLAN, TWO_PHASES, plan_of
from support.scripted import found, shown, verdicts

P1_DONE = TWO_PHASES.replace("hello | Pending", "hello | Done").replace("Manual | Pending", "Manual | Done")
ALL_DONE = P1_DONE.replace("goodbye | Pending", "goodbye | Done")


def start(repo, command="work", *, text=TWO_PHASES, expect=3):
    repo.write(PLAN, text)
    return repo.drive(command, PLAN, "--trust", expect=expect)


def test_work_takes_one_phase_at_a_time_and_changes_only_statuses(repo):
    def as_saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    repo.write(PLAN, as_saved(TWO_PHASES))
    assert repo.drive("work", PLAN, expect=3)["gate"]["commands"] == ["check: test -s P1.txt", "check: test -s P2.txt"]
    run = repo.approve(expect=3)
    assert run["gate"]["qa"] == {"P1-Q1": "It sounds warm", "P1-Q2": "It fits the screen"}
    assert "P1-Q2  It fits the screen" in shown(run) and "uncommitted" not in shown(run)
    assert (repo.root / PLAN).read_bytes() == as_saved(TWO_PHASES.replace("hello | Pending", "hello | In progress"))
    assert "Say goodbye" not in repo.prompt("reviewer") and "Greet people as they" in repo.prompt("builder")
    result = repo.approve()["result"]
    assert f"Next is P2 — Goodbye: toprope work {PLAN}" in result["text"]
    assert result["commits"][0]["evidence"]["QA"][0] == "P1-Q1 passed: It sounds warm"
    assert result["commits"][0]["trailer"]["review"] == "agents" and repo.calls("reviewer") == 1
    assert (repo.root / PLAN).read_bytes() == as_saved(P1_DONE) and repo.committed_files() == ["P1.txt", PLAN]
    repo.drive("work", "plans/greetings.md", cwd=repo.root / "docs", expect=3)
    repo.approve()
    assert (repo.root / PLAN).read_bytes() == as_saved(ALL_DONE) and repo.git("status", "--porcelain") == ""
    assert "Every phase" in repo.drive("work", PLAN, expect=0)["result"]["text"] and repo.calls("builder") == 2
    assert repo.git("branch", "--format=%(refname:short)").split() == ["greetings", "main"]


def test_a_failed_row_and_a_request_go_through_the_fix_loop(repo):
    repo.agent("builder", BUILD_PHASE, "echo warmer >> P1.txt", "echo shorter >> P1.txt")
    start(repo)
    assert "not on offer" in repo.toprope("revise", "--fail", "P2-Q1", expect=2).stderr
    run = repo.drive("revise", "--fail", "p1-q1", "It is icy", expect=3)
    for role in ("builder", "verifier"):
        assert "QA row P1-Q1 failed: It sounds warm\nIt is icy" in repo.prompt(role)
    assert list(run["gate"]["qa"]) == ["P1-Q1", "P1-Q2"] and "| Done |" not in repo.read(PLAN)
    repo.drive("revise", "Shorter", expect=3)
    assert repo.commit_count() == 1
    repo.toprope("cancel", "--discard")
    assert repo.read(PLAN) == TWO_PHASES


def test_a_builder_can_neither_tick_the_plan_nor_weaken_it(repo):
    tick = f"sed 's/Pending |/Done |/; s/In progress |/Done |/' {PLAN} > new; mv new {PLAN}"
    weaken = f"sed 's/test -s P1.txt/test -d ./' {PLAN} > new; mv new {PLAN}; echo 1 > other.txt"
    repo.agent("builder", tick, f"rm {PLAN}", weaken, BUILD_PHASE)
    assert start(repo, expect=4)["gate"]["kind"] == "empty" and "| Done |" not in repo.read(PLAN)
    assert "is put back" in shown(repo.drive("revise", "Do it", expect=4))
    run = repo.drive("revise", "Really", expect=3)
    assert repo.calls("builder") == 4 and [check["command"] for check in run["gate"]["checks"]] == ["test -s P1.txt"]
    assert f"{PLAN} was edited while the builder ran" in shown(run) and "other edits stay" in shown(run)


def test_a_refused_commit_leaves_the_phase_undone_and_needs_no_new_review(repo):
    repo.script(".git/hooks/commit-msg", 'grep -q ^feat "$1"')
    start(repo)
    repo.approve(expect=4)
    assert "| Done |" not in repo.read(PLAN)
    repo.approve("-m", "feat: hello")
    assert repo.git("show", f"HEAD:{PLAN}") + "\n" == P1_DONE and repo.calls("reviewer") == 1


def test_a_hook_that_formats_the_plan_does_not_loop(repo):
    repo.script(".git/hooks/pre-commit", f"sed 's/| Done |/| Done    |/' {PLAN} > new; mv new {PLAN}; git add {PLAN}")
    start(repo)
    repo.approve(expect=3)
    repo.approve()
    assert "| P1 | Say hello | Done    |" in repo.git("show", f"HEAD:{PLAN}")


def test_later_phases_rerun_earlier_acceptance_commands(repo):
    repo.agent("builder", BUILD_PHASE, "echo 2 > P2.txt; : > P1.txt", "echo mended > P1.txt")
    start(repo, "lfg")
    run = repo.approve(expect=3)
    assert "P2 — Goodbye" in shown(run) and repo.commit_count() == 2
    assert "$ test -s P1.txt\nfailed" in repo.prompt("builder") and repo.read("P1.txt") == "mended\n"


def test_implement_on_one_line_costs_three_jobs(repo):
    repo.agent("builder", "echo 2027 > year.txt; echo x > conftest.py")
    run = repo.drive("implement", "Bump the year", expect=0)
    assert run["usage"]["jobs"] == 3 and set(run["usage"]["roles"]) == {"builder", "reviewer", "validator"}
    assert run["result"]["commits"][0]["approved_via"] is None and run["branch"] == "bump-the-year"
    assert "Look twice: conftest.py: config edited" in run["result"]["text"]


def test_implement_commits_each_step_and_leaves_qa_to_the_user(repo):
    repo.agent("reviewer", found("warning"), found())
    run = start(repo, "implement", expect=0)
    assert len(run["result"]["commits"]) == 2 and repo.calls("verifier") == 1
    assert "Your QA is left for P1" in run["result"]["text"]
    assert repo.read(PLAN) == TWO_PHASES.replace("hello | Pending", "hello | Built").replace(
        "bye | Pending", "bye | Done"
    )
    run = repo.drive("work", PLAN, expect=3)
    assert run["usage"]["jobs"] == 0 and list(run["gate"]["qa"]) == ["P1-Q1", "P1-Q2"]
    assert repo.approve()["result"]["commits"][0]["trailer"]["review"] == "bookkeeping"
    assert repo.git("show", f"HEAD:{PLAN}") + "\n" == ALL_DONE


def test_implement_stops_for_a_decision_for_advice_on_the_plan_and_after_one_fix(repo):
    def needing(what, severity):
        return {"findings": [{"severity": severity, "title": "Hm", "needs": what}]}

    repo.agent("reviewer", needing("decision", "critical"), needing("replan", "suggestion"))
    repo.agent("verifier", verdicts(F1=False))
    assert "needs your decision" in start(repo, "implement", expect=4)["reason"] and repo.calls("builder") == 1
    assert "still open after the last fix pass" in repo.drive("resume", expect=4)["reason"]
    assert repo.calls("builder") == 2 and repo.commit_count() == 1
    run = repo.drive("waive", "Fine by me", expect=4)
    assert f"toprope plan {run['run']}" in run["reason"] and repo.commit_count() == 2
    repo.drive("plan", run["run"], "P2 is wrong", expect=3)
    assert "Say goodbye" in repo.prompt("planner") and "P2 is wrong" in repo.prompt("planner")


def test_an_ignored_plan_of_sherpas_is_tracked_and_stays_out_of_the_commits(repo):
    step = "### Step {n} — Part\n- **Goal** — Part {n}.\n- **Acceptance criteria** — done = there, confirmed by `true`"
    text = f"## Spec\nGreet.\n\n## Plan\n\n{step.format(n=1)}\n\n{step.format(n=2)}\n"
    repo.write(".git/info/exclude", ".sherpa/")
    repo.write(".sherpa/greet.md", text)
    repo.agent("builder", "echo more >> hello.txt")
    repo.drive("implement", ".sherpa/greet.md", "--trust", expect=0)
    assert repo.read(".sherpa/greet.md") == text.replace("`true`", "`true`\n\n**Status:** Done")
    assert repo.commit_count() == 3 and repo.committed_files() == ["hello.txt"]


def test_an_uncommitted_plan_goes_into_the_sandbox_and_the_checkout_is_left_alone(repo):
    repo.write(PLAN, TWO_PHASES)
    repo.script(repo.bin / "tmux", "exit 1")
    run = repo.drive("implement", PLAN, "--sandbox", "side", "--trust", expect=0)
    assert len(run["result"]["commits"]) == 2 and "| P2 | Say goodbye | Done |" in repo.git("show", f"side:{PLAN}")
    assert repo.read(PLAN) == TWO_PHASES and repo.git("status", "--porcelain", "--branch") == "## main\n?? docs/"


def test_at_a_terminal_each_row_is_asked(repo, terminal):
    repo.write(PLAN, TWO_PHASES)
    terminal.type(f"toprope work {PLAN} --trust")
    for gate, answers in enumerate(("yn", "yy")):
        terminal.wait_for("q later", gate + 1)
        terminal.type("a")
        for row, answer in enumerate(answers, 1):
            terminal.wait_for("Passed?", 2 * gate + row)
            terminal.type(answer)
        if not gate:
            terminal.wait_for("What did you see")
            terminal.type("It overflows")
    terminal.wait_for("Next is P2")
    assert "P1-Q2 failed: It fits the screen\nIt overflows" in repo.prompt("builder") and repo.read(PLAN) == P1_DONE


def test_implement_outlasts_a_formatting_hook_and_stops_for_a_refusal(repo):
    repo.script(".git/hooks/pre-commit", "echo tidy > hello.txt; git add hello.txt")
    repo.agent("builder", "echo hello > hello.txt", "echo more > more.txt")
    repo.drive("implement", "Greet", expect=0)
    assert repo.git("show", "HEAD:hello.txt") == "tidy" and repo.calls("reviewer") == 2
    repo.script(".git/hooks/pre-commit", "echo Not today; exit 1")
    assert "Not today" in shown(repo.drive("implement", "More", expect=4)) and repo.commit_count() == 2


def test_a_status_that_toprope_wrote_is_no_edit_of_the_users(repo):
    repo.write(PLAN, TWO_PHASES)
    repo.agent("builder", ":", BUILD_PHASE)
    assert repo.drive("work", PLAN, "--trust", expect=4)["reason"] == "The builder changed nothing."
    repo.drive("revise", "Do it", expect=3)
    assert "You edited" not in repo.drive("cancel", "--discard", expect=0)["reason"]
    assert repo.read(PLAN) == TWO_PHASES


def test_a_phase_goes_on_from_the_files_of_its_cancelled_run(repo):
    repo.sh("echo mine > mine.txt")
    start(repo)
    repo.toprope("cancel")
    repo.agent("builder", ":")
    run = repo.drive("work", PLAN, expect=3)
    assert run["gate"]["files"] == ["P1.txt", PLAN] and "not part of this commit: mine.txt" in shown(run)


def test_a_phase_that_is_marked_blocked_is_asked_about(repo):
    assert (
        "marked Blocked" in start(repo, "implement", text=P1_DONE.replace("bye | Pending", "bye | Blocked"))["reason"]
    )
    assert repo.calls("builder") == 0
    repo.write("P1.txt", "P1")
    assert "not part of this commit: P1.txt" in repo.approve()["result"]["text"]


def test_phases_that_are_added_at_the_gate_are_left_to_the_next_run(repo):
    start(repo, "lfg", text=plan_of(None))
    repo.write(PLAN, plan_of(None, None).replace("1 | Pending", "1 | In progress"))
    assert "count from the next run on" in shown(repo.approve(expect=3))
    assert "has gained P2" in repo.approve()["result"]["text"]


def test_after_a_commit_by_hand_the_plans_status_is_committed_as_bookkeeping(repo):
    repo.write(PLAN, plan_of(None))
    repo.drive("lfg", PLAN, "--trust", expect=3)
    repo.sh("git add -A; git commit -qm Mine")
    (made,) = repo.approve()["result"]["commits"]
    assert (made["subject"], made["trailer"]["review"]) == ("Finish P1 — Part 1", "bookkeeping")
    assert repo.committed_files() == [PLAN]


def test_a_plan_that_was_moved_is_asked_back(repo):
    repo.write(PLAN, plan_of(None))
    repo.drive("lfg", PLAN, "--trust", expect=3)
    repo.sh(f"mv {PLAN} moved.md")
    assert "is gone" in repo.approve(expect=4)["reason"]
    repo.sh(f"mv moved.md {PLAN}")
    repo.drive("resume", expect=3)
    repo.approve()
    assert repo.committed_files() == ["P1.txt", PLAN] and "| Done |" in repo.git("show", f"HEAD:{PLAN}")


def test_a_mistyped_plan_or_a_phases_name_is_no_brief(repo):
    repo.write(PLAN, plan_of(None, None))
    assert "There is no file" in repo.drive("implement", PLAN.removesuffix(".md"), expect=2)["error"]
    assert "cannot pick a phase" in repo.drive("work", PLAN, "P2", expect=2)["error"]


def test_a_phase_whose_commit_was_reset_is_pointed_out(repo):
    repo.write(PLAN, plan_of(None, None))
    repo.drive("lfg", PLAN, "--trust", expect=3)
    repo.approve(expect=3)
    first = repo.git("rev-parse", "--short=10", "HEAD")
    repo.git("commit", "-q", "--amend", "-m", "Mine")
    assert f"no longer on the branch: {first}" in repo.approve()["result"]["text"]


def test_the_next_phase_of_a_sandboxs_run_is_built_in_the_sandbox(repo):
    repo.write(PLAN, plan_of(None, None))
    run = repo.drive("work", PLAN, "--trust", "--sandbox", expect=3)
    repo.write(f"{run['checkout']}/extra.txt", "mine")
    assert "extra.txt" in repo.drive("revise", run["run"], "--include", "extra.txt", expect=3)["gate"]["files"]
    repo.sh(repo.approve(run["run"])["result"]["text"].rpartition(": ")[2], expect=3)
    assert repo.read(f"{run['checkout']}/P2.txt") and not (repo.root / "P1.txt").exists()
