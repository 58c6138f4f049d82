"""Tells the user that a detached run has stopped for them."""

import shutil
from pathlib import Path

from toprope.base import process
from toprope.base.shell import with_parameters
from toprope.base.text import one_line, printable
from toprope.engine.runs import Run
from toprope.project.consent import Consents
from toprope.project.loading import Project
from toprope.project.topology import workspace_at
from toprope.vcs.git import user_environment

SECONDS = 60

_DESKTOPS = {
    "notify-send": "notify-send -- Toprope {message}",
    "osascript": "osascript -e 'on run words_' -e 'display notification (item 1 of words_) with title \"Toprope\"'"
    " -e end {message}",
}


def notify(run: Run, project: Project) -> None:
    if run.state not in ("waiting", "blocked", "failed") or not (command := _command(run, project)):
        return
    message = printable(f"Run {run.id} ({run.title}) is {run.state}: {one_line(run.summary.reason or '', 160)}")
    values = {"message": message, "run": run.id, "state": run.state}
    variables = {name: f"TOPROPE_NOTIFY_{name.upper()}" for name in values}
    line = with_parameters(command, {name: f'"${variable}"' for name, variable in variables.items()})
    env = user_environment() | {variables[name]: value for name, value in values.items()}
    done = process.run(line, Path(run.checkout), env=env, stdin=message, timeout=SECONDS, merge_output=True)
    if not done.ok:
        (run.folder / "notify.log").write_text(f"{command}\nexit {done.exit_code}\n{done.stdout}", encoding="utf-8")


def _command(run: Run, project: Project) -> str | None:
    """The configured one, unless it is the repository's and not yet trusted. Otherwise the desktop's own."""
    command = project.config.notify
    if (entry := f"notify: {command}") in project.commands:
        identity = workspace_at(Path(run.checkout), anywhere=True).identity
        command = None if Consents(identity, "command").missing([entry]) else command
    if command is not None:
        return command
    return next((line for program, line in _DESKTOPS.items() if shutil.which(program)), None)
