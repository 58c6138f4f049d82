"""The roles of the cycle, and what each returns. These types are a stored format."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct

from toprope.harness.job import Role

T = TypeVar("T")

Severity = Literal["critical", "warning", "suggestion"]


def role(name: str, result: type[T], *, writes: bool = False) -> Role[T]:
    return Role(name, result, Path(__file__).with_name("prompts") / f"{name}.md", writes)


class Dispute(Struct):
    id: str
    evidence: str


class Build(Struct):
    summary: Annotated[str, Meta(description="What you did, in a sentence or two.")]
    commit_message: str = ""
    question: Annotated[str, Meta(description="Empty, unless you cannot go on without the user.")] | None = None
    disputes: list[Dispute] = []


class Finding(Struct):
    severity: Severity
    title: str
    detail: str = ""
    file: str | None = None
    line: int | None = None
    needs: Annotated[
        Literal["fix", "decision", "replan"],
        Meta(description="`decision` if only the user can settle it, `replan` if the task or its plan is at fault."),
    ] = "fix"


class Review(Struct):
    findings: list[Finding]


class Criterion(Struct):
    criterion: str
    met: bool
    evidence: str = ""
    manual: bool = False


class Validation(Review):
    criteria: Annotated[list[Criterion], Meta(min_length=1)]


class Verdict(Struct):
    id: str
    resolved: bool
    evidence: str = ""


class Verification(Review):
    verdicts: list[Verdict]


BUILDER = role("builder", Build, writes=True)
REVIEWER = role("reviewer", Review)
VALIDATOR = role("validator", Validation)
SIMPLIFIER = role("simplifier", Review)
VERIFIER = role("verifier", Verification)
