"""Tries each case with an agent that does nothing, to find those that cannot tell it from a good one."""

import re
import shlex
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from toprope.base.errors import TopropeError
from toprope.base.shell import listing_missing
from toprope.base.threads import run_together
from toprope.evals.cell import Cell, new_cell
from toprope.evals.checks import CHECK_SECONDS, deterministic_checks, prepare_workspace
from toprope.evals.materials import pack_fixture
from toprope.evals.pools import open_pool
from toprope.evals.probe import require_confinement
from toprope.evals.records import Rig, new_id
from toprope.skills.cases import Case
from toprope.skills.validation import Skill

_OPENERS = {"!", "{", "(", "if", "then", "else", "elif", "do", "while", "until"}
# With any of these, what a word will mean cannot be told without running the line.
_UNPREDICTABLE = re.compile(r"\n|PATH=|\(\)|\$\(|`|\\;|['\"][;|&!]+['\"]|(^|[\s;&|])(\.|source|eval|alias|case)\s")


class DryCase(Struct, rename="camel", omit_defaults=True):
    id: str
    behavior: str
    pristine_pass: list[dict[str, str]]
    deterministic: int
    judges: int
    vacuous: bool
    error: str | None = None

    @property
    def ok(self) -> bool:
        return not (self.vacuous or self.error)


def dry_run(skill: Skill, rig: Rig, cases: list[Case], repository: Path | None = None) -> list[DryCase]:
    require_confinement(rig)
    rig = replace(rig, mark=new_id())
    with open_pool(rig) as pool:
        tries = (partial(_try, skill, rig, case, repository) for case in cases)
        return [future.result() for future in run_together(pool.executor, tries)]


def _try(skill: Skill, rig: Rig, case: Case, repository: Path | None) -> DryCase:
    judges = sum(check.kind == "judge" for check in case.checks)
    result = DryCase(case.id, case.behavior, [], len(case.checks) - judges, judges, vacuous=False)
    try:
        with new_cell(rig) as cell:
            prepare_workspace(cell, case, pack_fixture(skill, case, repository))
            checks = deterministic_checks(cell, case)
            broken = [check.output or "" for check in checks if check.status == "error"] + _unknown_commands(cell, case)
    except TopropeError as error:
        result.error = error.message
        return result
    result.pristine_pass = [{"kind": check.kind, "value": check.value} for check in checks if check.status == "pass"]
    result.vacuous = bool(checks) and len(result.pristine_pass) == len(checks)
    result.error = "; ".join(dict.fromkeys(broken)) or None
    return result


def _unknown_commands(cell: Cell, case: Case) -> list[str]:
    """After `test -f out &&`, a mistyped command is never reached in an untouched workspace."""
    names = [name for check in case.checks if check.kind == "shell" for name in _commands(check.value)]
    missing = cell.run(listing_missing(names), CHECK_SECONDS).stdout.split() if names else []
    return [f"`{name}`: command not found" for name in missing]


def _commands(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = [] if _UNPREDICTABLE.search(line) else list(lexer)
    except ValueError:
        return []
    names, starts = [], True
    for word in words:
        if starts and re.fullmatch(r"[A-Za-z][\w.+-]*", word):
            names.append(word)
        starts = word in ("&&", "||", ";", "|") or (starts and word in _OPENERS)
    return names
