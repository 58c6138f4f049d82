"""Keeps a command's writes, or all that it sees, inside given folders: with bubblewrap, or on macOS with Seatbelt."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from toprope.base import process

READ_ONLY_SYSTEM = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid"]
NO_ESCAPE = ["--die-with-parent", "--cap-drop", "ALL"]
SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix", "/snap")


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


class View(NamedTuple):
    """All that an isolated command has of the file system. Of nested paths, the deepest decides."""

    readable: Sequence[Path]
    """Beyond the system's own folders."""
    writable: Sequence[Path]
    hidden: Sequence[Path]

    def layers(self) -> list[tuple[Path, str]]:
        named = [(path, access) for access in ("hidden", "readable", "writable") for path in getattr(self, access)]
        return sorted(named, key=lambda layer: len(layer[0].parts))


def missing_for_isolation() -> str | None:
    """What to do about it, if this machine cannot isolate a command."""
    if sys.platform == "darwin":
        return None if shutil.which("sandbox-exec") else "Put /usr/bin, which holds sandbox-exec, on PATH"
    if not shutil.which("bwrap"):
        return "Install bubblewrap (`apt install bubblewrap`, `dnf install bubblewrap`)"
    return None if has_bubblewrap() else "Let bubblewrap make user namespaces (`bwrap --ro-bind / / true` says why not)"


def isolated(view: View, directory: Path) -> list[str]:
    """The start of a command line that has only this view. The network stays open."""
    return ["sandbox-exec", "-p", seatbelt_profile(view)] if sys.platform == "darwin" else _bubblewrap(view, directory)


def _bubblewrap(view: View, directory: Path) -> list[str]:
    command = ["bwrap", "--unshare-all", "--share-net", *NO_ESCAPE, *_system_mounts()]
    for path, access in view.layers():
        if access == "hidden":
            command += ["--tmpfs", str(path)]
        else:
            command += ["--ro-bind-try" if access == "readable" else "--bind-try", str(path), str(path)]
    sealed = [Path("/"), *(path for path in view.hidden if path not in (*view.readable, *view.writable))]
    return [*command, *(word for path in sealed for word in ("--remount-ro", str(path))), "--chdir", str(directory)]


@cache
def _system_mounts() -> list[str]:
    mounts = ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    for folder in filter(os.path.exists, SYSTEM_FOLDERS):
        mounts += (
            ["--symlink", os.readlink(folder), folder] if os.path.islink(folder) else ["--ro-bind", folder, folder]
        )
    # With systemd or WSL this file is a link to somewhere that is otherwise left out.
    return mounts + binds("--ro-bind", [Path("/etc/resolv.conf")])


def seatbelt_profile(view: View) -> str:
    """In Seatbelt the last rule that matches wins."""
    rules = {
        "hidden": "(deny file-read-data file-write* {0})",
        "readable": "(allow file-read-data {0}) (deny file-write* {0})",
        "writable": "(allow file-read-data file-write* {0})",
    }
    opening = '(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))'
    quoted = ((json.dumps(str(path), ensure_ascii=False), access) for path, access in view.layers())
    return "\n".join([opening, *(rules[access].format(f"(subpath {path})") for path, access in quoted)])
