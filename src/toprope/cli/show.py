"""A run as the user sees it, in text or JSON."""

from typing import Any

import click
from msgspec.structs import asdict

from toprope.base.chat import escalation_advice, in_chat
from toprope.base.text import duration, one_line, plural, printable
from toprope.cli.output import echo, print_json, styled, width, wrapped
from toprope.engine.gates import Gate, Section
from toprope.engine.runs import Run

STATE_COLOURS = {"running": "blue", "waiting": "yellow", "blocked": "red", "done": "green", "failed": "red"}
TONES = {"good": "green", "warning": "yellow", "bad": "red"}
_EXIT_CODES = {"done": 0, "running": 3, "waiting": 3, "blocked": 4}
_ARGUMENTS = {"revise": ' "what to change"', "answer": ' "your answer"', "waive": ' "the reason"'}
_QUESTIONS = ("question", "picker")
"""Gates that come one after another, where the costs would only push the question out of sight."""
_FOR_THE_AGENT = "Show the user the text above in full, and stop. Run one of these only with the answer that they give."


def exit_code(run: Run) -> int:
    return run.summary.outcome.exit_code if run.summary.outcome else _EXIT_CODES.get(run.state, 1)


def next_steps(run: Run) -> dict[str, str]:
    """The commands that lead on from here, each with what it does."""
    steps = _ways_on(run)
    return {_for_chat(command, run): effect for command, effect in steps.items()} if in_chat() else steps


def _for_chat(command: str, run: Run) -> str:
    """A shell tool does not wait long, and much can happen between showing a gate and answering it."""
    action, gate = command.split()[1], run.summary.gate
    flags = {"wait": " --timeout 90", "diff": "", "cancel": "", "resume": " --detach", "submit": " --detach"}
    added = flags.get(action, f" --gate {gate and gate.id} --detach")
    return command.replace(run.id, run.id + added, 1).replace('"', "'")


def _ways_on(run: Run) -> dict[str, str]:
    if run.state == "running":
        return {f"toprope wait {run.id}": "follow it to its next stop"}
    if run.state in ("done", "cancelled"):
        return {}
    gate = run.summary.gate
    choices = gate.plain_choices.items() if gate else [("resume", "go on from the last finished step")]
    steps = {f"toprope diff {run.id}": "read the change"} if gate and gate.files else {}
    for job in _hosted_jobs(run):
        steps[f"toprope submit --run {run.id} --job {job['id']} 'RESULT'"] = f"hand in the {job['role']}'s last message"
    steps |= {f"toprope {action} {run.id}{_ARGUMENTS.get(action, '')}": effect for action, effect in choices}
    if gate and gate.qa:
        steps[f'toprope revise {run.id} --fail {next(iter(gate.qa))} "what you saw"'] = "have a failed QA row fixed"
    if gate and gate.suggestions:
        steps[f"toprope revise {run.id} --pick {gate.suggestions[0]}"] = (
            "fix only this" if gate.kind == "pick" else "apply a suggestion"
        )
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
    } | ({"jobs": jobs} if (jobs := _hosted_jobs(run)) else {})


def show_run(run: Run, as_json: bool, *, with_next: bool = True) -> None:
    if as_json:
        print_json(run_as_json(run))
        return
    summary = run.summary
    click.echo(run_line(run))
    if summary.gate:
        _show_gate(summary.gate)
        jobs = [[str(job["id"]), job["subagent"], job["brief"]] for job in _hosted_jobs(run)]
        _show_section(Section("Jobs (number, subagent if installed, brief)", columns(jobs)))
    elif text := summary.reason or (summary.outcome and summary.outcome.text):
        echo(f"\n{text}")
    if not (summary.gate and summary.gate.kind in _QUESTIONS):
        _show_section(Section("Agents", _usage_lines(run.usage())))
    steps = next_steps(run) if with_next else {}
    lines = columns([[command, effect] for command, effect in steps.items()])
    if any(len(line) + 2 > width() for line in lines):
        lines = [f"{command}\n{effect}" for command, effect in steps.items()]
    asks_user = steps and summary.gate and summary.gate.choices
    advice = [_FOR_THE_AGENT, *escalation_advice()] if asks_user and in_chat() else []
    _show_section(Section("Next", [*advice, *lines]))


def run_line(run: Run, state_width: int = 7) -> str:
    state = styled(run.state.ljust(state_width), fg=STATE_COLOURS.get(run.state), bold=True)
    title, branch = f"{run.workflow}: {run.title}", f"  on {run.summary.branch}" if run.summary.branch else ""
    room = width() - len(f"{run.id}  {run.state:<{state_width}}  ")
    gap = f"\n{' ' * (width() - room - 2)}" if branch and len(title + branch) > room else ""
    return f"{run.id}  {state}  {styled(one_line(title, max(room, 20)))}{gap}{branch and styled(branch, dim=True)}"


def columns(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _hosted_jobs(run: Run) -> list[dict[str, Any]]:
    if not (run.summary.gate and run.summary.gate.kind == "jobs"):
        return []
    from toprope.engine.hosting import brief_file, pending_jobs

    return [
        {"id": job.id, "role": job.role, "subagent": f"toprope-{job.role}", "brief": str(brief_file(job))}
        for job in pending_jobs(run.id)
    ]


def _show_gate(gate: Gate) -> None:
    echo(f"\n{wrapped(gate.title)}", bold=True, fg="red" if gate.blocked else None)
    for section in (*gate.sections, *gate.closing_sections):
        _show_section(section)


def _show_section(section: Section) -> None:
    if section.lines:
        echo()
        if section.title:
            echo(section.title, bold=True, fg=TONES.get(section.tone))
        text = "\n".join(f"  {line}".replace("\n", "\n    ").rstrip() for line in section.lines)
        echo(wrapped(printable(text)))


def _usage_lines(usage: dict[str, Any]) -> list[str]:
    def cells(spent: dict[str, Any]) -> list[str]:
        tokens = spent["tokens_in"] + spent["tokens_out"]
        cost = "cost unknown" if spent["usd"] is None else f"${spent['usd']:.2f}"
        return [plural(spent["jobs"], "job"), duration(spent["seconds"]), f"{tokens:,} tokens, " * bool(tokens) + cost]

    return columns([[role, spent["agent"], *cells(spent)] for role, spent in usage["roles"].items()])
