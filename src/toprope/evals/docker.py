"""Runs a trial's commands in containers."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from toprope.base import process
from toprope.base.confinement import View
from toprope.base.errors import UsageError
from toprope.base.text import one_line
from toprope.evals.records import Rig

DOCKERFILE = Path(__file__).with_name("Dockerfile")


def require_image(image: str) -> None:
    if not shutil.which("docker"):
        raise UsageError("`docker` is not on PATH.", "Install Docker, or use `--sandbox native`.")
    done = process.run(["docker", "image", "inspect", "--", image], Path("/"), timeout=60)
    if not done.ok:
        build = f"docker build -t {shlex.quote(image)} - < {shlex.quote(str(DOCKERFILE))}"
        raise UsageError(f"Docker has no image `{image}`: {one_line(done.stderr, 200)}", f"Build it with: {build}")


def contained(
    rig: Rig, name: str, view: View, directory: Path, command: list[str], env: dict[str, str], own: dict[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Paths are the same inside and out. Variables go by name, since a command line is no place for a key."""
    added = [variable for variable, value in env.items() if os.environ.get(variable) != value]
    variables = [*dict.fromkeys([*rig.variables, *added]), *(f"{variable}={value}" for variable, value in own.items())]
    return [
        *("docker", "run", "--rm", "-i", "--init", "--name", name, "--cap-drop", "ALL"),
        *("--user", f"{os.getuid()}:{os.getgid()}", "-w", str(directory)),
        *(word for path, access in view.layers() for word in _mount(path, access)),
        *(word for variable in variables if variable not in own for word in ("-e", variable)),
        *([] if rig.network else ["--network", "none"]),
        *(rig.image, *command),
    ], dict(os.environ) | env


def _mount(path: Path, access: str) -> tuple[str, str]:
    if access == "hidden":
        return "--tmpfs", str(path)
    return "-v", f"{path}:{path}{':ro' if access == 'readable' else ''}"


def remove(name: str) -> None:
    """A container outlives a killed client. This must work after Ctrl-C too, which `process.run` would obey."""
    subprocess.run(["docker", "rm", "--force", name], capture_output=True, check=False)
