"""`verify`, mostly on a fresh clone with no journal."""

from support.scripted import LINES
from support.shipping import commit


def verdicts(repo, *arguments, expect=0, fresh=True):
    env = {"TOPROPE_HOME": str(repo.folder / "elsewhere")} if fresh else {}
    commits = repo.toprope("verify", "--json", *arguments, expect=expect, env=env).json["commits"]
    return [", ".join([listed["verdict"], *listed["notes"]]) for listed in commits]


def test_a_fresh_clone_tells_the_four_verdicts_apart(repo):
    repo.configure(checks=["true"])
    repo.agent("builder", "echo hello >> app.txt; printf '\\0\\1' | tee icon.png > logo.png")
    repo.work()
    repo.approve("-m", "Greet\n\nSigned-off-by: Test <test@localhost>\nToprope: tree=forged")
    assert repo.git("log", "-1", "--format=%(trailers:keyonly)").split() == ["Signed-off-by", "Toprope"]
    repo.sh("git switch -q main; git clone -qb add-a-greeting . ../clone")
    repo.cwd = repo.folder / "clone"
    repo.git("remote", "set-head", "origin", "main")
    assert verdicts(repo, "--strict") == ["exact"]

    repo.sh("git branch reviewed; git switch -q main")
    repo.write("app.txt", f"a new first line\n{LINES}")
    repo.sh("git commit -qam Move; git switch -q -; git merge -q --no-edit main")
    assert verdicts(repo, "main..") == ["exact", "same change, a clean merge"]
    repo.sh("echo smuggled >> notes.txt; git commit -qa --amend --no-edit")
    assert verdicts(repo, "main..", expect=1)[1] == "unreviewed, a merge with edits of its own"

    repo.sh("git switch -q reviewed; git rebase -q main")
    assert verdicts(repo, "main..") == verdicts(repo, "main...HEAD", "--strict", expect=1) == ["same change"]
    repo.sh("git switch -q --detach; git mv logo.png moved.png; git commit -q --amend --no-edit")
    assert verdicts(repo, "main..", expect=1) == ["changed"]
    repo.sh("git switch -q reviewed; sed -i 's/^hello/  hello/' app.txt; git commit -qa --amend --no-edit")
    commit(repo, subject="By \x1b[2Jhand", branch="reviewed")
    assert verdicts(repo, "main..", expect=1) == ["changed", "unreviewed"]
    said = repo.toprope("verify", "main..", expect=1).stdout
    assert "0 of 2 commits passed." in said and "\x1b" not in said

    assert "is no commit" in repo.toprope("verify", "--", "--all..HEAD", expect=2).stderr
    repo.sh('git clone -q --depth=1 --no-single-branch "file://$PWD" ../shallow')
    assert "shallow" in repo.toprope("verify", "origin/main..", expect=2, cwd=repo.folder / "shallow").stderr


def test_what_was_skipped_is_said_and_the_journal_serves_without_a_trailer(repo):
    repo.configure(checks=["true"], commit={"trailer": False})
    repo.write("notes.txt", "mine\n")
    for arguments in ([], ["--quick"]):
        repo.work(*arguments)
        repo.approve()
    beside = "checks ran beside uncommitted files"
    assert verdicts(repo, expect=1, fresh=False) == [f"exact, {beside}", f"unreviewed, no agent reviewed it, {beside}"]
    assert verdicts(repo, expect=1) == ["unreviewed"] * 2 and "Toprope" not in repo.git("log")
