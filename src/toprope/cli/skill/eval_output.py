"""What `skill eval` prints."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from toprope.base.text import duration, one_line, plural
from toprope.cli.output import echo, styled, wrapped
from toprope.evals.dry import DryCase
from toprope.evals.evaluation import Progress
from toprope.evals.reports import wording
from toprope.evals.results import Comparison, Results
from toprope.evals.scheduler import Series

_COLOURS = {"pass": "green", "helps": "green", "fail": "red", "hurts": "red", "error": "yellow"}
_FIGURE = r"[^|]+\|?"


@contextmanager
def progress() -> Iterator[Progress]:
    """A line for each trial and, at a terminal, a bar below them."""
    if not sys.stderr.isatty():
        yield _log
        return
    from rich import progress as bars
    from rich.console import Console
    from rich.text import Text

    columns = bars.SpinnerColumn(), bars.BarColumn(), bars.MofNCompleteColumn(), "trials", bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def advance(series: Series | None, done: int, planned: int) -> None:
            bar.update(task, completed=done, total=planned)
            if series:
                bar.console.print(Text.from_ansi(_trial(series)), no_wrap=True, overflow="ellipsis")

        yield advance


def _log(series: Series | None, done: int, planned: int) -> None:
    if series:
        click.echo(f"[{done}/{planned}] {_trial(series)}", err=True)


def _trial(series: Series) -> str:
    trial, order = series.trials[-1], series.order
    name = f"{order.case.id}{' baseline' if order.is_baseline else ''} #{len(series.trials)}"
    details = duration(trial.duration_ms / 1000), one_line(trial.reason.replace("\n", " | "), 160), trial.workspace
    status = styled(trial.status.ljust(5), fg=_COLOURS[trial.status])
    return f"{status} {styled(name)}  {styled('  '.join(filter(None, details)), dim=True)}"


def print_results(results: Results) -> None:
    width = max(len(row.behavior or "") for row in results.behaviors) + 1
    echo("Behaviors:", bold=True)
    for row in results.behaviors:
        click.echo(wrapped(f"  {styled(f'{row.behavior}:'.ljust(width))} {_figures(row)}", piece=_FIGURE))
    click.echo(wrapped(f"{styled('Overall:', bold=True)} {_figures(results.overall)}\n", piece=_FIGURE))
    for name, totals in results.arms.items():
        echo(wrapped(f"{name.title()}: {wording.arm(totals)}"))
    for note in wording.notes(results):
        echo(wrapped(note), dim=True)
    for problem in results.problems:
        echo(wrapped(problem), fg="red")


def _figures(row: Comparison) -> str:
    parts = [f"{wording.percent(row.pass_rate)} ({row.passed}/{row.trials - row.errored})"]
    if row.baseline_trials is not None:
        parts.append(f"baseline {wording.percent(row.baseline_pass_rate)}")
    if row.lift is not None and row.verdict:
        verdict = styled(row.verdict, fg=_COLOURS.get(row.verdict))
        parts += [f"lift {wording.signed(row.lift)}", f"95% interval {wording.interval(row)}", verdict]
    return " | ".join(filter(None, [*parts, wording.errors(row)]))


def print_transcripts(results: Results) -> None:
    for case in results.cases:
        for number, trial in enumerate(case.trials, 1):
            if trial.status != "pass":
                echo(f"\n{case.id} #{number}: {trial.status}", err=True, bold=True)
                echo(f"{trial.reason}\n\n{trial.transcript}", err=True)


def print_dry(cases: list[DryCase]) -> None:
    width = max(len(case.id) for case in cases) + 1
    for case in cases:
        echo(wrapped(f"  {f'{case.id}:'.ljust(width)} {_dry_finding(case)}"), fg=None if case.ok else "red")
    faulty = sum(not case.ok for case in cases)
    echo(
        f"{faulty} of {plural(len(cases), 'case')} to mend." if faulty else f"{plural(len(cases), 'case')}, all sound."
    )


def _dry_finding(case: DryCase) -> str:
    if case.error:
        return f"error: {case.error}"
    if case.vacuous:
        return "vacuous: an agent that does nothing passes its deterministic checks. Add one that needs the work."
    if not case.deterministic:
        return "has only judges, which a dry run cannot try"
    failing = case.deterministic - len(case.pristine_pass)
    return f"ok: an agent that does nothing fails {failing} of {plural(case.deterministic, 'check')}"
