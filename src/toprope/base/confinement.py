"""Keeps a command's writes inside given folders, with bubblewrap."""

import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from toprope.base import process

READ_ONLY_SYSTEM = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid"]
NO_ESCAPE = ["--die-with-parent", "--cap-drop", "ALL"]


@cache
def has_bubblewrap() -> bool:
    """Being installed is not enough: containers and some distributions forbid the namespaces that it needs."""
    return bool(shutil.which("bwrap")) and process.run([*READ_ONLY_SYSTEM, "true"], Path("/"), timeout=10).ok


def binds(option: str, paths: Iterable[Path]) -> list[str]:
    """Mounts each path that exists onto itself. Later mounts cover earlier ones."""
    return [word for path in paths if path.exists() for word in (option, str(path.resolve()), str(path.resolve()))]


def write_confined(writable: Iterable[Path], protected: Iterable[Path]) -> list[str]:
    """The start of a command line under which only `writable`, less `protected`, can change."""
    return [*READ_ONLY_SYSTEM, *NO_ESCAPE, *binds("--bind", writable), *binds("--ro-bind", protected)]
