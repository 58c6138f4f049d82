"""The place where one trial happens: a workspace, a home and a temporary folder, and nothing else of the user's."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from toprope.base import process
from toprope.base.confinement import View, isolated
from toprope.base.errors import TopropeError
from toprope.base.paths import state_dir
from toprope.evals import docker
from toprope.evals.home import furnish, shared_paths
from toprope.evals.records import Rig
from toprope.evals.toolchains import toolchains
from toprope.harness.events import Event
from toprope.harness.job import Job, JobFailedError, Reply, Role
from toprope.harness.places import PLACES
from toprope.harness.running import run_job
from toprope.vcs.git import user_environment

EVALUATION_MARK, CELL_MARK = "TOPROPE_EVAL", "TOPROPE_TRIAL"

_USERS_FOLDERS = ("PWD", "OLDPWD", "SSH_AUTH_SOCK", "CARGO_HOME", "GOPATH", "GOCACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR")
_GIT_CONFIG = """\
[user]
name = Eval
email = eval@localhost
[init]
defaultBranch = main
[core]
excludesFile = "{ignore}"
"""

_ended: set[str] = set()


class Cell:
    def __init__(self, rig: Rig, top: Path) -> None:
        self.rig, self.top = rig, top
        self.workspace, self.home, self.scratch = top / "workspace", top / "home", top / "tmp"
        self.records = top / "records"
        """Written from outside, and read-only inside."""
        for folder in (self.workspace, self.home, self.scratch, self.records):
            folder.mkdir()
        (top / "gitconfig").write_text(_GIT_CONFIG.format(ignore=self.records / "gitignore"))
        self.logins = furnish(self.home, rig)
        self.env = _inherited() | {EVALUATION_MARK: rig.mark, CELL_MARK: top.name}

    def hide_from_git(self, folder: str) -> None:
        (self.records / "gitignore").write_text(f"/{folder}/\n")

    def run(self, command: list[str], timeout: float) -> process.Finished:
        wrapped, env = self.wrap(command, self.env)
        try:
            return process.run(wrapped, self.workspace, env=env, timeout=timeout)
        finally:
            self._remove_container()

    def run_agent(
        self, role: Role[Any], prompt: str, timeout: float, on_event: Callable[[Event], None] = lambda _: None
    ) -> Reply:
        def hear(event: Event) -> None:
            self.keep_logins()
            on_event(event)

        self.keep_logins()
        assert self.rig.agent, "a dry run starts no agent"
        job = Job(
            self.rig.agent, role, prompt, self.workspace, self.env, self.records, timeout, max_usd=self.rig.max_usd
        )
        try:
            return run_job(replace(job, confined=False, network=True, enclosure=self), hear)
        except JobFailedError as error:
            # Bubblewrap ends a command's descendants with it. Elsewhere, those that detached must be looked for.
            if error.kind == "timeout":
                process.end_marked({CELL_MARK: self.top.name})
            raise
        finally:
            self._remove_container()

    def wrap(self, command: list[str], env: dict[str, str]) -> tuple[list[str], dict[str, str]]:
        if self.rig.mark in _ended:
            raise TopropeError("The evaluation was stopped.")
        own = {"HOME": str(self.home), "TMPDIR": str(self.scratch), "GIT_CONFIG_GLOBAL": str(self.top / "gitconfig")}
        if self.rig.confinement == "docker":
            return docker.contained(self.rig, self.top.name, self._view([], []), self.workspace, command, env, own)
        if self.rig.confinement == "native":
            private = _private_folders(self.rig.hidden)
            tools = toolchains(self.rig.agent and self.rig.agent.command, private)
            command = [*isolated(self._view(tools, list(private)), self.workspace), *command]
        return command, env | own

    def keep_logins(self) -> None:
        for login in self.logins:
            login.reconcile()

    def _remove_container(self) -> None:
        if self.rig.confinement == "docker":
            docker.remove(self.top.name)

    def _view(self, readable: list[Path], hidden: list[Path]) -> View:
        # Each folder is mounted by itself, so that none can be swapped for a link that Toprope would then follow.
        shared = shared_paths(self.rig).values()
        skills = [path / "skills" for path in shared if (path / "skills").is_dir()]
        writable = [self.top, self.workspace, self.home, self.scratch, *shared]
        return View([*readable, self.records], writable, [*hidden, *(path.resolve() for path in skills)])


def end_evaluation(mark: str) -> None:
    """Ends its processes on this machine. Dask cannot interrupt a trial, so none may start another either."""
    _ended.add(mark)
    process.end_marked({EVALUATION_MARK: mark})


@contextmanager
def new_cell(rig: Rig) -> Iterator[Cell]:
    with tempfile.TemporaryDirectory(prefix="toprope-trial-", ignore_cleanup_errors=True) as top:
        cell = Cell(rig, Path(top).resolve())
        try:
            yield cell
        finally:
            cell.keep_logins()


@cache
def _private_folders(hidden: tuple[str, ...]) -> tuple[Path, ...]:
    folders = {path.resolve() for path in (Path.home(), state_dir(), *map(Path, hidden)) if path.is_dir()}
    return tuple(sorted(folders - {Path("/"), Path("/tmp")}))


@cache
def _inherited() -> dict[str, str]:
    """The user's environment, less what points at their own folders."""
    moved = {*(places.home_variable for places in PLACES.values()), *_USERS_FOLDERS}
    prefixes = ("XDG_", "TOPROPE_", "GIT_CONFIG_")
    env = {
        name: value for name, value in user_environment().items() if not (name in moved or name.startswith(prefixes))
    }
    return env | {"GIT_CONFIG_NOSYSTEM": "1"}
