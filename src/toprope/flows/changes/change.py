"""A change on its way through the cycle, with all that is known about it. Replay rebuilds it from the steps."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from toprope.base.text import one_line
from toprope.engine.context import Context
from toprope.engine.gates import Section
from toprope.flows.roles import REVIEWER, SIMPLIFIER, VALIDATOR, Finding
from toprope.harness.job import Role
from toprope.project.config import Check
from toprope.vcs.workspace import Snapshot, Snapshots

USER = "user"


class Task(Struct):
    intent: str
    criteria: list[str] = []
    background: str = ""
    """What earlier roles found out, so that nobody explores twice."""
    checks: list[Check] = []
    """Run beside the project's own."""
    title: str = ""
    """Of a plan's phase."""
    qa: dict[str, str] = {}
    """What the user must try before approving, by the row's id."""


@dataclass(frozen=True)
class Policy:
    panel: tuple[Role[Any], ...]
    fix_passes: int
    may_be_empty: bool = False
    """For fixes to work that exists already, which may rightly leave nothing uncommitted."""
    unattended: bool = False
    """There is no code gate, so a finding that needs the user stops the run at once."""


FULL = Policy((REVIEWER, VALIDATOR, SIMPLIFIER), fix_passes=2)
QUICK = Policy((), fix_passes=1)


class CheckResult(Struct):
    command: str
    status: Literal["passed", "flaky", "failed", "timed out", "missing", "waived", "skipped"]
    exit_code: int | None
    output: str
    seconds: float
    ran_on: Snapshot

    @property
    def red(self) -> bool:
        return self.status in ("failed", "timed out", "missing")


class Raised(Struct):
    """A finding, an unmet criterion or a request of the user's, and what became of it."""

    id: str
    by: str
    finding: Finding
    status: Literal["open", "fixed", "refuted", "suggested", "declined", "waived", "unverified"]
    evidence: str = ""

    @property
    def blocking(self) -> bool:
        return self.by != SIMPLIFIER.name

    def with_status(self) -> str:
        """A finding that was set aside comes with the reason."""
        if self.status != "refuted":
            return f"{self.status:<8} {self}"
        return f"{'not done' if self.by == USER else self.status:<8} {self}\n{one_line(self.evidence, 400)}".strip()

    def __str__(self) -> str:
        finding = self.finding
        place = f" ({finding.file}{f':{finding.line}' if finding.line else ''})" if finding.file else ""
        kind = "request" if self.by == USER else f"{self.by} {finding.severity}"
        return f"{self.id} {kind}: {finding.title}{place}"


class Paperwork:
    """A file that Toprope itself edits as part of a change, such as a plan. This base class has none."""

    paths: tuple[str, ...] = ()

    def open(self, context: Context) -> Snapshots:
        return context.look()

    def after_edit(self, context: Context, snapshots: Snapshots) -> Snapshots:
        """The user has edited the change. It blocks for as long as the file cannot be used."""
        return snapshots

    def lacks_work(self, context: Context, snapshots: Snapshots) -> bool:
        return snapshots.empty

    def guarded(self, context: Context, change: "Change") -> AbstractContextManager[None]:
        """Around each job of the builder."""
        return nullcontext()

    def sign_off(self, context: Context, change: "Change", *, approved: bool) -> Snapshots:
        """What to commit."""
        return change.snapshots

    def withdraw(self, context: Context) -> None:
        """Git has refused the commit."""


@dataclass
class Change:
    task: Task
    policy: Policy
    snapshots: Snapshots
    message: str = ""
    summary: str = ""
    checks: dict[str, CheckResult] = field(default_factory=dict)
    findings: list[Raised] = field(default_factory=list)
    waivers: dict[str, str] = field(default_factory=dict)
    """What was waived, such as `check: pytest`, and why."""
    reviewers: dict[str, str] = field(default_factory=dict)
    """The agent behind each role that gave a verdict."""
    manual_checks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    evidence: dict[str, list[str]] = field(default_factory=dict)
    """More for the commit's record, by heading: QA rows, a regression proof."""
    paperwork: Paperwork = field(default_factory=Paperwork)
    reviewed: Snapshot | None = None
    """The candidate that the panel saw, moved on by each verified fix."""
    before_gate: Callable[[], list[Section]] = list
    """Gives more to show, each time that the change comes to the code gate. It may take steps."""

    @property
    def open_findings(self) -> list[Raised]:
        return [raised for raised in self.findings if raised.status == "open"]

    @property
    def suggestions(self) -> list[Raised]:
        return [raised for raised in self.findings if raised.status == "suggested"]

    @property
    def needs_review(self) -> bool:
        return bool(self.policy.panel) and self.reviewed != self.snapshots.candidate

    def needs_user(self, finding: Finding) -> bool:
        return self.policy.unattended and finding.needs != "fix"

    def raise_finding(self, by: str, finding: Finding) -> None:
        optional = finding.severity == "suggestion" and by != SIMPLIFIER.name and not self.needs_user(finding)
        self.findings.append(Raised(f"F{len(self.findings) + 1}", by, finding, "suggested" if optional else "open"))

    def request(self, text: str, detail: str = "") -> None:
        self.raise_finding(USER, Finding("warning", text, detail))

    def note(self, text: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, text]))
