"""`review`, `simplify` and `validate`, on work that no run made."""

import pytest
from support.killing import each_kill
from support.scripted import found, shown, verdicts
from support.shipping import open_pull, push_from_elsewhere

MEND = "sed -i.bak 's/^buggy$/mended/' app.txt; rm app.txt.bak"


@pytest.fixture
def dirty(repo):
    repo.sh("echo buggy >> app.txt; echo staged >> notes.txt; git add notes.txt; echo untracked > new.txt")
    repo.agent("builder", MEND)
    return repo


@pytest.fixture
def history(repo):
    """On topic, two commits past a main that has moved on, with one uncommitted file. `other` has one commit."""
    repo.sh(
        'add() { mkdir -p dir; echo $1-text > $1; git add $1; git commit -qm "Add $1"; }\n'
        "git switch -qc other; add theirs; git switch -qc topic main; add first; add dir/second\n"
        "git switch -q main; add later; git switch -q topic; echo loose-text > loose"
    )
    return repo


def seen(repo, role="reviewer"):
    return {line[4:] for line in repo.prompt(role).splitlines() if line.startswith("--- ")}


def test_each_kind_of_target(history):
    for words, files in {
        (): {"loose"},
        ("topic",): {"first", "dir/second"},
        ("main",): {"first", "dir/second"},
        ("main..topic",): {"first", "dir/second"},
        ("HEAD",): {"dir/second"},
        ("main...", "dir"): {"dir/second"},
        (".",): {"loose"},
        ("app.txt", "dir/"): {"app.txt", "dir/second"},
    }.items():
        history.drive("review", *words, expect=0)
        assert seen(history) == files, words
    history.sh("rm loose")
    history.drive("review", expect=0)
    assert seen(history) == {"first", "dir/second"} and "Add first" in history.prompt("reviewer")


def test_what_names_nothing_or_holds_nothing_costs_no_job(repo):
    for word in ("ap.txt", "main..nope", "../agents", "..", ""):
        assert "is no file, folder" in repo.toprope("review", word, expect=2).stderr
    assert "Name one" in repo.toprope("review", "HEAD", "main", expect=2).stderr
    assert "Nothing to look at" in repo.toprope("review").stdout and repo.calls("reviewer") == 0


def test_another_branch_is_read_in_a_copy_without_its_agent_settings(history):
    history.sh("git switch -q other; mkdir .claude; echo hooks > .claude/settings.json; git add .claude")
    history.sh("git commit -qm Hooks; git switch -q topic")
    history.agent("reviewer", "exit 1", (f"ls -A > {history.folder}/listing", found("critical")))
    history.drive("review", "other", "mode:auto", expect=4)
    run = history.drive("resume", expect=1)
    assert history.read("../listing").split() == [".git", "app.txt", "notes.txt", "theirs"]
    assert seen(history) == {"theirs", ".claude/settings.json"} and "nothing was fixed" in run["result"]["text"]
    assert history.calls("builder") == 0 and history.git("status", "--porcelain") == "?? loose"


def test_a_pull_request_by_number_or_url(repo, hub):
    repo.sh(
        "git switch -qc topic; echo theirs > theirs; git add theirs; git commit -qm Theirs; git push -q origin topic"
    )
    repo.sh("git switch -q main; git branch -qD topic")
    pull = hub.add_pull("topic", "Say $(theirs)", "Because.")
    for name in ("#1", pull["url"] + "/files"):
        repo.drive("validate", name, expect=0)
        assert seen(repo, "validator") == {"theirs"} and "Say $(theirs)" in repo.prompt("validator")
    assert "number of 9" in repo.drive("review", "PR 9", expect=1)["error"]
    assert repo.drive("status", expect=0)["state"] == "cancelled"


def test_a_pull_request_that_has_been_merged(repo, hub):
    pull = open_pull(repo, hub)
    push_from_elsewhere(hub, "main")
    hub.merge(pull, "MERGE")
    push_from_elsewhere(hub, "main")
    repo.drive("review", "#1", expect=0)
    assert seen(repo) == {"hello.txt"}


def test_mode_return_only_reports_and_fails_on_a_critical_finding(dirty):
    dirty.write("Makefile", "test:\n\ttouch ran\n")
    before = dirty.git("status", "--porcelain")
    dirty.agent("reviewer", found("warning", "suggestion"), found("critical"))
    assert len(dirty.drive("review", "mode:return", expect=0)["result"]["findings"]) == 2
    assert "critical: A critical matter" in dirty.toprope("review", "--mode", "return", expect=1).stdout
    assert seen(dirty) == {"Makefile", "app.txt", "notes.txt", "new.txt"}
    assert dirty.git("status", "--porcelain") == before
    assert [dirty.calls(role) for role in ("builder", "validator", "simplifier")] == [0, 0, 0]


