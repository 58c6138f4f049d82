"""`skill eval`: wall time against the ideal, calls saved by reuse and by early stopping, and scale.

EVAL_TRIALS sets the size of the largest evaluation (10,000).
"""

import os
import statistics
import time

from measure import fresh, peak_megabytes, report, seconds
from support.evaluating import WITH_SKILL, Author

EVAL = ("toprope", "skill", "eval", "--trust")


def main():
    with fresh(Author) as author:
        scheduling(author)
    with fresh(Author) as author:
        early_stopping(author)
    with fresh(Author) as author:
        scale(author, int(os.environ.get("EVAL_TRIALS", 10_000)))


def scheduling(author):
    author.agent('sleep "$2"; touch hello.txt')
    lengths = [1, 1, 1, 4] * 3
    for number, length in enumerate(lengths):
        author.case(f"{number:02}", prompt=str(length))
    ideal = 2 * sum(lengths) / 4
    target, note = round(1.1 * ideal + 0.5, 2), f"the ideal is {ideal} s"
    report("12 cases with a baseline, lengths unknown", seconds(author, (*EVAL, "--baseline")), target, "s", note)
    author.take_calls()
    report("The same, lengths known", seconds(author, (*EVAL, "--baseline", "--fresh")), target, "s", note)
    calls = author.take_calls()
    author.edit_skill("Greet warmly.")
    author.evaluate("--baseline")
    report("Agent calls after an edit to SKILL.md", author.take_calls() / calls, 0.5)


def early_stopping(author, runs=10):
    author.agent(f"{WITH_SKILL} && odds=65 || odds=35; [ $(shuf -i 0-99 -n 1) -lt $odds ] && touch hello.txt; true")
    for number in range(12):
        author.case(f"{number:02}")
    flags = "--until-decided", "--fresh", "--sandbox", "none"
    verdicts = [author.results(*flags, expect=None)["overall"]["verdict"] for _ in range(runs)]
    note = f"{verdicts.count('helps')} of {runs} said helps"
    report("--until-decided at +30 points, against ten trials", author.take_calls() / runs / 240, 0.5, note=note)


def scale(author, most):
    author.write(".skillet.yaml", "harness: {command: ': > hello.txt'}")
    for number in range(100):
        author.case(f"{number:03}")

    def measure(trials):
        started = time.perf_counter()
        megabytes = peak_megabytes(author, *EVAL[1:], "--json", "--sandbox", "none", "--trials", str(trials // 100))
        return (time.perf_counter() - started) / trials, megabytes

    # One short run can be a tenth off, so there are two before the long one and two after.
    runs = [measure(most // part) for part in (10, 10, 1, 10, 10)]
    cost, megabytes = runs.pop(2)
    growth = cost / statistics.median(each for each, _ in runs)
    report(f"Time per trial at {most:,} trials, against a tenth", growth, 1.2, note=f"{cost * 1000:.1f} ms")
    report(f"Memory at {most:,} trials", megabytes, 200, "MB")
