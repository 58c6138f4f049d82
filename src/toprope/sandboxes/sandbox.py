"""Which sandboxes there are. Git knows the worktrees; the database adds each one's name and ports."""

import os
import re
import unicodedata
from itertools import chain
from pathlib import Path

from msgspec import Struct

from toprope.base.database import database
from toprope.base.errors import TopropeError, UsageError
from toprope.base.names import first_free
from toprope.sandboxes.clones import clones_folder, known_repositories
from toprope.vcs.git import Git, GitError
from toprope.vcs.worktrees import Worktree, list_worktrees

PORTS_EACH = 10
PORT_BLOCKS = range(20000, 32760, PORTS_EACH)
"""Below the ports that kernels hand out by themselves."""

FOLDER_VARIABLE = "TOPROPE_SANDBOX_PATH"
"""Inherited by all that starts in a sandbox, which is how its processes are told from others."""


def sandboxes_folder() -> Path:
    return (Path.home() / ".local/share/skipper/worktree").resolve()


class Sandbox(Struct):
    path: str
    repository: str
    name: str
    port: int
    ready: bool
    branch: str | None = None

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def borrowed(self) -> bool:
        """A checkout of the user's own that has the branch. It gains a session and ports, and is never deleted."""
        return not self.folder.is_relative_to(sandboxes_folder())

    @property
    def state(self) -> str:
        return "missing" if not os.path.isdir(self.path) else "ready" if self.ready else "not set up"

    @property
    def variables(self) -> dict[str, str]:
        return {"TOPROPE_SANDBOX": self.name, "TOPROPE_PORT": str(self.port), FOLDER_VARIABLE: self.path}

    @property
    def flags(self) -> str:
        """How a command names it."""
        import shlex

        repository = self.repository.removeprefix(f"{clones_folder()}/")
        return shlex.join(
            ["--repository", self.repository if "/" in repository else repository, "--branch", self.branch or self.name]
        )

    def mark_ready(self, ready: bool = True) -> None:
        self.ready = ready
        database().write("update sandboxes set ready = ? where path = ?", ready, self.path)

    def forget(self) -> None:
        database().write("delete from sandboxes where path = ?", self.path)


def outside_sandboxes(env: dict[str, str]) -> dict[str, str]:
    """For a process that must outlive the sandbox in which its command was typed."""
    return {name: value for name, value in env.items() if not name.startswith(("TOPROPE_SANDBOX", "TOPROPE_PORT"))}


def leased(folder: Path) -> Sandbox | None:
    row = database().row("select * from sandboxes where path = ?", str(folder))
    return Sandbox(**{**row, "ready": bool(row["ready"])}) if row else None


def lease(repository: Path, folder: Path, branch: str | None, *, ready: bool) -> Sandbox:
    """Gives a folder a name and ports that no other has, unless it has them already."""
    with database().transaction():
        if not (sandbox := leased(folder)):
            held = database().rows("select name, port from sandboxes")
            stem = slug(f"{repository.name} {branch or folder.name}")
            name = first_free(stem, {row["name"] for row in held})
            values = (str(folder), str(repository), name, _free_block({row["port"] for row in held}), ready)
            database().write("insert into sandboxes values (?, ?, ?, ?, ?)", *values)
            sandbox = Sandbox(*values)
    sandbox.branch = branch
    return sandbox


def sandboxes_of(repository: Path) -> list[Sandbox]:
    """Skipper's worktrees are among them, and are given their names and ports on first sight."""
    found, ours = [], sandboxes_folder()
    worktrees = {worktree.path: worktree for worktree in _worktrees(repository)}
    for row in database().rows("select path from sandboxes where repository = ?", str(repository)):
        worktrees.setdefault(Path(row[0]), Worktree(Path(row[0]), None, None))
    for folder, worktree in worktrees.items():
        if sandbox := leased(folder):
            sandbox.branch = worktree.branch
            found.append(sandbox)
        elif folder.is_relative_to(ours) and folder.exists():  # One may have been removed since git listed it.
            found.append(lease(repository, folder, worktree.branch, ready=True))
    return found


def all_sandboxes() -> list[Sandbox]:
    """The ports of one whose repository and folder are both gone are given back here."""
    repositories = {Path(row[0]) for row in database().rows("select distinct repository from sandboxes")}
    repositories |= {folder for folder in known_repositories() if (folder / ".git/worktrees").exists()}
    found = []
    for sandbox in chain.from_iterable(map(sandboxes_of, sorted(repositories))):
        if sandbox.folder.exists() or Path(sandbox.repository).exists():
            found.append(sandbox)
        else:
            sandbox.forget()
    return found


def pick_out(sandboxes: list[Sandbox], wanted: str) -> Sandbox:
    """By its branch or else its name."""
    matches = [one for one in sandboxes if one.branch == wanted] or [one for one in sandboxes if one.name == wanted]
    if not matches:
        there = ", ".join(one.branch or one.name for one in sandboxes[:20]) or "none"
        raise UsageError(f"There is no sandbox for `{wanted}`. This repository has: {there}.", "See `toprope s list`.")
    return matches[0]


def slug(text: str) -> str:
    """Fit to name a tmux session, a container or a host."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:56].rstrip("-") or "sandbox"


def _worktrees(repository: Path) -> list[Worktree]:
    try:
        return list_worktrees(Git(repository))
    except GitError:
        return []  # One repository that was moved or deleted must not hide the others' sandboxes.


def _free_block(held: set[int]) -> int:
    for first in PORT_BLOCKS:
        if first not in held and all(map(_is_unused, range(first, first + PORTS_EACH))):
            return first
    raise TopropeError("Every block of ports is taken.", "Remove a sandbox with `toprope sandbox remove`.")


def _is_unused(port: int) -> bool:
    import errno
    import socket

    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError as error:
            return error.errno != errno.EADDRINUSE
    return True
