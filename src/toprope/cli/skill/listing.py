"""`skill list`."""

from pathlib import Path
from typing import Any

import click

from toprope.cli.output import echo, json_option, print_json, wrapped
from toprope.cli.skill import options
from toprope.skills.install.agents import AGENTS
from toprope.skills.install.inventory import Installed, installed
from toprope.skills.install.loading import Load, Loader
from toprope.skills.install.scope import Scope


@click.command("list", cls=options.GreedyCommand, epilog="Example: toprope skill list -g")
@options.global_option
@options.project_option
@options.agent_option
@json_option
def list_skills(user: bool, project: bool, agents: tuple[str, ...], as_json: bool) -> None:
    """List skills, and which copy each harness loads when a name is in both scopes."""
    loader, scopes = Loader(Path.cwd()), options.scopes(user, project)
    found = [(scope, skill) for scope in scopes for skill in installed(scope) if _is_for(scope, skill, agents)]
    if as_json:
        print_json([_row(scope, skill, loader.contested(skill.name)) for scope, skill in found])
    elif found:
        echo(wrapped("\n".join(_described(skill, loader.contested(skill.name)) for _, skill in found)))
    else:
        echo(f"There are no {scopes[0].name} skills." + ("" if user else " For the user's own, add -g."))
    if not any(skill.entry for _, skill in found) and (elsewhere := options.lock_elsewhere(scopes[0])):
        echo(f"note: {elsewhere}", err=True)


def _is_for(scope: Scope, skill: Installed, agents: tuple[str, ...]) -> bool:
    wanted = scope.chosen(agents)
    return not agents or any(id in skill.agents or scope.folder(id) == skill.path.parent.resolve() for id in wanted)


def _row(scope: Scope, skill: Installed, loads: dict[str, Load]) -> dict[str, Any]:
    return {
        "name": skill.name,
        "path": str(skill.path),
        "scope": scope.name,
        "agents": [AGENTS[agent].title for agent in skill.agents],
        **{key: skill.entry.get(key) for key in ("source", "sourceUrl", "sourceType", "ref", "commit")},
        "loads": {name: load._asdict() | {"paths": list(map(str, load.paths))} for name, load in loads.items()},
    }


def _described(skill: Installed, loads: dict[str, Load]) -> str:
    entry, agents = skill.entry, ", ".join(AGENTS[agent].title for agent in skill.agents)
    pin = f" at {entry['commit'][:12]}" if entry.get("commit") else ""
    origin = f"from {entry['source']}{pin}" if entry else "not in the lock"
    lines = [f"{skill.name}  {options.shown(skill.path)}", f"    {origin}; for {agents}"]
    for harness, load in loads.items():
        copy = f"loads the {load.scope} copy, {options.shown(load.paths[0])}" if load.scope != "both" else "sees both"
        lines.append(f"    {harness} {copy}{f' ({load.note})' if load.note else ''}")
    return "\n".join(lines)
