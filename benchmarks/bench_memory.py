"""The search of learnings, over 5,000 generated ones whose words follow Zipf's law."""

import itertools
import random
import statistics
import sys

from measure import fresh, report, seconds

LEARNINGS = 5000
SEARCH = """
import sys, time, pathlib, msgspec
from toprope.base.database import database
database()  # A run has opened it, and imported msgspec.
started = time.perf_counter()
from toprope.project.learnings import search_learnings
found = search_learnings("bench", pathlib.Path.cwd(), ["docs/solutions", "CONCEPTS.md"], sys.argv[1])
print(time.perf_counter() - started, *(learning.path for learning in found))
"""


def milliseconds(repo, query, wanted=None):
    """What one search adds to a fresh process, with its import."""
    elapsed, *paths = repo.run(sys.executable, "-c", SEARCH, query).stdout.split()
    assert paths and wanted in (None, paths[0]), paths
    return 1000 * float(elapsed)


def main():
    chance, words = random.Random(1), [f"w{rank}x" for rank in range(20_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def prose(count):
        return " ".join(chance.choices(words, cum_weights=weights, k=count))

    with fresh() as repo:
        for number in range(LEARNINGS):
            repo.write(f"docs/solutions/{number % 40}/{number}.md", f"---\ntitle: {prose(8)}\n---\n\n{prose(350)}\n")
        repo.write(wanted := "docs/solutions/0/0.md", "---\ntitle: Invitations expire early\n---\n")
        report(
            "first search, which indexes 5,000 learnings",
            seconds(repo, [sys.executable, "-c", SEARCH, "w1x"]),
            unit=" s",
        )
        for name, query, best in (
            ("a one-line task", f"Why do invitations expire {prose(6)}", wanted),
            ("a 400-word issue", prose(400), None),
        ):
            times = [milliseconds(repo, query, best) for _ in range(9)]
            report(f"search of 5,000 learnings, {name}", statistics.median(times), 100, " ms")
