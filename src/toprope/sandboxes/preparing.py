"""What makes a worktree ready to work in, and what undoes that: `sandbox.copy`, `setup` and `teardown`."""

import os
import shutil
import sys
from itertools import filterfalse
from pathlib import Path
from typing import Literal

from toprope.base import process
from toprope.base.errors import TopropeError
from toprope.base.globs import alternatives
from toprope.base.locks import slot
from toprope.base.shell import failing_early
from toprope.base.text import digest, last_lines, one_line, uncoloured
from toprope.engine.progress import Progress
from toprope.project.loading import Project, load_project
from toprope.sandboxes.sandbox import Sandbox, leased
from toprope.vcs.git import user_environment

Stage = Literal["setup", "teardown"]

COMMAND_MINUTES = 30
# Both share blocks with the original where the file system can, and copy where it cannot.
_COPY = ["cp", "-cRp"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]


def project_of(sandbox: Sandbox) -> Project:
    return load_project(sandbox.folder, sandbox.folder)


def needing_trust(project: Project, stage: Stage) -> list[str]:
    return [command for command in project.commands if command.startswith(f"sandbox {stage}: ")]


def prepare(sandbox: Sandbox, project: Project, progress: Progress) -> None:
    """Once. The caller has seen to trust."""
    with slot(f"prepare-{digest(sandbox.path)}", 1, process.pause):
        if not (leased(sandbox.folder) or sandbox).ready:
            copy_files(sandbox, project)
            run_commands(sandbox, project, "setup", progress)
        sandbox.mark_ready()


def copy_files(sandbox: Sandbox, project: Project) -> None:
    if any(pattern.startswith("!") for pattern in project.config.sandbox.copy):
        raise TopropeError(f"`sandbox.copy` in {project.file} takes no `!`. Name only what is to be copied.")
    if outside := next(filter(_leads_out, _copy_patterns(sandbox, project)), None):
        raise TopropeError(f"`sandbox.copy` in {project.file} takes paths inside the repository, not `{outside}`.")
    for path in matching(Path(sandbox.repository), sandbox, project):
        _copy_missing(Path(sandbox.repository, path), sandbox.folder / path, sandbox.folder)


def matching(root: Path, sandbox: Sandbox, project: Project) -> list[Path]:
    """What `sandbox.copy` names in a checkout, from its root."""
    patterns = filterfalse(_leads_out, _copy_patterns(sandbox, project))
    found = (path.relative_to(root) for pattern in patterns for path in root.glob(pattern))
    return [path for path in found if ".git" not in path.parts]


def _copy_patterns(sandbox: Sandbox, project: Project) -> list[str]:
    """`/.env` is the project's own, as in a .gitignore. `/etc/hosts` is left as it is, to be refused."""
    folder, given = _config_folder(sandbox, project), project.config.sandbox.copy
    spelled = ([one] if one[:1] == "/" and os.path.exists(one) else alternatives(one) for one in given)
    return [os.path.normpath(folder / pattern) for patterns in spelled for pattern in patterns]


def _leads_out(pattern: str) -> bool:
    return pattern in (".", "..") or pattern.startswith(("/", "../"))


def run_commands(sandbox: Sandbox, project: Project, stage: Stage, progress: Progress) -> None:
    folder, env = sandbox.folder / _config_folder(sandbox, project), user_environment() | sandbox.variables
    for command in getattr(project.config.sandbox, stage):
        with progress.activity(one_line(command, 40)) as activity:
            done = process.run(failing_early(command), folder, env=env, timeout=60 * COMMAND_MINUTES, merge_output=True)
            activity.result, activity.ok = "timed out" if done.timed_out else f"exit {done.exit_code}", done.ok
        if not done.ok:
            output = last_lines(uncoloured(done.stdout), 15)
            raise TopropeError("\n".join([f"The sandbox's {stage} failed ({activity.result}): {command}", *output]))


def copy_whole(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if not (source.is_dir() or source.is_symlink()) and source.stat().st_size < 1 << 20 and source.is_file():
        shutil.copy2(source, target)  # Quicker than starting a program.
    elif not (done := process.run([*_COPY, str(source), str(target)], source.parent)).ok:
        raise TopropeError(f"Could not copy {source}: {done.stderr.strip()[-400:]}")


def _copy_missing(source: Path, target: Path, sandbox: Path) -> None:
    """Never over what the branch tracks, and never through a link that leads out of the sandbox."""
    if not target.parent.resolve().is_relative_to(sandbox):
        return
    if not os.path.lexists(target):
        copy_whole(source, target)
    elif source.is_dir() and target.is_dir() and not source.is_symlink():
        for child in source.iterdir():
            _copy_missing(child, target / child.name, sandbox)


def _config_folder(sandbox: Sandbox, project: Project) -> Path:
    """Where the config's paths start, within the repository."""
    root = Path(project.root)
    return root.relative_to(sandbox.folder) if root.is_relative_to(sandbox.folder) else Path()
