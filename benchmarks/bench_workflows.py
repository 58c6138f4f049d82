"""The workflow API: what each call adds, and what resuming costs, at 100 steps and at 1,000."""

import sys

from measure import fresh, medians, race, report_ratio, seconds

WORKFLOW = """
from toprope.api import Gate

def workflow(context, call: str, count: int):
    calls = {
        "step": lambda: context.step("count", lambda: count, int),
        "shell": lambda: context.shell(["true"]),
        "prompt": lambda: context.prompt("Hello"),
        "parallel": lambda: context.parallel({name: lambda c: c.step("count", lambda: 1, int) for name in "ab"}),
    }
    for _ in range(count):
        calls[call]()
    context.gate(Gate("end", "Done?", {"approve": "end"}))
"""
BARE = "import subprocess, sys\nfor _ in range(int(sys.argv[1])): subprocess.run(sys.argv[2:], capture_output=True)"


def run_of(call, count):
    return ["toprope", "workflow", "run", "many", "--input", f'{{"call": "{call}", "count": {count}}}']


def main():
    with fresh() as repo:
        repo.write(repo.home / ".config/toprope/workflows/many.py", WORKFLOW)
        repo.configure(harness={"command": "echo hello"})
        for count in (100, 1000):
            for call in ("step", "parallel"):
                pairs = [[seconds(repo, run_of(call, calls), expect=3) for calls in (count, 0)] for _ in range(10)]
                report_ratio(f"{count:,} calls of {call} / the same run with none", medians(pairs))
            for call, bare in (("shell", ["true"]), ("prompt", ["sh", "-c", "echo hello"])):
                pair = race(repo, run_of(call, count), [sys.executable, "-c", BARE, count, *bare], runs=3, expect=3)
                report_ratio(f"{count:,} calls of {call} / a loop of subprocess.run", pair)
            run = repo.run(*run_of("step", count), "--json", expect=3).json["run"]
            report_ratio(f"resume past {count:,} steps / python", race(repo, ["toprope", "resume", run], expect=3))
