"""What the panes of a run's screen hold."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import ValidationError, convert
from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import SelectionList

from toprope.base.text import plural, printable
from toprope.cli.board.diffs import drawn_diff
from toprope.cli.evidence import RunChange, last_checks
from toprope.cli.show import TONES
from toprope.engine.gates import Gate, Section
from toprope.engine.runs import Run
from toprope.flows.changes.change import Raised

Page = tuple[Text, Callable[[], RenderableType]]
"""Its label, and how to draw it once it is turned to."""


def stand_in_for_gate(run: Run) -> Gate:
    text = run.summary.reason or (run.summary.outcome and run.summary.outcome.text) or ""
    gate = Gate("", f"It is {run.state}.", {}, sections=[Section("", text.splitlines())])
    if run.state in ("blocked", "failed"):
        gate.choices["resume"], gate.blocked = "go on", True
    return gate


def pages_of(run: Run, gate: Gate) -> list[Page]:
    """What can be read on the right: each file's diff, then each check's output, and the findings in full."""
    findings = _findings(gate)
    pages: list[Page] = []
    if gate.files or (gate.blocked and Path(run.checkout).exists()):
        change = RunChange.of(run)
        pages += [(Text(printable(str(f))), partial(_diff_page, change, f.path, findings)) for f in change.files()]
    for check in last_checks(run):
        label = Text.assemble((f"{check.status} ", "red" if check.red else "green"), printable(check.command))
        pages.append((label, partial(Text, printable(check.output) or "It printed nothing.")))
    if findings:
        pages.append((Text(plural(len(findings), "finding"), "yellow"), partial(_findings_page, findings)))
    return pages


def _findings(gate: Gate) -> list[Raised]:
    try:
        return convert(gate.details.get("findings", []), list[Raised])
    except ValidationError:
        return []  # Findings of another shape, which the gate's sections show.


def _findings_page(findings: list[Raised]) -> Text:
    text = Text()
    for raised in findings:
        text.append(printable(f"{raised} [{raised.status}]\n"), "bold")
        text.append(printable("".join(f"{part}\n" for part in (raised.finding.detail, raised.evidence) if part) + "\n"))
    return text


def _diff_page(change: RunChange, path: str, findings: list[Raised]) -> RenderableType:
    remarks = defaultdict(list)
    for raised in findings:
        if raised.finding.file == path and raised.finding.line:
            remarks[raised.finding.line].append(f"{raised.id} {raised.status}: {raised.finding.title}")
    return drawn_diff(path, change.patch_of(path), remarks)


def tick_lists(gate: Gate) -> ComposeResult:
    """Each is named after the field of the answer that it fills."""
    titles = {raised.id: f"{raised.id} {raised.finding.title}" for raised in _findings(gate)}
    offers = {
        "picks": ("Apply suggestions", {id: titles.get(id, id) for id in gate.suggestions}),
        "failed": ("QA: tick what failed", {id: f"{id} {check}" for id, check in gate.qa.items()}),
        "include": ("Include files", {path: path for path in gate.includable}),
    }
    for field, (title, labels) in offers.items():
        if labels and "revise" in gate.choices:
            ticks = SelectionList(*((Text(printable(label)), id) for id, label in labels.items()), id=field)
            ticks.border_title = title
            yield ticks


def sections(gate: Gate) -> Text:
    options = Section("Options", [f"{number}. {option}" for number, option in enumerate(gate.options, 1)])
    text, urgent_first = Text(), sorted(gate.sections, key=lambda section: section.tone not in ("bad", "warning"))
    for section in [*urgent_first, options, Section("Commit message", (gate.message or "").splitlines())]:
        if section.lines and section.title != "Files":
            text.append(printable(f"{section.title}\n".lstrip()), f"bold {TONES.get(section.tone, 'cyan')}")
            text.append(printable("\n".join(section.lines)) + "\n\n")
    return text
