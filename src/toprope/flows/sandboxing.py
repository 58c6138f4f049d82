"""Runs in sandboxes."""

import shutil
from contextlib import suppress
from pathlib import Path

from toprope.base.errors import TopropeError, UsageError
from toprope.base.locks import slot
from toprope.base.text import digest
from toprope.engine.context import Context
from toprope.engine.driver import Driver, Request, launch_for
from toprope.engine.launch import Overrides
from toprope.flows.changes.branching import base_to_cut, branch_names, free_name
from toprope.flows.trust import require_trust
from toprope.project.config import GitSettings
from toprope.project.topology import settings_for
from toprope.sandboxes import tasks, tmux
from toprope.sandboxes.creating import ensure_sandbox
from toprope.sandboxes.preparing import needing_trust, prepare
from toprope.sandboxes.sandbox import Sandbox, leased, outside_sandboxes
from toprope.vcs.git import GitError
from toprope.vcs.repository import Repository
from toprope.vcs.workspace import Workspace


def create_in_sandbox(request: Request, directory: Path, overrides: Overrides, branch: str, task: int | None) -> Driver:
    """Without a branch, one is named after the run."""
    repository = Repository.at(directory)
    # A run that cannot start gets no sandbox.
    project = launch_for(request, directory, Workspace.at(directory), overrides).project
    sandbox = _sandbox_for(request, repository, branch, settings_for(repository, project.config, Path(project.root)))
    if request.arguments.get("branch") == "new" and not sandbox.ready:
        request.arguments["branch"] = "infer"  # It has its new branch.
    for file in request.needs:
        _bring(file.resolve(), repository.root, sandbox)
    tmux.offer_session(sandbox)
    inner = sandbox.folder / directory.resolve().relative_to(repository.root)
    driver = Driver.create(request, inner if inner.is_dir() else sandbox.folder, overrides)
    if task:
        _assign(task, driver)
    driver.run.summary.branch = sandbox.branch
    driver.run.save("running", driver.run.summary)
    return driver


def what_it_lacks(driver: Driver, directory: Path) -> str:
    """A sandbox starts from the base, which can surprise someone who stands on a topic branch."""
    head, branch = (repository := Repository.at(directory)).position()
    if not (head and branch) or repository.contains(f"refs/heads/{driver.run.summary.branch}", head):
        return ""
    return f" It lacks commits of {branch}. To start a new one from there, give branch:current."


def settle_in(context: Context) -> None:
    """Gives a context its sandbox's name and ports, and sets the sandbox up if that is still to do."""
    context.env = outside_sandboxes(context.env)
    if not (sandbox := leased(context.workspace.root)):
        return
    context.env |= sandbox.variables
    if not sandbox.ready:
        scope, project = context.child("sandbox"), context.launch.project
        require_trust(scope, project.commands if needing_trust(project, "setup") else [])
        scope.step("setup", lambda: prepare(sandbox, project, context.progress), None)


def in_sandbox(context: Context, branch: str) -> Context:
    """A context that works in the branch's sandbox, which is made if need be and outlasts the run."""

    def make() -> str:
        sandbox = ensure_sandbox(Repository.at(context.workspace.root), branch, borrow=False)
        tmux.offer_session(sandbox)
        return sandbox.path

    folder = Path(context.step("sandbox-folder", make, str, branch))
    inside = context.child(f"in {branch}", Workspace.at(folder))
    settle_in(inside)
    return inside


def _sandbox_for(request: Request, repository: Repository, branch: str, settings: GitSettings) -> Sandbox:
    """Commands take turns here, so that two with one title get two branches, and their fetches do not collide."""
    with slot(f"branching-{digest(str(repository.common_dir))}", 1):
        taken = set(branch_names(repository))
        branch = branch or free_name(request.title, taken)
        from_base = branch not in taken and request.arguments.get("branch") != "current"
        start = _fresh_base(repository, branch, settings) if from_base else None
        return ensure_sandbox(repository, branch, start, borrow=False)


def _fresh_base(repository: Repository, branch: str, settings: GitSettings) -> str | None:
    """The remote's tip of the base, unless the user's is ahead of it or it cannot be fetched."""
    if not (base := base_to_cut(repository, branch, settings)):
        return None
    local = repository.resolve(f"refs/heads/{base}")
    if settings.repo in repository.remotes():
        with suppress(GitError):
            tip = repository.fetch(settings.repo, base)
            return local if local and not repository.contains(tip, local) else tip
    return local


def _bring(file: Path, checkout: Path, sandbox: Sandbox) -> None:
    """A sandbox that has been worked in keeps its own copy, which may be the later one."""
    if not file.is_relative_to(checkout):
        return
    copy = sandbox.folder / file.relative_to(checkout)
    if not copy.resolve().is_relative_to(sandbox.folder):
        raise UsageError(f"{copy} leads out of the sandbox.")
    if not (copy.exists() and sandbox.ready):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)


def _assign(task: int, driver: Driver) -> None:
    try:
        tasks.assign(task, driver.run)
    except TopropeError as error:
        driver.cancel(error.message)
        raise
