"""The end-of-turn hook, and reading a 200 MB transcript."""

import time

from measure import PYTHON, fresh, medians, peak_megabytes, report, report_ratio, seconds
from support.sessions import Session, learning, skill_text
from support.user import eventually

SIZE = 200 << 20


def large_session(repo, harness, *, one_turn):
    """Repeats a block of rows. As one turn, all of the file is the latest task."""
    session = Session(repo, harness).turn(answer=None if one_turn else "Done.")
    start = session.path.stat().st_size
    calls = [("bash", {"command": "make test"}, "a line of output\n" * 60)] * 20
    session.turn(None, calls, None) if one_turn else session.turn("More", calls)
    block = session.path.read_bytes()[start:]
    with session.path.open("ab") as file:
        for _ in range(SIZE // len(block)):
            file.write(block)
    return session.turn(None if one_turn else "Release 1.2")


def hook_seconds(repo, session):
    session.turn(f"Release at {time.time()}")
    started = time.perf_counter()
    repo.toprope("hook", "learn", stdin=session.stop_event())
    taken = time.perf_counter() - started
    eventually(lambda: not repo.processes())
    return taken


def hook():
    with fresh() as repo:
        learning(repo).toprope("learn", "on")
        repo.write(".agents/skills/other/SKILL.md", skill_text("other"))
        session = large_session(repo, "claude", one_turn=False)
        for name, verdict in (("", {"recurs": False}), (", announcing a suggestion", None)):
            pairs = []
            for number in range(7):
                repo.agent("skill-judge", verdict or {"recurs": True, "name": f"skill-{number}"})
                pairs.append((hook_seconds(repo, session), seconds(repo, PYTHON)))
            report_ratio(f"hook on a 200 MB transcript{name}", medians(pairs), 5)
        report("skill audit over 200 MB: memory", peak_megabytes(repo, "skill", "audit"), 100, " MB")


def reading():
    for harness in ("claude", "codex", "pi"):
        with fresh() as repo:
            session = large_session(learning(repo), harness, one_turn=True)
            peak = peak_megabytes(repo, "learn", session.path)
            assert repo.calls("skill-judge") == 1
            report(f"learn from one 200 MB turn of {harness}: memory", peak, 100, " MB")


def main():
    hook()
    reading()
