import os
import sqlite3
import time
from contextlib import closing

from support.planning import THOUGHTS


def state_of(repo):
    return repo.home / ".local/state/toprope"


def let_days_pass(repo, days):
    with closing(sqlite3.connect(state_of(repo) / "toprope.db")) as connection, connection:
        connection.execute("update runs set created = created - ?1, updated = updated - ?1", [days * 86400])
    for file in state_of(repo).rglob("*"):
        os.utime(file, (time.time(), file.stat().st_mtime - days * 86400))


def snapshots(repo):
    return [file.parent.name + file.name for file in state_of(repo).glob("stores/*/??/*")]


def test_an_old_runs_logs_and_snapshots_go_and_what_it_saved_stays(repo):
    committed = repo.work()["run"]
    repo.approve()
    discarded = repo.work()["run"]
    restore = repo.drive("cancel", "--discard", expect=0)["reason"].rpartition(": ")[2]
    blob = repo.git("hash-object", "--stdin", stdin="hello\nhello\n")
    let_days_pass(repo, 29)
    repo.toprope("review", "mode:return")
    assert "builder" in repo.toprope("log", committed).stdout and blob in snapshots(repo)

    let_days_pass(repo, 2)
    repo.toprope("review", "mode:return")
    assert "have been pruned" in repo.toprope("log", committed).stderr
    assert not (state_of(repo) / "runs" / committed).exists()
    assert os.listdir(state_of(repo) / "runs" / discarded) == ["discarded.patch"]
    assert blob not in snapshots(repo)
    assert repo.drive("status", committed, expect=0)["usage"]["jobs"] == 4
    assert "+hello" in repo.toprope("diff", committed).stdout
    repo.sh(restore)
    assert repo.read("hello.txt") == "hello\nhello\n"


def test_an_unfinished_run_and_an_unsaved_plan_outlast_pruning(repo):
    for role, result in THOUGHTS.items():
        repo.agent(role, result)
    planned = repo.drive("plan", "Greet", expect=3)["run"]
    repo.toprope("cancel")
    repo.write("notes.txt", "mine\n")
    waiting = repo.work()["run"]
    let_days_pass(repo, 400)
    repo.toprope("scout", "Where is the greeting?")
    assert "have been pruned" in repo.toprope("log", planned).stderr
    assert "Add a greeting" in repo.toprope("log", waiting, "--full").stdout
    repo.approve(waiting)
    assert repo.committed_files() == ["hello.txt"] and repo.read("notes.txt") == "mine\n"
    repo.toprope("persist", planned, "plan.md")
    assert "P1" in repo.read("plan.md")


def test_a_failed_run_can_be_resumed_until_it_is_pruned(repo):
    repo.write(
        repo.home / ".config/toprope/workflows/mine.py", "def mine(context):\n    context.prompt('Hi')\n    1 / 0"
    )
    repo.agent("prompt", ":")
    failed = repo.toprope("workflow", "run", "mine", "--json", expect=1).json["run"]
    let_days_pass(repo, 29)
    repo.toprope("review", "mode:return")
    assert "ZeroDivisionError" in repo.drive("resume", failed, expect=1)["reason"]
    let_days_pass(repo, 31)
    repo.toprope("review", "mode:return")
    assert not (state_of(repo) / "runs" / failed).exists()
    assert "steps are gone" in repo.drive("resume", failed, expect=2)["error"] and repo.calls("prompt") == 1
