"""Removes a sandbox, having saved what it holds, and brings one back."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toprope.base import process
from toprope.base.errors import TopropeError
from toprope.base.locks import Lock
from toprope.base.names import first_free
from toprope.engine.progress import Progress
from toprope.engine.runs import UNFINISHED, select_runs
from toprope.project.loading import Project
from toprope.sandboxes import tmux
from toprope.sandboxes.creating import ensure_sandbox
from toprope.sandboxes.preparing import run_commands
from toprope.sandboxes.sandbox import FOLDER_VARIABLE, Sandbox
from toprope.sandboxes.saving import Saved, bring_back_commits, bring_back_files, save
from toprope.vcs.git import Git
from toprope.vcs.repository import Repository
from toprope.vcs.worktrees import list_worktrees, remove_worktree


def require_removable(sandbox: Sandbox, *, force: bool) -> None:
    here = f"state in {UNFINISHED} and (checkout = ?1 or id in (select run from ledgers where workspace = ?1))"
    for run in select_runs(here, sandbox.path, limit=1):
        raise TopropeError(
            f"Run {run.id} ({run.title}) is {run.state} in this sandbox.",
            f"`toprope status {run.id}` shows it. `toprope cancel {run.id}` ends it and keeps its files.",
        )
    if sandbox.borrowed or not sandbox.folder.exists():
        return
    if not (sandbox.folder / ".git").exists():
        raise TopropeError(f"{sandbox.path} is no longer a worktree.", "Move the folder elsewhere, then try again.")
    if not force:
        Repository.at(sandbox.folder).require_no_operation()
        if any(tree.locked for tree in list_worktrees(Git(sandbox.folder)) if tree.path == sandbox.folder):
            raise TopropeError(f"{sandbox.path} is locked by `git worktree lock`.", "--force saves and removes it.")


def remove(sandbox: Sandbox, project: Project, progress: Progress, *, teardown: bool, force: bool) -> Saved | None:
    """The session closes first, so that no editor or agent in it writes after the save. The branch always stays."""
    with _one_removal(sandbox):
        tmux.close_session(sandbox)
        saved = None if sandbox.borrowed else save(sandbox, project)
        if saved and teardown and sandbox.folder.exists():
            _tear_down(sandbox, project, progress, force)
        process.end_marked({FOLDER_VARIABLE: sandbox.path})
        if saved:
            require_removable(sandbox, force=True)  # A run may have started during the teardown.
            remove_worktree(_repository_of(sandbox), sandbox.folder)
        sandbox.forget()
    return saved


def restore(repository: Repository, saved: Saved) -> Sandbox:
    """On its own branch or, if that has moved on or is in use, on a new one. What was saved stays saved."""
    bring_back_commits(saved, repository.git)
    branch, tips = saved.branch or saved.name, repository.branches()
    in_use = any(tree.branch == branch for tree in list_worktrees(repository.git))
    if in_use or tips.get(branch, saved.head) != saved.head:
        branch = first_free(f"{branch}-restored", tips)
    sandbox = ensure_sandbox(repository, branch, saved.head, borrow=False)
    bring_back_files(saved, Repository.at(sandbox.folder))
    return sandbox


def _tear_down(sandbox: Sandbox, project: Project, progress: Progress, force: bool) -> None:
    try:
        run_commands(sandbox, project, "teardown", progress)
    except TopropeError as error:
        if not force:
            raise TopropeError(error.message, "The sandbox is kept. --force saves and removes it anyway.") from None
        progress.say(error.message)


def _repository_of(sandbox: Sandbox) -> Repository:
    return Repository.at(sandbox.folder if sandbox.folder.exists() else Path(sandbox.repository))


@contextmanager
def _one_removal(sandbox: Sandbox) -> Iterator[None]:
    """The command may have been typed in the very session that it closes, so a hang-up must not stop it."""
    lock = Lock(f"remove-{sandbox.name}")
    if not lock.acquire():
        raise TopropeError(f"Another command is removing {sandbox.name} (process {lock.holder()}).")
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)
        lock.release()
