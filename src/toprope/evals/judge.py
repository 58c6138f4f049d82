"""Has an agent grade one criterion, from evidence that does not say which arm it comes from."""

from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from toprope.base.process import Capture
from toprope.evals.cell import new_cell
from toprope.evals.records import CheckResult, Rig, Spending
from toprope.harness.job import JobFailedError, Role
from toprope.harness.prompts import data, paragraphs
from toprope.harness.results import last_json_object

SECONDS, ATTEMPTS = 120, 2


class Grade(Struct):
    reasons: str
    verdict: Literal["pass", "fail"]


JUDGE = Role("judge", Grade, Path(__file__).with_name("judge.md"))


class Evidence(NamedTuple):
    task: str
    session: str
    answer: str
    changes: str
    git: str

    def text(self) -> str:
        """Under 128 KB, the most that Linux takes as one argument of a custom command."""
        return paragraphs(
            data("task", _fit(self.task, 12_000)),
            data("session", _fit(self.session, 31_000)),
            data("final answer", _fit(self.answer, 16_000)),
            data("changes to the starting workspace", _fit(self.changes, 40_000) or "No file changed."),
            data("git", _fit(self.git, 8_000)),
        )


def judge(rig: Rig, criterion: str, evidence: Evidence) -> tuple[CheckResult, Spending]:
    shown, spent, problem = evidence.text(), Spending(), ""
    for _ in range(ATTEMPTS):
        try:
            with new_cell(rig) as cell:
                reply = cell.run_agent(JUDGE, paragraphs(shown, f"The criterion:\n{criterion}"), SECONDS)
        except JobFailedError as error:
            spent, problem = spent + error.reply.usage, f"{error.kind}: {error}"
            continue
        spent += reply.usage
        if (given := last_json_object(reply.text)) and any(given in part for part in evidence):
            problem = "its verdict is a quotation from the evidence"
            continue
        return CheckResult("judge", criterion, reply.value.verdict, _fit(reply.value.reasons, 4000)), spent
    return CheckResult("judge", criterion, "error", f"The judge gave no verdict ({problem})."), spent


def _fit(text: str, size: int) -> str:
    kept = Capture(size)
    kept.add(text.encode(errors="replace"))
    return kept.text()
