"""Each sandbox's tmux session. A session is the sandbox's only if both its name and its folder are."""

import os
import shutil
import subprocess
from contextlib import suppress

from toprope.base.errors import TopropeError
from toprope.base.locks import slot
from toprope.base.names import first_free
from toprope.sandboxes.sandbox import Sandbox, outside_sandboxes
from toprope.vcs.git import user_environment

Sessions = dict[str, str]
"""The folder that each session started in, by its name."""


def installed() -> bool:
    return shutil.which("tmux") is not None


def sessions() -> Sessions:
    listed = _tmux("list-sessions", "-F", "#{session_name}:#{session_path}").stdout if installed() else ""
    return dict(line.partition(":")[::2] for line in listed.splitlines())


def session_of(sandbox: Sandbox, running: Sessions) -> str | None:
    names = (name for name, folder in running.items() if folder == sandbox.path)
    return next((name for name in names if sandbox.name in (name, name.rpartition("-")[0])), None)


def open_session(sandbox: Sandbox) -> str | None:
    """Its name, or None without tmux."""
    if not installed():
        return None
    with slot("tmux", 1):
        running = sessions()
        if name := session_of(sandbox, running):
            return name
        name = first_free(sandbox.name, running)
        variables = [word for pair in sandbox.variables.items() for word in ("-e", _literal("=".join(pair)))]
        done = _tmux("new-session", "-d", "-s", name, "-c", _literal(sandbox.path.replace("#", "##")), *variables)
    if done.returncode:
        raise TopropeError(f"tmux could not start a session in {sandbox.path}: {done.stderr.strip()}")
    return name


def offer_session(sandbox: Sandbox) -> None:
    """For a run, which needs none. What is wrong with tmux is said when the user attaches."""
    with suppress(TopropeError):
        open_session(sandbox)


def close_session(sandbox: Sandbox) -> None:
    if name := session_of(sandbox, sessions()):
        _tmux("kill-session", "-t", f"={name}")


def attach(sandbox: Sandbox) -> None:
    """Returns once the user detaches or, from inside tmux, at once."""
    if not (name := open_session(sandbox)):
        raise TopropeError("tmux is not installed.", f"The sandbox's files are in {sandbox.path}.")
    verb = "switch-client" if os.environ.get("TMUX") else "attach-session"
    done = subprocess.run(["tmux", verb, "-t", f"={name}"], stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise TopropeError(f"tmux could not attach to {name}: {done.stderr.strip()}")


def _literal(argument: str) -> str:
    """tmux takes a semicolon at the end of an argument for the end of the command."""
    return f"{argument[:-1]}\\;" if argument.endswith(";") else argument


def _tmux(*arguments: str) -> "subprocess.CompletedProcess[str]":
    # This call may start the server, which serves every session and so must belong to no sandbox and no run.
    env = {name: value for name, value in outside_sandboxes(user_environment()).items() if name != "TOPROPE_RUN"}
    return subprocess.run(
        ["tmux", "-u", *arguments], cwd="/", env=env, input="", capture_output=True, errors="surrogateescape"
    )
