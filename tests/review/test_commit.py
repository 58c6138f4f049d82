"""`commit`."""

import pytest
from support.killing import each_kill
from support.scripted import shown


@pytest.fixture
def dirty(repo):
    repo.sh("echo one >> app.txt; echo new > new.txt; rm notes.txt")
    repo.agent("committer", {"commit_message": "Count to one\n\nIt stopped at zero."})
    return repo


def test_all_edits_go_on_a_branch_and_are_recorded_as_unreviewed(dirty):
    dirty.configure(checks=["false"])
    (record,) = dirty.drive("commit", "It was off by one", expect=0)["result"]["commits"]
    assert (record["checks"], record["reviewers"], record["approved_via"]) == ([], {}, None)
    assert dirty.git("log", "-1", "--format=%B").startswith("Count to one\n\nIt stopped at zero.")
    assert dirty.git("status", "--porcelain", "--branch") == "## count-to-one"
    assert all(text in dirty.prompt("committer") for text in ("off by one", "+one", "Start the app"))
    assert "nothing to commit" in dirty.toprope("commit").stdout and dirty.calls("committer") == 1


def test_paths_come_first_then_what_is_staged(dirty):
    dirty.sh("git add app.txt; echo two >> app.txt")
    assert "no file or folder `nwe.txt`" in dirty.toprope("commit", "nwe.txt", expect=2).stderr
    dirty.toprope("commit", "notes.txt", "-m", "Drop the notes", "branch:current")
    assert dirty.committed_files() == ["notes.txt"] and dirty.calls("committer") == 0
    assert "Left out" in dirty.toprope("commit", "branch:current").stdout
    assert dirty.git("show", "HEAD:app.txt").endswith("one") and "+two" not in dirty.prompt("committer")
    assert dirty.git("status", "--porcelain", "--branch") == "## main\n M app.txt\n?? new.txt"


def test_a_secret_and_a_refusing_hook_each_stop_it(dirty):
    dirty.write(".env", "KEY=1\n")
    dirty.script(".git/hooks/commit-msg", 'grep -q ^fix: "$1" || { echo wants a type; exit 1; }')
    assert ".env: looks like a secret" in shown(dirty.drive("commit", expect=3)) and dirty.commit_count() == 1
    assert "wants a type" in shown(dirty.approve(expect=4))
    dirty.sh("rm .env")
    dirty.approve("-m", "fix: count")
    assert dirty.git("log", "-1", "--format=%s") == "fix: count" and ".env" not in dirty.committed_files()


def test_the_first_commit_and_a_project_without_git(dirty):
    dirty.sh("rm -rf .git; git init -q")
    dirty.toprope("commit")
    assert dirty.committed_files() == ["app.txt", "new.txt"]
    dirty.sh("rm -rf .git; mkdir .toprope; echo 'git: {repo: none}' > .toprope/config.yaml")
    assert "has no git" in dirty.toprope("commit", expect=2).stderr
    assert dirty.drive("review", "app.txt", expect=0)["result"]["reviewers"]


def test_a_kill_makes_no_second_commit(dirty):
    for _ in each_kill(dirty, "commit", first=3, every=6):
        dirty.toprope("resume")
        assert dirty.commit_count() == 2 and dirty.git("status", "--porcelain") == ""


def test_in_a_workspace_review_and_commit_span_its_repositories(dirty):
    dirty.sh("mkdir -p ../all/.toprope; cd ../all; echo 'git: {repo: workspace}' > .toprope/config.yaml")
    dirty.cwd = dirty.folder / "all"
    dirty.sh("for name in fe be; do git clone -q ../repo $name; echo $name-edit >> $name/app.txt; done")
    dirty.toprope("review", "fe")
    assert "+fe-edit" in dirty.prompt("reviewer") and "be-edit" not in dirty.prompt("reviewer")
    commits = dirty.drive("commit", expect=0)["result"]["commits"]
    assert sorted((c["repository"], c["branch"]) for c in commits) == [("be/", "count-to-one"), ("fe/", "count-to-one")]
    dirty.toprope("review", "count-to-one")
    assert "+fe-edit" in dirty.prompt("reviewer") and "+be-edit" in dirty.prompt("reviewer")


@pytest.mark.parametrize("choose", ["git add app.txt; echo private > private.txt", ":"])
def test_a_refused_commit_never_widens(repo, choose):
    repo.sh(f"echo more >> app.txt; {choose}")
    repo.script(".git/hooks/pre-commit", "exit 1")
    repo.drive("commit", "-m", "Only the app", expect=4)
    repo.sh("git commit -qnm 'By hand' app.txt; echo private > private.txt; rm .git/hooks/pre-commit")
    assert repo.drive("resume", expect=0)["result"]["commits"] == [] and repo.commit_count() == 2


def test_a_file_that_is_only_meant_to_be_added_is_committed(repo):
    repo.sh("echo new > new.txt; git add -N new.txt")
    repo.drive("commit", "-m", "Add it", expect=0)
    assert (repo.committed_files(), repo.git("status", "--porcelain")) == (["new.txt"], "")
