"""What measuring a draft showed, and how the save gate says it."""

from pathlib import Path

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base.database import database
from toprope.base.text import one_line
from toprope.engine.gates import Section
from toprope.evals.reports import wording
from toprope.evals.results import Comparison
from toprope.evals.statistics import Estimate
from toprope.evals.store import manifest_digest, save_verdict

REPLAY, VARIATION = "replay", "variation"
TRIALS = 3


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
        if REPLAY in self.measures:
            lines.append("The draft was written from the replay's own answer, so go by the variations.")
        if self.measures and text != self.text:
            lines.append("The draft has changed since it was measured.")
        title = f"Against {'the old version' if updates else 'no skill'}, on these cases only"
        return Section(title if self.measures else "Proof", [*lines, *(one_line(note, 300) for note in self.notes)])

    def keep_verdict(self, folder: Path, updates: bool) -> None:
        """For `skill audit`. A gain over the old version is no gain over no skill, so the two are kept apart."""
        if not (estimate := VARIATION in self.measures and self.measures[VARIATION].comparison.estimate):
            return
        if updates:
            row = str(folder), manifest_digest(folder), encode(estimate)
            database().write("insert or replace into update_verdicts values (?, ?, ?)", *row)
        else:
            save_verdict(folder, estimate)


def update_verdict(folder: Path) -> Estimate | None:
    """Only while the SKILL.md that was measured is still in place."""
    query = "select estimate from update_verdicts where folder = ? and manifest = ?"
    row = database().row(query, str(folder), manifest_digest(folder))
    return decode(row[0], type=Estimate) if row else None
