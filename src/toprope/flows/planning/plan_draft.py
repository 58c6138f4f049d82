"""A plan as the planner gives it, and as it is written down: in Sassy's layout, which its skills can run too."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from toprope.base.errors import UsageError
from toprope.harness.prompts import paragraphs
from toprope.project.plans.reading import PlanText


class Acceptance(Struct):
    criterion: str
    command: Annotated[str, Meta(description="One line of shell that exits 0 only if it is met.")] | None = None

    def __str__(self) -> str:
        if not (command := (self.command or "").strip()):
            return flat(self.criterion)
        ticks = ticks_around(command)
        code = f"{ticks} {command} {ticks}" if "`" in command else f"`{command}`"
        return f"{flat(self.criterion).rstrip('.')}, confirmed by {code}"


class PhaseDraft(Struct):
    name: str
    goal: str
    acceptance: Annotated[list[Acceptance], Meta(min_length=1)]
    work: list[str] = []
    depends_on: Annotated[list[int], Meta(description="Earlier phases that it needs, counted from 1.")] | None = None
    qa: Annotated[list[str], Meta(description="What only a person can try, each with what they should see.")] = []


class Draft(Struct):
    title: str
    intent: str
    phases: Annotated[list[PhaseDraft], Meta(min_length=1)]
    decisions: list[str] = []
    constraints: list[str] = []

    def __post_init__(self) -> None:
        """A draft that would not read back as it was meant is a malformed reply."""
        try:
            read = PlanText(self.markdown(), "the plan").plan.phases
        except UsageError as error:
            raise ValueError(error.message) from None
        for draft, phase in zip(self.phases, read, strict=True):
            commands = [item.command.strip() for item in draft.acceptance if item.command and item.command.strip()]
            if lost := [command for command in commands if command not in phase.commands]:
                raise ValueError(f"a command must be one line, and its criterion a plain sentence: {lost[0]}")

    def markdown(self, findings: str = "") -> str:
        """`findings` are the spec's and the scout's sections."""
        numbered = list(enumerate(self.phases, 1))
        rows = [[f"P{number}", phase.goal, "Pending"] for number, phase in numbered]
        return paragraphs(
            f"# {flat(self.title)}",
            "**QA:** manual" if any(phase.qa for phase in self.phases) else "",
            f"## Intent\n\n{flat(self.intent)}",
            bullets("## Decisions\n", [f"D{number}: {text}" for number, text in enumerate(self.decisions, 1)]),
            bullets("## Constraints\n", self.constraints),
            findings,
            f"## Phase tracking\n\n{_table(['Phase', 'Goal', 'Status'], rows)}",
            "## Phases",
            *(_phase(f"P{number}", phase) for number, phase in numbered),
        )


def flat(text: str) -> str:
    """On one line, and unable to open a heading, a fence, a comment or a phase."""
    return re.sub(r"^(?=#|```|~~~|<!--|\*\*|__)", r"\\", " ".join(text.split()))


def ticks_around(code: str, fewest: int = 1) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", code))])


def bullets(title: str, items: list[str]) -> str:
    return "\n".join([title, *(f"- {flat(item)}" for item in items)]) if items else ""


def _phase(id: str, phase: PhaseDraft) -> str:
    needs = ", ".join(f"P{number}" for number in phase.depends_on or []) or "none"
    rows = [[f"{id}-Q{number}", check, "Manual", "Pending", ""] for number, check in enumerate(phase.qa, 1)]
    return paragraphs(
        f"### {id} — {flat(phase.name)}",
        f"**Goal:** {flat(phase.goal)}",
        "" if phase.depends_on is None else f"**Depends on:** {needs}",
        bullets("**Work (vertical):**", phase.work),
        "\n".join(["**Done when:**", *(f"- {item}" for item in phase.acceptance)]),
        f"#### QA — {id} (Manual)\n\n{_table(['ID', 'Check', 'Mode', 'Status', 'Notes'], rows)}" if rows else "",
    )


def _table(header: list[str], rows: list[list[str]]) -> str:
    escaped = ([re.sub(r"\\?\|", r"\\|", flat(cell)) for cell in row] for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in escaped)
