"""What git ignores in the checkout that a skill lies in."""

import os
from pathlib import Path

from toprope.base.errors import TopropeError
from toprope.base.paths import checkout_around


def is_ignored(path: Path) -> bool:
    if (path := path.resolve()) == checkout_around(path):
        return False
    return bool(_ask_git(path.parent, "check-ignore", "--", f"./{path.name}"))


def ignored_in(folder: Path) -> set[Path]:
    """An ignored folder stands for all that it holds."""
    names = _ask_git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {folder / name for name in names.split("\0") if name}


def _ask_git(folder: Path, *arguments: str) -> str:
    if not checkout_around(folder):
        return ""
    from toprope.vcs.git import Git, complaint

    # The checkout may be anyone's, and its monitor is a command.
    done = Git(folder, {"LC_ALL": "C"}).attempt("-c", "core.fsmonitor=false", *arguments)
    if done.returncode > 1 and b"not a git repository" not in done.stderr:
        raise TopropeError(f"git cannot say what it ignores in {folder}: {complaint(done)}")
    return os.fsdecode(done.stdout)
