"""Kills a command at every edge of every database write, on copies of one prepared folder."""

import itertools
import shutil
import signal
import sys
from pathlib import Path

MORTAL = Path(__file__).with_name("mortal.py")


def each_kill(user, *arguments, first=1, every=1):
    """Yields after each kill. The folder is put back before the next, and at the end the command has run whole."""
    pristine = user.folder.with_name(f"{user.folder.name}-pristine")
    shutil.copytree(user.folder, pristine, symlinks=True)
    for edge in itertools.count(first, every):
        if user.run(sys.executable, "-P", MORTAL, edge, *arguments, expect=None).returncode != -signal.SIGKILL:
            assert edge > first, "the command was never killed"
            return
        yield edge
        shutil.rmtree(user.folder)
        shutil.copytree(pristine, user.folder, symlinks=True)
