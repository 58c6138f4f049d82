"""`skill validate`."""

import os
from pathlib import Path
from typing import Any

import click

from toprope.base.text import plural
from toprope.cli.output import echo, json_option, print_json, styled
from toprope.skills import trees
from toprope.skills.rules import Problem
from toprope.skills.validation import Skill

_COLOURS = {"error": "red", "warning": "yellow"}


@click.command(epilog="Example: toprope skill validate skills/ --strict")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="Make the mechanical mends, such as quoting a description.")
@click.option("--sarif", "as_sarif", is_flag=True, help="Print the result as SARIF, for code scanning.")
@json_option
def validate(paths: tuple[Path, ...], strict: bool, fix: bool, as_sarif: bool, as_json: bool) -> int:
    """Check one skill, or every skill under some folders."""
    if as_sarif and as_json:
        raise click.UsageError("Give --sarif or --json, not both.", click.get_current_context())
    roots = trees.roots_in(paths or [Path()])
    skills = trees.validate_all(roots)
    if fixed := trees.fix(skills) if fix else []:
        echo("\n".join(f"Fixed {_shown(file)}" for file in fixed), err=True)
        skills = trees.validate_all(roots)
    problems = [problem for skill in skills for problem in skill.problems]
    if as_sarif:
        from toprope.skills.sarif import sarif

        print_json(sarif(problems, Path.cwd()))
    elif as_json:
        print_json(_report(skills, strict) | {"fixed": [_shown(file) for file in fixed]})
    else:
        click.echo("\n".join([*map(_described, problems), _summary(skills, problems)]))
    return int(not all(_passes(skill, strict) for skill in skills))


def _passes(skill: Skill, strict: bool) -> bool:
    return not (skill.problems if strict else skill.problems.errors)


def _shown(path: Path) -> str:
    return str(path).removeprefix(os.path.join(os.getcwd(), ""))


def _described(problem: Problem) -> str:
    place = styled(f"{_shown(problem.file)}:{problem.line}:", bold=True)
    severity = styled(problem.severity, fg=_COLOURS[problem.severity])
    return f"{place} {severity} {problem.rule}: {styled(problem.message)}\n    {styled(problem.hint, dim=True)}"


def _summary(skills: list[Skill], problems: list[Problem]) -> str:
    errors = sum(problem.severity == "error" for problem in problems)
    counts = f"{plural(errors, 'error')}, {plural(len(problems) - errors, 'warning')}" if problems else "no problems"
    fixable = len(trees.fixable(skills))
    offer = f" --fix can mend {plural(fixable, 'file')}." if fixable else ""
    return f"Checked {plural(len(skills), 'skill')}: {counts}.{offer}"


def _report(skills: list[Skill], strict: bool) -> dict[str, Any]:
    """Skillet's fields, which for a tree cover all of its skills, and a line for each skill."""
    issues: dict[str, list[dict[str, Any]]] = {"spec": [], "skill": [], "cases": [], "coverageIssues": []}
    for skill in skills:
        for problem in skill.problems:
            issues[_list_for(problem)].append(_issue(problem, skill.root))
    specs = [skill.spec for skill in skills if skill.spec and skill.has_valid_spec]
    return {
        "ok": all(_passes(skill, strict) for skill in skills),
        **issues,
        "coverageChecked": len(specs) == len(skills),
        "behaviorIds": [behavior.id for spec in specs for behavior in spec.behaviors],
        "caseCount": sum(len(skill.cases) for skill in skills),
        "skills": [{"root": str(skill.root), "name": skill.name, "ok": _passes(skill, strict)} for skill in skills],
    }


def _list_for(problem: Problem) -> str:
    if problem.rule in ("case-behavior", "case-fixture"):
        return "coverageIssues"
    if problem.file.parts[-3:-1] == ("evals", "cases"):
        return "cases"
    return "spec" if problem.file.stem.lower() == "spec" else "skill"


def _issue(problem: Problem, root: Path) -> dict[str, Any]:
    prefix = f"{problem.file.relative_to(root)}: " if _list_for(problem) in ("cases", "coverageIssues") else ""
    place = {"file": _shown(problem.file), "line": problem.line}
    return {
        "severity": problem.severity,
        "rule": problem.rule,
        **place,
        "message": prefix + problem.message,
        "hint": problem.hint,
    }
