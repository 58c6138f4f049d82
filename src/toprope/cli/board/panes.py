"""What the panes of a run's screen hold."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import ValidationError, convert
from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult

from toprope.base.errors import TopropeError
from toprope.base.text import duration, plural, printable
from toprope.cli.board.diffs import drawn_diff
from toprope.cli.board.rows import latest_jobs
from toprope.cli.board.ticks import Ticks
from toprope.cli.evidence import RunChange, last_checks
from toprope.cli.show import TONES, columns
from toprope.engine.gates import Gate, Section
from toprope.engine.runs import Run
from toprope.flows.changes.change import CheckResult, Raised
from toprope.vcs.diff import FileChange

MAX_LEXED_BYTES = 200_000


class Page(NamedTuple):
    label: Text
    title: Text
    draw: Callable[[], RenderableType]
    opens_at_end: bool = False


def stand_in_for_gate(run: Run) -> Gate:
    text = run.summary.reason or (run.summary.outcome and run.summary.outcome.text) or ""
    gate = Gate("", f"{run.state.capitalize()}.", {}, sections=[Section("", text.splitlines()), _jobs(run)])
    if run.state in ("blocked", "failed"):
        gate.choices["resume"], gate.blocked = "go on", True
    return gate


def _jobs(run: Run) -> Section:
    words = {"started": "at work" if run.state == "running" else "interrupted", "ok": "done"}
    jobs = latest_jobs(run)[-15:]
    rows = [[job.role, words.get(job.outcome, job.outcome), duration(job.seconds) * bool(job.seconds)] for job in jobs]
    return Section("Agents", columns(rows))


def pages_of(run: Run, gate: Gate) -> list[Page]:
    """What can be read on the right: each file's diff, then each check's output, and the findings in full."""
    findings = _findings(gate)
    pages: list[Page] = []
    if gate.files:
        pages += _file_pages(run, findings)
    elif gate.blocked or run.state == "done":
        with suppress(TopropeError, OSError):  # Its checkout may be gone, or may never have been a repository.
            pages += _file_pages(run, findings)
    for check in _checks(run, gate):
        label = Text.assemble((f"{check.status} ", "red" if check.red else "green"), printable(check.command))
        pages.append(Page(label, label, partial(Text, printable(check.output) or "It printed nothing."), True))
    if findings:
        label = Text(plural(len(findings), "finding"), "yellow")
        pages.append(Page(label, label, partial(_findings_page, findings)))
    return pages


def _file_pages(run: Run, findings: list[Raised]) -> Iterator[Page]:
    change = RunChange.of(run)
    for file in change.files():
        yield Page(_file_label(file), Text(printable(str(file))), partial(_diff_page, change, file.path, findings))


def _checks(run: Run, gate: Gate) -> list[CheckResult]:
    """At a change's gate, only that change's: the run may have checked other phases too."""
    own = [check["command"] for check in gate.details.get("checks", [])] if gate.kind == "code" else None
    return [check for check in last_checks(run) if own is None or check.command in own]


def _file_label(file: FileChange) -> Text:
    """The name comes before the folder, which a narrow list cuts off."""
    path = PurePosixPath(printable(file.path))
    return Text.assemble(f"{file.status} {path.name} ", ("/".join(path.parent.parts), "dim"))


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
    return drawn_diff(path, change.patch_of(path), _new_lines(change, path), remarks)


def _new_lines(change: RunChange, path: str) -> list[str]:
    prefix, within = change.workspace.split(path)
    git, blob = change.workspace.stores[prefix].git, f"{change.new[prefix]}:{within}"
    is_small = 0 < int(git.maybe("cat-file", "-s", blob) or 0) <= MAX_LEXED_BYTES
    return (git.maybe("cat-file", "blob", blob) or "").split("\n") if is_small else []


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
            yield Ticks(field, title, labels)


def question(gate: Gate) -> Text:
    """It names the sections that call for care, which a small screen may have no room for."""
    urgent = [section.title.partition(":")[0] for section in gate.sections if section.title and _is_urgent(section)]
    remark = f"  ▲ {', '.join(urgent)}" * bool(urgent)
    return Text.assemble((printable(gate.title), "bold red" if gate.blocked else "bold"), (printable(remark), "yellow"))


def _is_urgent(section: Section) -> bool:
    return section.tone in ("bad", "warning")


def sections(gate: Gate) -> Text:
    text, urgent_first = Text(), sorted(gate.sections, key=lambda section: not _is_urgent(section))
    for section in [*urgent_first, *gate.closing_sections]:
        if section.lines and section.title != "Files":
            text.append(printable(f"{section.title}\n".lstrip()), f"bold {TONES.get(section.tone, 'cyan')}")
            text.append(printable("\n".join(section.lines)) + "\n\n")
    return text
