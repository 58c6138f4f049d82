"""Kills, interrupts, and commands that meet."""

import ctypes
import os
import signal
import sys
import time
from collections import Counter

import pytest
from support.killing import each_kill
from support.scripted import found, shown
from support.user import eventually

SHARDS = 4


@pytest.fixture
def eventful(repo):
    """A run with the user's work beside it, a finding and its fix. Each move gives the same files if it is repeated."""
    repo.sh("echo mine >> notes.txt; git add notes.txt")
    repo.configure(checks=["echo report > report.txt"])
    repo.agent("builder", 'if grep -q ^F1 "$PROMPT"; then echo mended; else echo hello; fi > hello.txt')
    repo.agent("reviewer", found("warning"))
    return repo


def assert_same_commit(repo):
    assert repo.git("log", "--all", "--format=%s") == "Add a greeting\nStart the app"
    assert repo.committed_files() == ["hello.txt"] and repo.git("show", "HEAD:hello.txt") == "mended"
    assert repo.git("status", "--porcelain", "--branch") == "## add-a-greeting\nM  notes.txt\n?? report.txt"
    assert repo.processes() == []


@pytest.mark.parametrize("shard", range(SHARDS))
def test_kill_around_every_write_up_to_the_gate(eventful, shard):
    for edge in each_kill(eventful, "work", "Add a greeting", first=1 + shard, every=SHARDS):
        run = eventful.work() if edge == 1 else eventful.drive("resume", expect=3)
        steps = eventful.toprope("log", "--json").json["steps"]
        jobs = [Counter(attempt["outcome"] for attempt in step["attempts"]) for step in steps if step["attempts"]]
        assert [job["ok"] for job in jobs] == [1] * 6, f"a finished job was repeated after edge {edge}"
        assert eventful.calls("builder") <= run["usage"]["roles"]["builder"]["jobs"] <= 3
        eventful.approve()
        assert_same_commit(eventful)


def test_kill_around_every_write_of_the_commit(eventful):
    eventful.work()
    for edge in each_kill(eventful, "approve"):
        eventful.toprope("approve" if edge == 1 else "resume")
        assert_same_commit(eventful)
        assert eventful.calls("builder") == 2


def start_slow_builder(repo, *, lurker=":"):
    repo.agent("builder", f"{lurker}\necho half > hello.txt; sleep 600", "echo whole >> hello.txt")
    process = repo.spawn("work", "Add a greeting")
    eventually((repo.root / "hello.txt").exists)
    return process


def test_resume_ends_the_agent_that_a_kill_left_behind(repo):
    process = start_slow_builder(repo, lurker="setsid sleep 600 >/dev/null 2>&1 &")
    process.kill()
    process.communicate()
    orphans = repo.processes()
    assert repo.drive("status", expect=0)["reason"] == "The run was interrupted." and orphans
    alive = " ".join(f"/proc/{orphan.pid}/environ" for orphan in orphans)
    repo.agent("builder", f"cat {alive} > {repo.folder}/alive 2>/dev/null; echo whole >> hello.txt")
    repo.drive("resume", expect=3)
    assert repo.read(repo.folder / "alive") == ""
    assert repo.read("hello.txt") == "half\nwhole\n" and "cut short" in repo.prompt("builder")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_during_review_leaves_a_resumable_run(repo, ending):
    repo.agent("reviewer", "sleep 600", ":")
    process = repo.spawn("work", "Add a greeting")
    eventually(lambda: repo.calls("reviewer"))
    process.send_signal(ending)
    assert "toprope resume" in process.communicate()[0]
    assert (process.returncode, repo.processes()) == (130, [])
    assert repo.drive("resume", expect=3)["gate"]["kind"] == "code" and repo.calls("builder") == 1


def test_a_second_command_or_writing_run_is_refused(repo):
    process = start_slow_builder(repo)
    assert "being driven by another command" in repo.toprope("resume", expect=1).stderr
    assert "only one may write here" in repo.toprope("work", "Something else", expect=1).stderr
    assert repo.drive("cancel", expect=0)["state"] == "cancelled"
    process.communicate()
    assert repo.processes() == []
    repo.sh("rm hello.txt")
    repo.work("--quick")
    assert "only one may write here" in repo.toprope("work", "Something else", expect=1).stderr


def test_detach_and_wait(repo):
    repo.agent("builder", f"until [ -f {repo.folder}/go ]; do sleep 0.02; done; echo hello > hello.txt")
    run = repo.work("--detach", expect=0)
    assert run["next"] == [f"toprope wait {run['run']}"]
    assert repo.drive("wait", "--timeout", "0.1", expect=3)["state"] == "running"
    (repo.folder / "go").touch()
    assert repo.drive("wait", expect=3)["state"] == "waiting"
    repo.approve("--detach")
    assert repo.drive("wait", run["run"][:4], expect=0, cwd=repo.home)["state"] == "done"


def test_replay_prints_nothing(repo):
    repo.work()
    assert repo.toprope("resume", expect=3).stderr == ""


def test_the_limit_on_agents_holds(repo):
    repo.configure(limits={"agents": 1})
    for role in ("reviewer", "validator", "simplifier"):
        repo.agent(role, f"mkdir {repo.folder}/busy || exit 1; sleep 0.1; rmdir {repo.folder}/busy")
    assert repo.work()["gate"]["kind"] == "code"


