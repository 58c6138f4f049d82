"""Times commands beside their floor, in a fresh home, and prints each figure against its target."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.scripted import Repo
from support.user import make_bin

PYTHON = (sys.executable, "-c", "pass")
missed = []


@cache
def _bin_folder():
    return tempfile.TemporaryDirectory(prefix="toprope-bench-")


@contextmanager
def fresh(kind=Repo):
    """A user from the tests' support code: by default one in a repository, with an instant agent."""
    system_bin = Path(_bin_folder().name)
    with tempfile.TemporaryDirectory(prefix="toprope-bench-") as folder:
        yield kind(Path(folder), system_bin if os.listdir(system_bin) else make_bin(system_bin))


def seconds(user, command, expect=0):
    started = time.perf_counter()
    user.run(*command, expect=expect, timeout=1800)
    return time.perf_counter() - started


def race(user, command, floor=PYTHON, *, runs=9, expect=0, after=lambda: None):
    """The median seconds of a command and of its floor, taken in turns after one warm-up."""
    pairs = []
    for _ in range(runs + 1):
        pairs.append((seconds(user, command, expect), seconds(user, floor)))
        after()
    return medians(pairs)


def medians(pairs):
    """The first pair is the warm-up."""
    return tuple(statistics.median(times) for times in zip(*pairs[1:], strict=True))


def peak_megabytes(user, *arguments):
    """Resident memory of the `toprope` process alone, as the kernel's high-water mark at its exit."""
    code = "import atexit, sys; atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr))\n"
    command = [sys.executable, "-c", code + "from toprope.__main__ import main; main()", *arguments]
    done = subprocess.run(command, cwd=user.cwd, env=user.env, capture_output=True, text=True, input="")
    return int(done.stderr.rpartition("VmHWM:")[2].split()[0]) / 1024


def report(name, value, target=None, unit="x", note=""):
    verdict = "" if target is None else f"target {target:g}{unit}" + (" MISSED" if value > target else "")
    missed.extend([name] if "MISSED" in verdict else [])
    print(f"{name:<62} {value:8.2f}{unit:<3} {verdict:<22} {note}".rstrip(), flush=True)


def report_ratio(name, pair, target=None):
    report(name, pair[0] / pair[1], target, note=f"{pair[0] * 1000:.0f} ms against {pair[1] * 1000:.0f} ms")


def add_files(repo, count):
    for number in range(count):
        repo.write(f"src/{number // 1000}/{number // 25}/file{number}.txt", f"{number}\n" * 20)
    repo.sh("git add -A; git -c gc.auto=0 commit -qm 'Add files'; git gc -q; sleep 1; git status -s", timeout=600)
