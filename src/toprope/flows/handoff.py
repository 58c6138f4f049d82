"""A short brief from which a fresh session can go on. It is made from the record, with no agent."""

import shlex
from pathlib import Path

from toprope.base.paths import state_dir
from toprope.base.text import clip
from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.engine.runs import Run
from toprope.flows.changes.committing import records_of_run
from toprope.flows.planning.documents import account_of, keep, write_document
from toprope.flows.planning.plan_draft import bullets, flat
from toprope.harness.prompts import paragraphs
from toprope.vcs.repository import Repository

_NEXT = {"scout": "plan", "spec": "plan", "plan": "implement"}


def hand_off(context: Context, text: str) -> Outcome:
    """Ends a flow with a brief for `work`."""
    keep(context, text)
    return context.step("handoff", lambda: write_handoff(context.run.title, text, "work {file}"), Outcome)


def hand_off_run(run: Run, notes: str) -> Outcome:
    """A plan that has a file is named, and any other result is copied in."""
    document, gate = account_of(run.id), run.summary.gate
    plan = Path(run.checkout, document.path) if document and document.path else None
    standing = [
        f"Run {run.id} ({run.workflow}) is {run.state}, in {run.checkout}.",
        *([f"Its branch is {run.summary.branch}."] if run.summary.branch else []),
        *([f"The plan, with the status of each phase, is {plan}."] if plan else []),
        *(f"Committed {record.commit[:10]}: {record.subject}" for record in records_of_run(run.id)[-20:]),
        *([f"It stopped at: {run.summary.reason}"] if run.summary.reason else []),
        *([f"Uncommitted: {clip(', '.join(gate.files), 1000)}"] if gate and gate.files else []),
    ]
    body = document.text if document and not plan else f"# {flat(run.title)}"
    text = paragraphs(body, bullets("## Where it stands\n", standing), f"## What is left\n\n{notes}" if notes else "")
    return write_handoff(run.title, text, _continuation(run, plan, notes))


def hand_off_notes(directory: Path, notes: str) -> Outcome:
    """For work that no run is doing."""
    standing = []
    if repository := Repository.find(directory):
        standing.append(f"The checkout is {repository.root}, on {repository.position()[1] or 'no branch'}.")
        standing += [f"Recent commit: {subject}" for subject in repository.recent_subjects(5).splitlines()]
        changed = [row[3:] for row in repository.git.fields("status", "--porcelain", "--no-renames", "-z")]
        standing += [f"Uncommitted: {clip(', '.join(changed), 1000)}"] if changed else []
    return write_handoff(notes, paragraphs(notes, bullets("## Where it stands\n", standing)), "work {file}")


def write_handoff(title: str, text: str, continuation: str) -> Outcome:
    """Outside the repository. In `continuation`, `{file}` stands for the brief."""
    file = write_document(state_dir("handoffs"), title, text)
    command = f"toprope {continuation.replace('{file}', shlex.quote(str(file)))}"
    return Outcome(f"Wrote {file}\nContinue with: {command}", {"path": str(file), "command": command, "brief": text})


def _continuation(run: Run, plan: Path | None, notes: str) -> str:
    if run.state not in ("done", "cancelled"):
        return f"resume {run.id}"
    result = run.summary.outcome.data if run.summary.outcome else {}
    if "commits" in result and not result.get("next_phase"):
        return "work {file}" if notes or "shipped" in result else "ship"
    return f"work {shlex.quote(str(plan))}" if plan else f"{_NEXT.get(run.workflow, 'work')} {{file}}"