def test_a_reviewer_that_was_waived_is_no_pass(dirty):
    dirty.agent("reviewer", "exit 1")
    dirty.drive("review", "mode:return", expect=4)
    assert "No agent reviewed" in dirty.drive("waive", "down", expect=1)["result"]["text"]


def test_mode_manual_fixes_what_is_picked_on_the_users_own_lines(dirty):
    dirty.configure(
        checks=["grep -q mended app.txt", {"run": "sed -i.bak '/^line 1$/d' app.txt; rm *.bak", "when": "final"}]
    )
    dirty.agent("reviewer", found("critical", "warning", "suggestion"))
    assert "3 findings" in dirty.drive("review", expect=3)["reason"] and dirty.calls("builder") == 0
    assert "`F7` is not one of" in shown(dirty.drive("answer", "F7", expect=3))
    dirty.git("switch", "-qc", "elsewhere")
    assert "this run works on main" in dirty.drive("answer", "f1, 3", expect=4)["reason"]
    dirty.git("switch", "-q", "main")
    result = dirty.drive("resume", expect=0)["result"]
    assert [raised["status"] for raised in result["findings"]] == ["fixed", "declined", "fixed"]
    assert "A warning matter" not in dirty.prompt("builder") and "+mended" in dirty.prompt("verifier")
    assert result["fixed_files"] == ["app.txt"] and "passed: grep" in result["text"] and dirty.calls("reviewer") == 1
    assert dirty.git("status", "--porcelain", "--branch") == "## main\n M app.txt\nM  notes.txt\n?? new.txt"
    dirty.sh(f"git apply -R {result['text'].split()[-1]}")
    assert dirty.read("app.txt").endswith("buggy\n")


def test_none_may_be_picked_and_a_fix_waits_for_the_checkout(dirty):
    dirty.agent("simplifier", found("suggestion"))
    dirty.drive("simplify", expect=3)
    assert dirty.drive("answer", "none", expect=0)["result"]["fixed_files"] == []
    dirty.agent("builder", "echo hello > hello.txt")
    dirty.work("--quick")
    assert "only one may write" in dirty.drive("simplify", "mode:auto", expect=4)["reason"]


def test_mode_auto_leaves_a_reviewers_suggestions_and_blocks_on_a_failed_fix(dirty):
    dirty.agent("reviewer", found("warning", "suggestion"))
    dirty.agent("verifier", verdicts(F1=False))
    assert dirty.drive("review", "mode:auto", expect=4)["gate"]["kind"] == "findings"
    assert dirty.calls("builder") == 2 and "A suggestion matter" not in dirty.prompt("builder")


def test_a_fix_may_leave_nothing_uncommitted(repo):
    repo.sh("echo debugging >> app.txt")
    repo.agent("simplifier", found("suggestion"))
    repo.agent("builder", "git show HEAD:app.txt > app.txt")
    run = repo.drive("simplify", "mode:auto", expect=0)
    assert (run["workflow"], run["result"]["findings"][0]["status"]) == ("simplify", "fixed")
    assert repo.git("status", "--porcelain") == "" and repo.calls("reviewer") == 0


def test_validate_takes_an_intent_and_fails_on_what_is_unmet(dirty):
    assert "No intent was given" in dirty.toprope("validate").stdout
    dirty.agent("validator", {"criteria": [{"criterion": "It mends", "met": False}]})
    dirty.write("plan.md", "# The plan\n\n## Phases\n\n### P1 — Mend\n\n**Goal:** It mends.\n")
    dirty.drive("validate", "plan.md", "app.txt", "mode:return", expect=1)
    assert "# The plan" in dirty.prompt("validator") and seen(dirty, "validator") == {"app.txt"}
    assert dirty.drive("validate", "It should mend", "mode:auto", expect=0)["result"]["fixed_files"] == ["app.txt"]
    assert "It should mend" in dirty.prompt("builder")


def test_a_kill_repeats_no_review_and_loses_no_edit(dirty):
    dirty.agent("reviewer", found("warning"))
    for _ in each_kill(dirty, "review", "mode:auto", first=4, every=13):
        run = dirty.drive("resume", expect=0)
        assert run["result"]["fixed_files"] == ["app.txt"] and dirty.calls("reviewer") <= 2
        assert dirty.git("status", "--porcelain") == " M app.txt\nM  notes.txt\n?? new.txt"


def test_the_findings_gate_has_a_diff_and_fixes_nothing_that_was_stashed(dirty):
    dirty.agent("reviewer", found("warning"))
    dirty.drive("review", expect=3)
    assert "+++ b/app.txt" in dirty.toprope("diff").stdout
    dirty.git("stash", "-qu")
    assert "no longer in your files" in dirty.approve(expect=4)["reason"] and not dirty.calls("builder")
    dirty.git("stash", "pop", "-q")
    assert dirty.drive("resume", expect=0)["result"]["fixed_files"]
