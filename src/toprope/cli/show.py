"""A run as the user sees it, in text or JSON."""

from typing import Any

import click
from msgspec.structs import asdict

from toprope.base.text import duration, plural
from toprope.cli.output import echo, print_json, styled
from toprope.engine.gates import Gate, Section
from toprope.engine.runs import Run

STATE_COLOURS = {"running": "blue", "waiting": "yellow", "blocked": "red", "done": "green", "failed": "red"}
_TONES = {"good": "green", "warning": "yellow", "bad": "red"}
_EXIT_CODES = {"done": 0, "running": 3, "waiting": 3, "blocked": 4}
_ARGUMENTS = {"revise": ' "what to change"', "answer": ' "your answer"', "waive": ' "the reason"'}


def exit_code(run: Run) -> int:
    return run.summary.outcome.exit_code if run.summary.outcome else _EXIT_CODES.get(run.state, 1)


def next_steps(run: Run) -> dict[str, str]:
    """The commands that lead on from here, each with what it does."""
    if run.state == "running":
        return {f"toprope wait {run.id}": "follow it to its next stop"}
    if run.state in ("done", "cancelled"):
        return {}
    gate = run.summary.gate
    choices = gate.choices.items() if gate else [("resume", "go on from the last finished step")]
    steps = {f"toprope diff {run.id}": "read the change"} if gate and gate.files else {}
    steps |= {f"toprope {action} {run.id}{_ARGUMENTS.get(action, '')}": effect for action, effect in choices}
    if gate and gate.suggestions:
        steps[f"toprope revise {run.id} --pick {gate.suggestions[0]}"] = "apply a suggestion"
    if gate and gate.includable and "revise" in gate.choices:
        steps[f"toprope revise {run.id} --include PATH"] = "add a file of yours to the change"
    return steps | {f"toprope cancel {run.id}": "end the run, and keep the files"}


def run_as_json(run: Run) -> dict[str, Any]:
    summary, gate = run.summary, run.summary.gate
    return {
        "run": run.id,
        "workflow": run.workflow,
        "title": run.title,
        "state": run.state,
        "checkout": run.checkout,
        "branch": summary.branch,
        "reason": summary.reason,
        "gate": gate and {key: value for key, value in asdict(gate).items() if key != "details"} | gate.details,
        "result": summary.outcome and {"text": summary.outcome.text} | summary.outcome.data,
        "usage": run.usage(),
        "next": list(next_steps(run)),
    }


def show_run(run: Run, as_json: bool, *, with_next: bool = True) -> None:
    if as_json:
        print_json(run_as_json(run))
        return
    summary = run.summary
    click.echo(run_line(run))
    if summary.gate:
        _show_gate(summary.gate)
    elif text := summary.reason or (summary.outcome and summary.outcome.text):
        echo(f"\n{text}")
    _show_section(Section("Agents", _usage_lines(run.usage())))
    steps = next_steps(run) if with_next else {}
    _show_section(Section("Next", columns([[command, effect] for command, effect in steps.items()])))


def run_line(run: Run) -> str:
    state = styled(f"{run.state:<7}", fg=STATE_COLOURS.get(run.state), bold=True)
    branch = styled(f"  on {run.summary.branch}", dim=True) if run.summary.branch else ""
    return f"{run.id}  {state}  {styled(f'{run.workflow}: {run.title}')}{branch}"


def columns(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _show_gate(gate: Gate) -> None:
    echo(f"\n{gate.title}", bold=True, fg="red" if gate.blocked else None)
    for section in gate.sections:
        _show_section(section)
    _show_section(Section("Commit message", (gate.message or "").splitlines()))
    _show_section(Section("Options", [f"{number}. {option}" for number, option in enumerate(gate.options, 1)]))


def _show_section(section: Section) -> None:
    if section.lines:
        echo()
        if section.title:
            echo(section.title, bold=True, fg=_TONES.get(section.tone))
        echo("\n".join(f"  {line}".replace("\n", "\n    ").rstrip() for line in section.lines))


def _usage_lines(usage: dict[str, Any]) -> list[str]:
    def cells(spent: dict[str, Any]) -> list[str]:
        tokens = spent["tokens_in"] + spent["tokens_out"]
        cost = "cost unknown" if spent["usd"] is None else f"${spent['usd']:.2f}"
        return [plural(spent["jobs"], "job"), duration(spent["seconds"]), f"{tokens:,} tokens, " * bool(tokens) + cost]

    return columns([[role, spent["agent"], *cells(spent)] for role, spent in usage["roles"].items()])
