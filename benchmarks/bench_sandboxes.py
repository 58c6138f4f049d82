"""`sandbox add` and `list`, `task list`, and twenty runs at once."""

import itertools
import re
import sqlite3
import time
from contextlib import closing, contextmanager

from measure import add_files, fresh, medians, race, report, report_ratio, seconds

RUNS_AT_ONCE = 20


@contextmanager
def with_tmux():
    """The user's tmux socket is in their own folder, and its server is already up."""
    with fresh() as repo:
        repo.env["SHELL"] = "/bin/sh"
        repo.run("tmux", "-f", "/dev/null", "new-session", "-d", "-s", "first")
        try:
            yield repo
        finally:
            repo.run("tmux", "kill-server")


def add(files, runs):
    with with_tmux() as repo:
        add_files(repo, files)
        pairs = []
        for n in range(runs + 1):
            bare = f"git worktree add -qb bare-{n} ../bare-{n} && tmux new-session -d -s bare-{n} -c ../bare-{n}"
            ours = ["toprope", "sandbox", "add", f"ours-{n}"]
            pairs.append([beyond_checkout(repo, command) for command in (ours, ["sh", "-c", bare])])
        ours, bare = medians(pairs)
        report(f"sandbox add, {files:,} files - git and tmux", 1000 * (ours - bare), 100, " ms")


def beyond_checkout(repo, command):
    """Without the time that git reports for `worktree add`, which varies by more than all the rest takes."""
    repo.env["GIT_TRACE_PERFORMANCE"] = str(trace := repo.write(repo.folder / "trace", ""))
    elapsed = seconds(repo, command)
    return elapsed - float(re.search(r"([\d.]+) s: git command: .*worktree add", trace.read_text())[1])


def lists():
    with with_tmux() as repo:
        for number in range(50):
            repo.toprope("sandbox", "add", f"branch-{number}")
        report_ratio("sandbox list, 50 sandboxes / python", race(repo, ["toprope", "sandbox", "list"], runs=15), 15)
        repo.toprope("task", "create", "Add a --json flag to export, and say so in the README")
        with closing(sqlite3.connect(repo.home / ".local/state/toprope/toprope.db")) as database, database:
            database.execute(
                "with recursive n(i) as (select 2 union all select i + 1 from n where i < 10000) insert into tasks"
                " (brief, repository, flow, created) select brief || ' ' || i, repository, flow, i from tasks, n"
            )
        for flags in ([], ["--json"]):
            pair = race(repo, ["toprope", "task", "list", *flags], runs=15)
            report_ratio(f"{' '.join(['task list', *flags])}, 10,000 tasks / python", pair, 15)


def many_runs():
    with with_tmux() as repo:
        repo.configure(checks=["true"])
        repo.agent("builder", "echo $TOPROPE_SANDBOX > hello.txt")
        started = time.perf_counter()
        said = at_once(repo, [["work", "Greet", "--sandbox", f"b{n}"] for n in range(RUNS_AT_ONCE)])
        runs = repo.drive("status", "--all", expect=0)["runs"]
        said += at_once(repo, [["approve", run["run"]] for run in runs])
        note = f"{time.perf_counter() - started:.1f} s from the briefs to the commits"
        kept = sum(repo.git("show", f"b{n}:hello.txt", expect=None) == f"repo-b{n}" for n in range(RUNS_AT_ONCE))
        done = sum(run["state"] == "done" for run in repo.drive("status", "--all", expect=0)["runs"])
        report(f"{RUNS_AT_ONCE} runs at once, lost writes", 2 * RUNS_AT_ONCE - kept - done, 0, "", note)
        report(f"{RUNS_AT_ONCE} runs at once, locked-database errors", said.count("locked"), 0, "")


def at_once(repo, commands):
    return "".join(child.communicate()[0] for child in list(itertools.starmap(repo.spawn, commands)))


def main():
    add(100, runs=15)
    add(50_000, runs=5)
    lists()
    many_runs()
