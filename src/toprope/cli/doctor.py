"""`doctor`."""

import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

import click
from msgspec import Struct

from toprope.base import process, storage
from toprope.base.database import database
from toprope.base.errors import TopropeError
from toprope.base.paths import DATABASE, state_dir
from toprope.cli.output import hanging, json_option, print_json, styled
from toprope.engine.launch import Launch
from toprope.flows.changes.checks import missing_programs
from toprope.harness.job import Agent
from toprope.harness.registry import BUILT_IN, harness_for, require_installed
from toprope.project.consent import Consents
from toprope.project.drift import drift
from toprope.project.loading import Project, load_project
from toprope.project.topology import workspace_at
from toprope.vcs.git import user_environment

OLDEST_GIT = (2, 38)
_MARKS = {"ok": ("✓", "green"), "note": ("!", "yellow"), "problem": ("✗", "red")}


class Diagnosis(Struct):
    subject: str
    status: Literal["ok", "note", "problem"]
    text: str


@click.command(epilog="Example: toprope doctor")
@json_option
def doctor(as_json: bool) -> int:
    """Check git, the agent CLIs, their sandboxes and this project's config."""
    examinations = {"git": _git, "state": _state, "agents": _agents, "project": _project}
    found = [diagnosis for subject, examine in examinations.items() for diagnosis in _guarded(subject, examine)]
    healthy = all(diagnosis.status != "problem" for diagnosis in found)
    if as_json:
        print_json({"ok": healthy, "findings": found})
    for diagnosis in [] if as_json else found:
        mark, colour = _MARKS[diagnosis.status]
        click.echo(f"{styled(mark, fg=colour)} {diagnosis.subject:<9} {styled(hanging(diagnosis.text, 12))}")
    return 0 if healthy else 1


def _guarded(subject: str, examine: Callable[[], Iterator[Diagnosis]]) -> Iterator[Diagnosis]:
    try:
        yield from examine()
    except (TopropeError, *storage.FAILURES) as error:
        failure = error if isinstance(error, TopropeError) else storage.explained(error)
        yield Diagnosis(subject, "problem", " ".join(str(failure).splitlines()))


def _version(program: str) -> str:
    found = re.search(r"\d+\.\d+[\d.]*", process.run([program, "--version"], Path("/"), timeout=20).stdout)
    return found[0] if found else "0.0"


def _git() -> Iterator[Diagnosis]:
    version = _version("git")
    recent = tuple(map(int, version.split(".")[:2])) >= OLDEST_GIT
    yield Diagnosis(
        "git", "ok" if recent else "problem", version if recent else f"{version}, and 2.38 or later is needed"
    )


def _state() -> Iterator[Diagnosis]:
    (state_dir() / DATABASE).touch(mode=0o600)
    if (verdict := database().rows("pragma quick_check")[0][0]) == "ok":
        yield Diagnosis("state", "ok", str(state_dir()))
    else:
        raise storage.damaged(verdict)


def _agents() -> Iterator[Diagnosis]:
    for name in filter(shutil.which, BUILT_IN):
        missing = harness_for(Agent(name)).missing_for_confinement()
        confinement = f"confining its builder needs {missing}" if missing else "its builder is confined"
        yield Diagnosis(name, "note" if missing else "ok", f"{_version(name)}; {confinement}")


def _project() -> Iterator[Diagnosis]:
    workspace = workspace_at(Path.cwd())
    project = load_project(Path.cwd(), workspace.root)
    yield Diagnosis("config", "ok", project.file or "none in this project, so the defaults apply")
    if unused := project.config.unused_keys():
        yield Diagnosis("config", "note", f"not used: {', '.join(unused)}")
    yield from (Diagnosis("config", "note", line) for line in drift(project, workspace.root))
    yield from (Diagnosis("pack", "ok", f"{pack.name}, in {pack.file}") for pack in project.packs)
    yield from _checks(project)
    if untrusted := Consents(workspace.identity, "command").missing(project.commands):
        yield Diagnosis("trust", "note", f"a run will ask about: {'; '.join(untrusted)}")
    launch = Launch({}, str(Path.cwd()), project, writes=False)
    for role in dict.fromkeys(("builder", *project.config.roles)):
        require_installed(agent := launch.agent_for(role))
        if agent.command and _missing([agent.command], project):
            yield Diagnosis(role, "problem", f"{agent.command}: command not found")
        else:
            yield Diagnosis(role, "ok", ":".join(filter(None, [agent.harness, agent.model])))


def _checks(project: Project) -> Iterator[Diagnosis]:
    missing = _missing([check.run for check in project.checks], project)
    for check in project.checks:
        if check.run in missing:
            yield Diagnosis("check", "note" if check.paths else "problem", f"{check.run}: command not found")
        else:
            yield Diagnosis("check", "ok", check.run)
    if project.config.checks is None and not project.checks:
        yield Diagnosis("check", "note", "none detected; set `checks` in .toprope/config.yaml")


def _missing(commands: list[str], project: Project) -> dict[str, str]:
    return missing_programs(commands, Path(project.root), user_environment())
