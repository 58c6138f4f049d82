"""What measuring a draft showed, and how the save gate says it."""

from pathlib import Path

from msgspec import Struct

from toprope.base.text import one_line
from toprope.engine.gates import Section
from toprope.evals.reports import wording
from toprope.evals.results import Comparison
from toprope.evals.store import save_verdict

REPLAY, VARIATION = "replay", "variation"


class Measure(Struct):
    comparison: Comparison
    tokens: tuple[float, float] | None
    """The mean of a valid trial, with the draft and without. None if the harness does not say."""

    def __str__(self) -> str:
        row = self.comparison
        if row.lift is None:
            return f"no lift: {wording.errors(row)}"
        facts = [
            f"{row.verdict}: lift {wording.signed(row.lift)}",
            f"95% interval {wording.interval(row)}",
            f"passing {wording.percent(row.pass_rate)} against {wording.percent(row.baseline_pass_rate)}",
            f"tokens {wording.signed(self.tokens[0] / self.tokens[1] - 1) if self.tokens else 'unknown'}",
            wording.errors(row),
        ]
        return ", ".join(filter(None, facts))


class Proof(Struct):
    text: str
    """The SKILL.md that it is about."""
    measures: dict[str, Measure] = {}
    notes: list[str] = []

    def section(self, text: str, updates: bool) -> Section:
        labels = {REPLAY: "replay    ", VARIATION: "variations"}
        lines = [f"{labels[kind]}  {measure}" for kind, measure in self.measures.items()]
        if self.measures:
            lines.append("The draft was written from the replay's own answer, so go by the variations.")
            lines += ["The draft has changed since it was measured."] * (text != self.text)
        title = f"Against {'the old version' if updates else 'no skill'}, on these cases only"
        return Section(title if self.measures else "Proof", [*lines, *(one_line(note, 300) for note in self.notes)])

    def keep_verdict(self, folder: Path) -> None:
        """For `skill audit`."""
        if VARIATION in self.measures and (estimate := self.measures[VARIATION].comparison.estimate):
            save_verdict(folder, estimate)
