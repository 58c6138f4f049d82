"""`status` and `work`, with an instant agent."""

import sqlite3
from contextlib import closing

from measure import PYTHON, add_files, fresh, peak_megabytes, race, report, report_ratio

FLOODS = {
    "short lines": "yes 'a line of output' | head -c 1000000000",
    "one endless line": "head -c 1000000000 /dev/zero",
}
CLAUDE_FLOOD = """python3 -c '
import json
big = {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "x", "input": {"a": [[]] * 900000}}]}}
line = json.dumps(big)
for _ in range(100): print(line)'"""


def status():
    with fresh() as repo:
        repo.work()
        with closing(sqlite3.connect(repo.home / ".local/state/toprope/toprope.db")) as database, database:
            database.execute(
                "with recursive n(i) as (select 1 union all select i + 1 from n where i < 10000) insert into runs"
                " select 'old' || i, workflow, title, checkout, null, 'done', launch, summary, i, i, true from runs, n"
            )
        report_ratio("status, 10,000 runs / python", race(repo, ["toprope", "status"], runs=31), 6)
        report_ratio("status --all, 10,000 runs / python", race(repo, ["toprope", "status", "--all"], runs=31), 6)


def work(files, floor, name, target):
    with fresh() as repo:
        add_files(repo, files)
        repo.configure(checks=["true"])

        def undo():
            repo.sh("toprope cancel --discard; git switch -q main")

        pair = race(repo, ["toprope", "work", "Greet"], floor, expect=3, after=undo)
        report_ratio(f"work to the gate, {files:,} files / {name}", pair, target)
        repo.work()
        pair = race(repo, ["toprope", "approve"], floor, runs=5, after=repo.work)
        report_ratio(f"approve, {files:,} files / {name}", pair)


def memory():
    for name, flood in FLOODS.items():
        with fresh() as repo:
            repo.agent("builder", f"echo hello > hello.txt; {flood}")
            report(f"memory, the builder prints 1 GB as {name}", peak_megabytes(repo, "work", "Greet"), 80, " MB")
    with fresh() as repo:
        repo.script(repo.bin / "claude", CLAUDE_FLOOD)
        repo.configure(roles={role: {"harness": "claude"} for role in ("reviewer", "validator", "simplifier")})
        report("memory, three reviewers print 3.6 MB events", peak_megabytes(repo, "work", "Greet"), 80, " MB")


def main():
    status()
    work(100, PYTHON, "python", 50)
    work(50_000, ["git", "status"], "git status", 25)
    memory()
