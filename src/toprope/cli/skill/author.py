"""`skill new`, `status`, `instructions`, `show` and `stamp`."""

import shlex
from pathlib import Path
from typing import Any

import click

from toprope.base.errors import UsageError
from toprope.base.paths import upwards
from toprope.base.text import plural
from toprope.cli.output import echo, json_option, print_json
from toprope.skills import stamp as stamping
from toprope.skills.cases import read_cases
from toprope.skills.guidance import OUTPUTS, guide
from toprope.skills.layout import CASES, MANIFEST, SPEC, find_root, names_in, nearest_root
from toprope.skills.rules import Problems
from toprope.skills.scaffold import scaffold
from toprope.skills.spec import Requirement, Spec, read_spec
from toprope.skills.status import status_of

path_argument = click.argument("path", type=click.Path(path_type=Path), default=".")


@click.command(epilog="Example: toprope skill new commit conventions")
@click.argument("name", nargs=-1, required=True)
@click.option("--path", type=click.Path(file_okay=False, path_type=Path), help="The skill's folder.")
@json_option
def new(name: tuple[str, ...], path: Path | None, as_json: bool) -> None:
    """Start a skill, with a spec.md to fill in."""
    root, title = scaffold(" ".join(name), path)
    if as_json:
        print_json({"root": str(root), "name": title, "created": [SPEC]})
    else:
        echo(f"Created {root / SPEC}\nNext: fill it in, then run `toprope skill status {shlex.quote(str(root))}`.")


@click.command(epilog="Example: toprope skill status skills/commit-conventions")
@path_argument
@json_option
def status(path: Path, as_json: bool) -> None:
    """Say how far a skill has come, and the next step."""
    state = _status_at(path)
    if as_json:
        print_json(state)
        return
    if state["root"]:
        echo(state["root"], bold=True)
        for name, file in ((SPEC, state["spec"]), (MANIFEST, state["skill"])):
            echo(f"  [{_mark(file)}] {name}")
        count = state["evals"]["caseCount"]
        echo(f"  [{'x' if count else ' '}] {CASES}/ ({plural(count, 'case') if count else 'optional'})")
    echo(f"Next: {state['next']}")


def _status_at(path: Path) -> dict[str, Any]:
    if root := nearest_root(path):
        return status_of(root)
    if not {"SPEC.md", "spec.yaml"}.isdisjoint(names_in(path)):
        return status_of(path)
    is_project = any((folder / ".skillet.yaml").exists() for folder in upwards(path.absolute()))
    return status_of(None if is_project else find_root(path))


def _mark(file: dict[str, Any]) -> str:
    return " " if not file["present"] else "!" if not file["valid"] else "~" if file.get("stale") else "x"


@click.command(epilog="Example: toprope skill instructions spec")
@click.argument("words", nargs=-1, metavar="spec|skill|evals [PATH]")
@json_option
def instructions(words: tuple[str, ...], as_json: bool) -> None:
    """Print how to write one of a skill's files, and a template."""
    paths = list(words)
    artifact = next((word for word in words if word in OUTPUTS), None)
    if not artifact or len(words) > 2:
        raise click.UsageError("Name one of spec, skill and evals, and at most one path.", click.get_current_context())
    paths.remove(artifact)
    found, state = guide(artifact), _status_at(Path(paths[0])) if paths else None
    if as_json:
        texts = {"template": found.template, "instructions": found.instructions}
        print_json({"artifact": artifact, "outputPath": found.output_path, **texts, "state": state})
    else:
        echo(f"{found.instructions}\nTemplate for {found.output_path}:\n\n{found.template.rstrip()}")


@click.command(epilog="Example: toprope skill show --json")
@path_argument
@json_option
def show(path: Path, as_json: bool) -> None:
    """Print a skill's spec, and which cases cover each behavior."""
    root = find_root(path)
    if SPEC not in names_in(root):
        raise UsageError(f"{root} has no {SPEC}.", "`toprope skill status` names the next step.")
    spec = read_spec(root, problems := Problems())
    if not (spec and spec.name):
        raise UsageError(str(next(problem for problem in problems if problem.rule in ("unreadable", "spec-title"))))
    cases = read_cases(root)
    covering = {id: [case.id for case in cases if case.behavior == id] for id in spec.ids}
    if as_json:
        listed = [*(b.id for b in spec.behaviors), *(c.id for c in spec.constraints if covering[c.id])]
        coverage = [{"behavior": id, "cases": covering[id]} for id in listed]
        print_json({"root": str(root), "spec": _spec_json(spec), "coverage": coverage})
    else:
        _show_spec(spec, covering)


def _spec_json(spec: Spec) -> dict[str, Any]:
    return {
        "name": spec.name,
        "intent": spec.intent,
        "triggers": {"should": spec.should, "shouldNot": spec.should_not},
        "behaviors": [b._asdict() | {"scenarios": [s._asdict() for s in b.scenarios]} for b in spec.behaviors],
        "constraints": [{"id": c.id, "name": c.name, "line": c.line, "text": c.text} for c in spec.constraints],
    }


def _show_spec(spec: Spec, covering: dict[str, list[str]]) -> None:
    echo(spec.name, bold=True)
    echo(f"{spec.intent}\n")
    for tag, triggers in (("SHOULD", spec.should), ("SHOULD NOT", spec.should_not)):
        for trigger in triggers:
            echo(f"  {tag} {trigger}")
    for kind, requirements in (("Behavior", spec.behaviors), ("Constraint", spec.constraints)):
        for requirement in requirements:
            echo(f"\n{kind} {requirement.id} (cases: {', '.join(covering[requirement.id]) or 'none'})", bold=True)
            _show_requirement(requirement)


def _show_requirement(requirement: Requirement) -> None:
    for line in requirement.text.splitlines():
        echo(f"  {line}")
    for scenario in requirement.scenarios:
        echo(f"  Scenario: {scenario.name}\n    WHEN {'; '.join(scenario.when)}\n    THEN {'; '.join(scenario.then)}")


@click.command(epilog="Example: toprope skill stamp skills/commit-conventions")
@path_argument
@json_option
def stamp(path: Path, as_json: bool) -> None:
    """Record in SKILL.md that it follows the spec as it is now."""
    root = find_root(path)
    changed = stamping.stamp(root)
    if as_json:
        print_json({"root": str(root), "hash": stamping.spec_hash(root), "changed": changed})
    else:
        echo(f"Stamped {root / MANIFEST}" if changed else f"{root / MANIFEST} already has this spec's hash.")
