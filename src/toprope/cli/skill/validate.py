"""`skill validate`."""

import os
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from toprope.base.text import one_line, plural, printable
from toprope.cli.output import echo, json_option, print_json, styled, wrapped
from toprope.skills import editing, trees
from toprope.skills.layout import MANIFEST
from toprope.skills.rules import FIXABLE, MENDS, Problem
from toprope.skills.trees import Report

_RULE = click.Choice(MENDS, case_sensitive=False)
_COLOURS = {"error": "red", "warning": "yellow"}


@click.command(epilog="Example: toprope skill validate skills/ --strict")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--ignore", multiple=True, type=_RULE, metavar="RULE", help="Leave this rule out. It can be repeated.")
@click.option("--fix", is_flag=True, help="Make the mechanical mends, such as quoting a description.")
@click.option("--sarif", "as_sarif", is_flag=True, help="Print the result as SARIF, for code scanning.")
@json_option
def validate(
    paths: tuple[Path, ...], strict: bool, ignore: tuple[str, ...], fix: bool, as_sarif: bool, as_json: bool
) -> int:
    """Check one skill, or every skill under some folders."""
    if as_sarif and as_json:
        raise click.UsageError("Give --sarif or --json, not both.", click.get_current_context())
    skills = trees.validate_all(paths := paths or (Path(),), ignore)
    if fixed := _fix(_fixable(skills), paths) if fix else []:
        skills = trees.validate_all(paths, ignore)
    problems = [problem for skill in skills for problem in skill.problems]
    if as_sarif:
        from toprope.skills.sarif import sarif

        print_json(sarif(problems, Path.cwd()))
    elif as_json:
        print_json(_report(skills, strict) | {"fixed": [_shown(file) for file in fixed]})
    else:
        _show(problems)
        echo(wrapped(_summary(skills, problems, fixable=0 if fix else len(_fixable(skills)))))
    _note_boms([_shown(Path(skill.root, MANIFEST)) for skill in skills if skill.has_bom])
    return int(not all(_passes(skill, strict) for skill in skills))


def _note_boms(files: list[str]) -> None:
    """Beside the result, which must be that of a clean file."""
    if files:
        listed = one_line(", ".join(files), 300)
        echo(f"note: Codex does not load a {MANIFEST} that starts with a BOM. Save without one: {listed}", err=True)


def _fixable(skills: list[Report]) -> list[Path]:
    files = dict.fromkeys(problem.file for skill in skills for problem in skill.problems if problem.rule in FIXABLE)
    return list(filter(editing.can_mend, files))


def _fix(files: list[Path], named: tuple[Path, ...]) -> list[Path]:
    """An ignored file is somebody else's, and git could not undo the edit."""
    from toprope.skills.checkout import is_ignored

    wanted, fixed = [path.resolve() for path in named if files and is_ignored(path)], []
    for file in files:
        if is_ignored(file) and not any(map(file.resolve().is_relative_to, wanted)):
            echo(f"Left {_shown(file)} alone, since git ignores it. Name it to have it fixed.", err=True)
        elif editing.rewrite(file, editing.mended):
            echo(f"Fixed {_shown(file)}", err=True)
            fixed.append(file)
    return fixed


def _passes(skill: Report, strict: bool) -> bool:
    return not (skill.problems if strict else skill.problems.errors)


def _shown(path: str | Path) -> str:
    return str(path).removeprefix(f"{os.getcwd()}/")


def _show(problems: list[Problem]) -> None:
    """Errors come last, where the eye falls, and a rule's usual mend is given once."""
    severities = {severity: styled(severity, fg=colour) for severity, colour in _COLOURS.items()}
    lines, explained = [], set()
    in_order = sorted(problems, key=lambda problem: problem.severity == "error")
    for file, found in groupby(in_order, lambda problem: problem.path):
        place = printable(_shown(file))
        for problem in found:
            said = printable(problem.message)
            lines.append(f"{place}:{problem.line}: {severities[problem.severity]} {problem.rule}: {said}\n")
            if (problem.rule, problem.hint) not in explained:
                lines.append(f"    {printable(problem.hint)}\n")
            if problem.hint == MENDS[problem.rule]:
                explained.add((problem.rule, problem.hint))
    click.echo(wrapped("".join(lines)), nl=False)


def _summary(skills: list[Report], problems: list[Problem], fixable: int) -> str:
    errors = sum(problem.severity == "error" for problem in problems)
    counts = f"{plural(errors, 'error')}, {plural(len(problems) - errors, 'warning')}" if problems else "no problems"
    offer = f" --fix can mend {plural(fixable, 'file')}." if fixable else ""
    return f"Checked {plural(len(skills), 'skill')}: {counts}.{offer}"


def _report(skills: list[Report], strict: bool) -> dict[str, Any]:
    """Skillet's fields, which for a tree cover all of its skills, and a line for each skill."""
    issues: dict[str, list[dict[str, Any]]] = {"spec": [], "skill": [], "cases": [], "coverageIssues": []}
    for skill in skills:
        for problem in skill.problems:
            issues[_list_for(problem)].append(_issue(problem, skill.root))
    return {
        "ok": all(_passes(skill, strict) for skill in skills),
        **issues,
        "coverageChecked": all(skill.behavior_ids is not None for skill in skills),
        "behaviorIds": [id for skill in skills for id in skill.behavior_ids or []],
        "caseCount": sum(skill.case_count for skill in skills),
        "skills": [{"root": skill.root, "name": skill.name, "ok": _passes(skill, strict)} for skill in skills],
    }


def _list_for(problem: Problem) -> str:
    if problem.rule in ("case-behavior", "case-fixture"):
        return "coverageIssues"
    if problem.rule == "case-nested" or problem.file.parts[-3:-1] == ("evals", "cases"):
        return "cases"
    return "spec" if problem.file.stem.lower() == "spec" else "skill"


def _issue(problem: Problem, root: str) -> dict[str, Any]:
    prefix = f"{problem.file.relative_to(root)}: " if _list_for(problem) in ("cases", "coverageIssues") else ""
    place = {"file": _shown(problem.path), "line": problem.line}
    return {
        "severity": problem.severity,
        "rule": problem.rule,
        **place,
        "message": prefix + problem.message,
        "hint": problem.hint,
    }
