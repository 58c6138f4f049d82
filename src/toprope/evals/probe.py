"""Makes sure that trials can run here, and names the agent closely enough to tell when old results still hold."""

import os

from toprope.base.confinement import missing_for_isolation
from toprope.base.errors import UsageError
from toprope.base.shell import first_program
from toprope.base.text import digest, last_lines
from toprope.evals import docker
from toprope.evals.cell import new_cell
from toprope.evals.home import home_files
from toprope.evals.records import Rig
from toprope.evals.toolchains import scripts_in
from toprope.harness.registry import harness_for, require_installed


def require_confinement(rig: Rig) -> None:
    if rig.confinement == "docker":
        docker.require_image(rig.image)
    elif rig.confinement == "native" and (remedy := missing_for_isolation()):
        hint = f"{remedy}, or use `--sandbox docker`. `--sandbox none` runs the cases with all of your access."
        raise UsageError("This machine cannot confine a trial.", hint)


def identify_agent(rig: Rig) -> str:
    """A hash of its version, and of the settings that choose its model when no flag does."""
    require_confinement(rig)
    settings = [content for file, _, content in home_files(rig) if not file.is_login]
    variables = sorted(item for item in os.environ.items() if item[0].endswith(("_MODEL", "_BASE_URL")))
    return digest(_version(rig), settings, variables)


def _version(rig: Rig) -> object:
    assert rig.agent, "a dry run starts no agent"
    if rig.agent.command:
        program = first_program(rig.agent.command) or "sh"
        # A relative path names something in the workspace, which does not exist yet.
        script = 'found=$(command -v "$1") && { cksum < "$found" || true; }'
        command = ["sh", "-c", script, "sh", "sh" if "/" in program[1:] and program[0] != "/" else program]
    else:
        if rig.confinement != "docker":
            require_installed(rig.agent)
        program = harness_for(rig.agent).program
        command = [program, "--version"]
    with new_cell(rig) as cell:
        done = cell.run(command, 60)
    if not done.ok:
        where = {"docker": f"in the image `{rig.image}`", "native": "in a confined trial", "none": "here"}
        message = "\n".join([f"`{program}` cannot be run {where[rig.confinement]}.", *last_lines(done.stderr, 5)])
        raise UsageError(message, "Install it, or pick another harness with --harness.")
    return done.stdout, [script.read_bytes() for script in scripts_in(rig.agent.command)]
