"""A case's setup and its deterministic checks, run confined."""

import os
import re

from toprope.base.errors import TopropeError
from toprope.base.process import Finished
from toprope.base.text import clip, duration
from toprope.evals.bundle import Bundle, unpack
from toprope.evals.cell import Cell
from toprope.evals.records import CheckResult
from toprope.skills.cases import Case, Check

SETUP_SECONDS, CHECK_SECONDS = 30, 60
MAX_OUTPUT = 2000

# The shell puts its name before its own complaints, which tells them from those of a program under test.
SHELL_NAME = "toprope-check"
_NOT_FOUND = re.compile(rf"^{SHELL_NAME}: (?:line )?(?:\d+: )?([^/:\n]+): (?:command )?not found$", re.M)
_BAD_SYNTAX = re.compile(rf"^{SHELL_NAME}: .*syntax error.*", re.M | re.I)


def prepare_workspace(cell: Cell, case: Case, fixture: Bundle) -> None:
    unpack(fixture, cell.workspace)
    if case.setup and not (done := cell.run(["sh", "-e", "-c", case.setup, "setup"], SETUP_SECONDS)).ok:
        raise TopropeError(f"setup failed: {_failure(done)}")


def deterministic_checks(cell: Cell, case: Case) -> list[CheckResult]:
    return [_CHECKS[check.kind](cell, check) for check in case.checks if check.kind in _CHECKS]


def _file_exists(cell: Cell, check: Check) -> CheckResult:
    if os.path.exists(f"{cell.workspace}/{check.value}"):
        return CheckResult(*check, "pass")
    return CheckResult(*check, "fail", f"There is no {check.value} in the workspace.")


def _shell(cell: Cell, check: Check) -> CheckResult:
    """A check that could not be run says nothing of the agent, even where `!` turns its exit code to 0."""
    done = cell.run(["sh", "-c", check.value, SHELL_NAME], CHECK_SECONDS)
    if missing := _NOT_FOUND.search(done.stderr):
        return CheckResult(*check, "error", f"`{missing[1]}`: command not found")
    if broken := _BAD_SYNTAX.search(done.stderr):
        return CheckResult(*check, "error", broken[0].removeprefix(f"{SHELL_NAME}: "))
    return CheckResult(*check, "pass") if done.ok else CheckResult(*check, "fail", _failure(done))


def _failure(done: Finished) -> str:
    ending = f"still running after {duration(done.seconds)}" if done.timed_out else f"exit {done.exit_code}"
    return clip("\n".join(filter(None, (ending, done.stdout.strip(), done.stderr.strip()))), MAX_OUTPUT)


_CHECKS = {"file_exists": _file_exists, "shell": _shell}
