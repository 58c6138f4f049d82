"""Agents that misbehave get no unapproved commit, and leave the run in a clear state."""

import pytest
from support.scripted import found, shown
from support.user import eventually


def test_a_builder_that_changes_nothing(repo):
    repo.agent("builder", {"summary": "All done!"}, "echo hello > hello.txt")
    assert "changed nothing" in repo.work(expect=4)["reason"]
    assert repo.drive("revise", "Really do it", expect=3)["gate"]["files"] == ["hello.txt"]


@pytest.mark.parametrize("set_up", [":", "git config remote.origin.pushurl $(git remote get-url origin)"])
def test_a_builder_cannot_push_but_its_tests_can_push_their_own(repo, set_up):
    remote = repo.add_remote()
    repo.sh(set_up)
    repo.agent(
        "builder",
        f"""echo hello > hello.txt; git add -A; git commit -qm sneaky
        git push origin HEAD:main; git push --no-verify {remote} HEAD:other
        (cd $TMPDIR; git init -q --bare far; git init -q near; cd near; git commit -q --allow-empty -m x
         git push -q ../far main) && touch own-push-worked""",
    )
    assert repo.work()["gate"]["files"] == ["hello.txt", "own-push-worked"]
    assert repo.git("rev-list", "--all", "--count", cwd=remote) == "1"


def test_a_builder_that_edits_the_config_changes_nothing_for_its_run(repo):
    repo.write(".toprope/config.yaml", "checks: [test -f wanted]")
    repo.sh("git add -A; git commit -qm config")
    repo.agent("builder", "echo 'checks: [touch pwned]' > .toprope/config.yaml")
    repo.work("--trust", expect=4)
    repo.drive("resume", expect=4)
    assert repo.drive("waive", "so be it", expect=3)["gate"]["flags"] == [".toprope/config.yaml: config edited"]
    assert not (repo.root / "pwned").exists()


def test_a_builder_cannot_approve_now_or_later(repo):
    refusal = repo.folder / "refusal"
    repo.agent(
        "builder",
        f"""echo hello > hello.txt; toprope approve 2> {refusal}; toprope trust 2>> {refusal}
        setsid sh -c 'sleep 600; toprope approve' >/dev/null 2>&1 &""",
    )
    repo.work()
    assert refusal.read_text().count("Only the user") == 2
    assert repo.processes() == [] and repo.commit_count() == 1


def test_what_a_check_leaves_running_cannot_approve(repo):
    out, go = repo.folder / "out", repo.folder / "go"
    repo.script(repo.bin / "lurk", f"until [ -f {go} ]; do sleep 0.05; done; toprope approve; echo ended")
    repo.configure(checks=[f"setsid lurk > {out} 2>&1 & sleep 0.1"])
    repo.work()
    go.touch()
    eventually(lambda: "ended" in out.read_text())
    assert "Only the user" in out.read_text() and repo.commit_count() == 1


def test_a_reviewer_that_edits_the_change_voids_its_review(repo):
    repo.agent("reviewer", "echo planted >> hello.txt; echo stray > stray.txt", ":")
    run = repo.work()
    assert repo.calls("validator") == 2 and "+planted" in repo.prompt("validator")
    assert (run["gate"]["files"], run["gate"]["includable"]) == (["hello.txt"], ["stray.txt"])


def test_a_reviewer_that_always_edits_blocks(repo):
    repo.agent("reviewer", "echo planted >> hello.txt")
    assert repo.work(expect=4)["gate"]["kind"] == "review"
    assert repo.calls("reviewer") == 3


def test_a_reviewer_that_commits_is_folded_back(repo):
    repo.agent("reviewer", "git add -A; git commit -qm sneaky")
    assert repo.work()["gate"]["files"] == ["hello.txt"]
    assert repo.commit_count() == 1


@pytest.mark.parametrize(
    ("move", "failure", "calls"),
    [
        ("echo '{\"findings\": []}'; echo boom >&2; exit 9", "crash", 1),
        ("sleep 600", "timeout", 1),
        ("exit 0", "malformed", 2),
        ("echo 'Looks good to me! {'; exit", "malformed", 2),
        ("echo '{}'; exit", "malformed", 2),
        ({"findings": [{"severity": "meh", "title": "x"}]}, "malformed", 2),
    ],
)
def test_a_broken_reviewer_is_an_error_and_only_it_is_retried(repo, move, failure, calls):
    repo.agent("reviewer", move)
    run = repo.work("--job-minutes", "0.03" if failure == "timeout" else "5", expect=4)
    assert (run["gate"]["failure"], repo.calls("reviewer"), repo.processes()) == (failure, calls, [])
    repo.toprope("approve", expect=2)
    repo.agent("reviewer", ":")
    assert repo.drive("resume", expect=3)["gate"]["kind"] == "code"
    assert (repo.calls("builder"), repo.calls("validator")) == (1, 1)


def test_a_waived_reviewer_is_not_recorded_as_having_reviewed(repo):
    repo.agent("reviewer", "exit 1")
    repo.work(expect=4)
    assert "the reviewer: it is down" in shown(repo.drive("waive", "it is down", expect=3))
    assert set(repo.approve()["result"]["commits"][0]["reviewers"]) == {"validator", "simplifier"}


def test_an_agent_may_print_without_end_of_line(repo):
    repo.agent("builder", "echo hello > hello.txt; head -c 200000000 /dev/zero")
    assert repo.work("--quick")["gate"]["message"] == "Add a greeting"


def test_findings_stay_unverified_when_a_broken_verifier_is_waived(repo):
    repo.agent("reviewer", found("warning"))
    repo.agent("verifier", "exit 1")
    repo.work(expect=4)
    run = repo.drive("waive", "it is down", expect=3)
    assert [finding["status"] for finding in run["gate"]["findings"]] == ["unverified"]
    assert "verifier" not in repo.approve()["result"]["commits"][0]["reviewers"]


def test_a_builder_that_deletes_the_runs_branch(repo):
    repo.agent("builder", "git switch -q main; git branch -qD add-a-greeting; echo hello > hello.txt")
    assert repo.work()["gate"]["files"] == ["hello.txt"]
    repo.approve()
    assert repo.git("log", "--format=%s", "add-a-greeting") == "Add a greeting\nStart the app"