def crash_while_building(repo, move, *options):
    repo.agent(
        "builder", f"{move}; kill -9 $(cat ~/.local/state/toprope/locks/run-$TOPROPE_RUN)", "echo again >> hello.txt"
    )
    repo.toprope("work", "Add a greeting", *options, expect=-9)
    eventually(lambda: not repo.processes())


@pytest.mark.parametrize("env", [{}, {"GIT_COMMITTER_NAME": "Me"}])
def test_an_agents_commit_is_folded_back_after_a_crash(repo, env):
    repo.env |= env
    crash_while_building(repo, "echo hello > hello.txt; git add -A; git commit -qm sneaky")
    tip = repo.git("rev-parse", "--short=10", "HEAD")
    assert f"add-a-greeting at {tip}" in shown(repo.drive("resume", expect=3)) and repo.commit_count() == 1
    repo.approve()
    assert "agent" not in repo.git("log", "--format=%cn")


@pytest.mark.parametrize("command", [("resume",), ("cancel", "--discard")])
def test_what_the_user_does_with_git_after_a_crash_stays(repo, command):
    crash_while_building(repo, "echo hello > hello.txt")
    repo.sh("git stash -qu; git switch -q main; git commit -q --allow-empty -m Day; git switch -qc hotfix")
    repo.sh("echo fix >> notes.txt; git commit -qam Fix")
    branches = repo.git("for-each-ref", "refs/heads")
    assert "The checkout is on hotfix" in repo.toprope(*command, expect=None).output
    repo.sh("git switch -q add-a-greeting; git stash pop -q")
    repo.toprope(*command, expect=3 if command == ("resume",) else 0)
    assert repo.git("for-each-ref", "refs/heads") == branches


def test_what_the_user_stages_after_a_crash_stays_staged(repo):
    crash_while_building(repo, "echo hello > hello.txt")
    repo.sh("echo staged >> notes.txt; git add notes.txt; echo notes > notes.txt")
    assert "A job was cut short" in shown(repo.drive("resume", expect=3))
    assert "+staged" in repo.git("diff", "--cached")


def test_an_edit_after_a_crashed_jobs_time_is_up_is_the_users(repo):
    crash_while_building(repo, "echo hello > hello.txt", "--job-minutes", "0.03")
    time.sleep(2)
    repo.write("notes.txt", "mine\n")
    repo.toprope("cancel", "--discard")
    assert repo.git("status", "--porcelain") == " M notes.txt"


@pytest.mark.parametrize("command", ["cancel", "resume"])
def test_a_commit_that_git_finishes_after_a_crash_is_not_reverted_or_repeated(repo, command):
    repo.work("--quick")
    repo.script(".git/hooks/post-commit", "rm $0; kill -9 $(cat ~/.local/state/toprope/locks/run-$TOPROPE_RUN)")
    repo.toprope("approve", expect=-9)
    eventually(lambda: not repo.processes())
    repo.sh("echo mine >> notes.txt; git add notes.txt; git commit -qm Mine")
    repo.toprope(command)
    assert (repo.committed_files(), repo.commit_count(), repo.git("status", "--porcelain")) == (["notes.txt"], 3, "")


def test_a_branch_that_the_user_made_of_a_crashed_agents_commit_stays(repo):
    crash_while_building(repo, "echo hello > hello.txt; git add -A; git commit -qm sneaky")
    repo.git("branch", "backup")
    repo.drive("resume", expect=3)
    assert repo.git("log", "--format=%s", "HEAD..backup") == "sneaky"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can signal a thread of another process")
def test_an_interrupt_that_lands_on_a_reviewers_thread_is_not_lost(repo):
    repo.agent("reviewer", "sleep 600")
    child = repo.spawn("work", "Add a greeting")
    eventually(lambda: repo.calls("reviewer") and repo.calls("simplifier"))
    thread = max(map(int, os.listdir(f"/proc/{child.pid}/task")), key=lambda id: id != child.pid)
    assert ctypes.CDLL(None).tgkill(child.pid, thread, signal.SIGINT) == 0
    assert "Interrupted" in child.communicate(timeout=30)[0]


def test_a_reflog_that_was_emptied_after_a_crash_undoes_nothing(repo):
    crash_while_building(repo, "echo hello > hello.txt")
    repo.sh("git commit -q --allow-empty -m Mine; git reflog expire --expire=all --all")
    repo.drive("resume", expect=3)
    assert repo.git("log", "-1", "--format=%s") == "Mine"


@pytest.mark.parametrize("ending", ["TERM", "KILL"])
@pytest.mark.parametrize("command", [["resume"], ["cancel"], ["cancel", "--discard"]])
def test_what_a_hook_had_set_aside_when_the_run_was_stopped_comes_back(repo, ending, command):
    repo.sh("echo precious >> notes.txt; sed -i 's/^line 20/mine/' app.txt")
    repo.agent("builder", "sed -i 's/^line 2$/built/' app.txt")
    repo.work("--quick")
    stop = f"kill -{ending} $(cat ~/.local/state/toprope/locks/run-$TOPROPE_RUN)"
    repo.script(".git/hooks/pre-commit", f"rm $0; git checkout -q -- .; {stop}; sleep 600")
    repo.toprope("approve", expect=None)
    repo.toprope(*command)
    assert "precious" in repo.read("notes.txt") and "mine" in repo.read("app.txt")
    assert ("built" in repo.read("app.txt"), repo.git("diff", "--cached")) == ("--discard" not in command, "")
