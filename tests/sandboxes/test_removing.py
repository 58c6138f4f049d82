import json
import os
from pathlib import Path

from support.sandboxes import add, added_folder, commit_config, listed, sessions, type_in
from support.user import eventually

WORK = r"""
echo committed > committed.txt; git add -A; git commit -qm 'Not merged'
echo staged >> app.txt; git add app.txt; echo unstaged >> app.txt
git rm -q --cached gone.txt; rm gone.txt; rm -r folder; ln -s app.txt folder
printf 'a\r\n\0' > 'new ünicode.bin'; chmod +x 'new ünicode.bin'
git update-index --skip-worktree notes.txt; echo hidden >> notes.txt
git init -q nested; (cd nested; echo inner > inner.txt; git add -A; git commit -qm Inner)
echo changed >> .env; echo changed > data/one; echo secret > mine.local; mkdir build node_modules notes.local
truncate -s 21M build/out; touch node_modules/junk; echo idea > notes.local/idea
"""


def files_of(folder):
    paths = (
        path
        for path in folder.rglob("*")
        if not {".git", "build", "node_modules"} & set(path.relative_to(folder).parts)
    )
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths
    }


def test_all_kinds_of_work_are_saved_and_outlast_the_branch(repo):
    repo.write(".gitignore", ".env\ndata/\nbuild/\nnode_modules/\n*.local\n")
    for path in ("gone.txt", "folder/file.txt", ".env", "data/one", "data/two"):
        repo.write(path, "original\n")
    commit_config(repo, "sandbox: {copy: [.env, data], teardown: [rm -rf .env data mine.local; exit 1]}")
    folder = added_folder(repo, "fix/x")
    repo.sh(WORK, cwd=folder)
    before = files_of(folder), repo.sh("git log -1; git diff --cached", cwd=folder)

    saved = repo.toprope("s", "rm", "fix/x", "--force", "--trust", "--json").json["saved"]
    assert not folder.exists() and saved["commits"] == 1
    assert (
        not Path(saved["folder"], "files/data/two").exists()
        and not Path(saved["folder"], "files/node_modules").exists()
    )
    assert saved["too_large"] == ["build"]
    assert "fix/x" in repo.git("branch")
    repo.sh("git branch -qD fix/x; git reflog expire --expire=now --all; git gc -q --prune=now")

    assert repo.toprope("sandbox", "restore", "fix/x").stdout == f"{folder}\n"
    assert (files_of(folder), repo.sh("git log -1; git diff --cached", cwd=folder)) == before
    assert repo.git("log", "--format=%s", cwd=folder / "nested") == "Inner"


def test_work_in_a_submodule_is_saved(repo):
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.sh("git clone -q . ../library; git submodule add -q ../library library; git commit -qm 'Add a library'")
    folder = added_folder(repo, "x")
    work = (
        "git submodule update -q --init; cd library; echo one > new; git add new; git commit -qm Mine; echo two > new"
    )
    repo.sh(work, cwd=folder)

    repo.toprope("s", "rm", "x")
    repo.toprope("sandbox", "restore", "x")
    assert repo.sh("git show HEAD:new; cat new", cwd=folder / "library") == "one\ntwo"


def test_restoring_never_writes_over_newer_work(repo):
    folder = added_folder(repo, "x")
    repo.write(folder / "app.txt", "old work")
    assert "saved 1 file" in repo.toprope("s", "rm", "x").stdout
    repo.write(added_folder(repo, "x") / "app.txt", "new work")

    restored = repo.toprope("sandbox", "restore", "x", "--json").json
    assert restored["branch"] == "x-restored"
    assert [repo.read(Path(one) / "app.txt") for one in (folder, restored["path"])] == ["new work", "old work"]
    assert "x: 1 file" in repo.toprope("sandbox", "restore", "--list").stdout
    assert "was removed here" in repo.toprope("sandbox", "restore", "y", expect=2).stderr


def test_a_detached_commit_and_a_merge_in_progress_are_saved_under_force(repo):
    folder = added_folder(repo, "x")
    repo.sh("echo ours > app.txt; git commit -qam Ours")
    repo.sh("git switch -qd; echo theirs > app.txt; git commit -qam Theirs; git merge -q main || :", cwd=folder)
    conflicted = repo.read(folder / "app.txt")

    assert "merge is in progress" in repo.toprope("s", "rm", "repo-x", expect=1).stderr
    repo.toprope("s", "rm", "repo-x", "--force")
    restored = Path(repo.toprope("sandbox", "restore", "repo-x").stdout.strip())
    assert repo.read(restored / "app.txt") == conflicted
    assert repo.git("log", "-1", "--format=%s", cwd=restored) == "Theirs"


def test_teardown_needs_trust_and_its_failure_keeps_the_sandbox(repo):
    commit_config(repo, json.dumps({"sandbox": {"teardown": ["echo $TOPROPE_SANDBOX >> ~/torn; test -e ~/fine"]}}))
    folder, other = added_folder(repo, "x"), added_folder(repo, "y")

    assert "not trusted" in repo.toprope("s", "rm", "x", expect=1).stderr
    assert "did not run" in repo.toprope("s", "rm", "y", "--force").stderr
    assert not other.exists() and not (repo.home / "torn").exists()
    assert "teardown failed" in repo.toprope("s", "rm", "x", "--trust", expect=1).stderr
    assert folder.exists()
    repo.write(repo.home / "fine", "")
    repo.toprope("s", "rm", "x")
    assert repo.read(repo.home / "torn") == "repo-x\nrepo-x\n" and not folder.exists()


def test_it_ends_its_own_processes_and_no_others_even_from_its_own_session(repo):
    def sleepers():
        commands = (process.info["cmdline"] for process in repo.processes() if process.info["name"] == "sleep")
        return sorted(command[1] for command in commands if command)

    mine = add(repo, "x")
    # The server is started from inside the first sandbox, and must not be taken for one of its processes.
    repo.run("tmux", "kill-server")
    eventually(lambda: not repo.processes())
    add(repo, "x-2", env={"TOPROPE_SANDBOX": "repo-x", "TOPROPE_SANDBOX_PATH": mine["path"]})
    repo.toprope("sandbox", "attach", "x", "--json")
    type_in(repo, "repo-x-2", "sleep 1002")
    repo.sh("sleep 1003 >/dev/null 2>&1 &", cwd=mine["path"])
    type_in(repo, "repo-x", "nohup sleep 1001 > work.txt &")
    eventually(lambda: sleepers() == ["1001", "1002", "1003"])

    type_in(repo, "repo-x", "toprope s rm x")
    eventually(lambda: not os.path.exists(mine["path"]) and len(listed(repo)) == 1)
    assert sleepers() == ["1002", "1003"] and sessions(repo) == ["repo-x-2"]


def test_a_large_ignored_database_or_folder_is_saved_too(repo):
    repo.write(".git/info/exclude", "dev.db\nuploads/\n")
    folder = added_folder(repo, "data")
    repo.sh("truncate -s 30M dev.db; mkdir uploads; cd uploads; seq 1500 | xargs touch", cwd=folder)
    repo.toprope("sandbox", "remove", "data")
    repo.toprope("sandbox", "restore", "data")
    assert (folder / "dev.db").stat().st_size == 30 << 20 and len(list((folder / "uploads").iterdir())) == 1500
