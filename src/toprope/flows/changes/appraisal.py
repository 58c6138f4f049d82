"""One panel's findings on a target that no run has built."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from toprope.engine.context import Context
from toprope.flows.changes.change import Change, Policy, Task
from toprope.flows.changes.reviewing import review
from toprope.flows.changes.targets import Target
from toprope.flows.roles import VALIDATOR
from toprope.harness.job import Role
from toprope.harness.prompts import paragraphs
from toprope.vcs.ledger import Trees
from toprope.vcs.replica import make_replica
from toprope.vcs.workspace import Snapshots, Workspace

_AGENT_SETTINGS = re.compile(
    r"(?i)(^|/)(\.(claude|codex|pi|agents|opencode|gemini)(/|$)|(AGENTS|CLAUDE|GEMINI)(\.\w+)?\.md$"
    r"|\.mcp\.json$|opencode\.jsonc?$|\.env$)"
)
_NO_INTENT = "None was given. Take it from the change itself."


class Appraised(Change):
    """Its fixes are verified, and it gets no second review, which could reopen what the user chose to leave."""

    needs_review = False


def appraise(context: Context, target: Target, intent: str, role: Role[Any]) -> Change:
    trees = {at: Trees(None, None, old, old, target.new[at], target.new[at]) for at, old in target.old.items()}
    task = Task(paragraphs(intent, target.story) or _NO_INTENT)
    change = Appraised(task, Policy((role,), fix_passes=2, may_be_empty=True), Snapshots(trees))
    with _files_of(context, target) as place:
        review(place, change)
    if role is VALIDATOR and task.intent == _NO_INTENT:
        change.note('No intent was given, so it was inferred. Give one: toprope validate "what it should do"')
    for raised in change.findings:
        if role is VALIDATOR and raised.finding.title.startswith("Not met: "):
            raised.finding.severity = "critical"
    return change


@contextmanager
def _files_of(context: Context, target: Target) -> Iterator[Context]:
    """What is not checked out is read in a copy. That outlives a block, so that `resume` finds it."""
    if target.checked_out:
        yield context.child("panel")
        return
    root = context.run.folder / "copy" / context.workspace.root.name
    context.step("copy", lambda: _copy(context.workspace, target, root), None)
    yield context.child("panel", Workspace(root, context.workspace.repositories))
    context.step("tidy", lambda: shutil.rmtree(root.parent, ignore_errors=True), None)


def _copy(workspace: Workspace, target: Target, root: Path) -> None:
    """An agent CLI obeys the settings and hooks in its folder, so those stay the user's, not a stranger's."""
    shutil.rmtree(root, ignore_errors=True)
    for at, store in sorted(workspace.stores.items()):
        head = store.repository.position()[0]
        own = store.repository.tree_of(head)
        settings = [path for path in store.edits(target.new[at], own) if _AGENT_SETTINGS.search(path)]
        make_replica(store, store.overlay(target.new[at], own, settings), head, root / at)
