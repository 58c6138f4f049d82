"""The commits that shipping itself makes: a learning, and files that the user adds at the gate."""

import os
import re

from toprope.engine.context import Context
from toprope.flows.changes.briefing import describe_findings
from toprope.flows.changes.change import QUICK, Change, Task
from toprope.flows.changes.committing import Record, approve_and_commit, commit_unasked
from toprope.flows.changes.cycle import settle
from toprope.flows.changes.greening import prepare_checks
from toprope.flows.compound import draft_learning
from toprope.flows.planning.pages import Page, write_pages
from toprope.flows.shipping.describing import diff_of, ends, messages
from toprope.flows.shipping.outgoing import Outgoing
from toprope.flows.shipping.shipment import Shipment
from toprope.flows.trust import require_trust
from toprope.harness.prompts import paragraphs
from toprope.vcs.workspace import Snapshots


def commit_files(context: Context, paths: list[str]) -> None:
    """The user's own edits, through the checks and the code gate."""
    require_trust(context, context.launch.project.commands)
    change = _change_of(context, paths, f"Update {', '.join(paths[:3])}")
    change.waivers = prepare_checks(context)
    settle(context, change)
    approve_and_commit(context, change)


def left_behind(context: Context) -> list[str]:
    return context.step("uncommitted", context.workspace.uncommitted, list[str])


def propose_learning(context: Context, parts: list[Outgoing]) -> list[Page]:
    """Once for a branch: work that is out already, or that brings its own learning, has had its chance."""
    if not context.config.knowledge.write or all(part.pull for part in parts):
        return []
    files = context.step("files", lambda: context.workspace.paths(*ends(context, parts)), list[str])
    if any(path.startswith(f"{_from_root(context, context.config.artifacts.solutions)}/") for path in files):
        return []
    findings = [found for part in parts for judged in part.commits if judged.record for found in judged.record.findings]
    story = paragraphs(messages(context, parts), describe_findings(findings))
    pages, dirty = draft_learning(context, story, diff_of(context, parts)).pages, left_behind(context)
    return [page for page in pages if _from_root(context, page.path) not in dirty]


def commit_learning(context: Context, shipment: Shipment) -> list[Record]:
    pages, shipment.learning = shipment.learning, []
    if not pages:
        return []
    if not write_pages(context, pages):
        context.say("The learning is left out, as one of its pages was edited after it was drafted.")
        return []
    typed = all(re.match(r"\w+(\(.*\))?!?: ", judged.subject) for part in shipment.parts for judged in part.commits)
    paths = [_from_root(context, page.path) for page in pages]
    change = _change_of(context, paths, "docs: record a learning" if typed else "Record a learning")
    context.say(f"Committing a learning: {', '.join(paths)}")
    return commit_unasked(context, change, bookkeeping=True)


def _change_of(context: Context, paths: list[str], message: str) -> Change:
    def take() -> Snapshots:
        context.tracker.begin()
        return context.tracker.include(paths)

    return Change(Task(message), QUICK, context.step("take", take, Snapshots, paths), message)


def _from_root(context: Context, path: str) -> str:
    return os.path.relpath(context.project_root / path, context.workspace.root)
