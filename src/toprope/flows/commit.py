"""One well-described local commit of the user's own edits. Its record says that nothing was checked or reviewed."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from toprope.engine.context import Context
from toprope.engine.gates import Answer, Choices, Gate, Outcome, Section
from toprope.flows.changes.branching import BranchMode, begin_on_branch
from toprope.flows.changes.briefing import gather
from toprope.flows.changes.change import QUICK, Change, Task
from toprope.flows.changes.committing import HOOKS, commit_change, committed_outcome
from toprope.flows.changes.flags import flags_for
from toprope.flows.changes.targets import within
from toprope.flows.roles import role
from toprope.flows.trust import require_trust_to_read
from toprope.harness.prompts import data, paragraphs
from toprope.vcs.ledger import Trees
from toprope.vcs.spans import narrowed
from toprope.vcs.workspace import Snapshots, require_git

NOTHING = "There is nothing to commit."


class Description(Struct):
    commit_message: Annotated[str, Meta(pattern=r"\S")]


COMMITTER = role("committer", Description)


def commit(
    context: Context, paths: Sequence[str] = (), hint: str = "", message: str = "", branch: BranchMode = "infer"
) -> Outcome:
    require_git(context.workspace)
    change = Change(Task(hint), QUICK, _chosen(context, paths), message)
    if change.snapshots.empty:
        return Outcome(NOTHING, {"commits": []})
    change.message = message or _describe(context, change)
    begin_on_branch(context, change.message.splitlines()[0], branch)
    first = change.snapshots
    while not (chosen := _chosen(context, paths, first)).empty:
        change.snapshots = chosen
        approval = _confirm_secrets(context, change)
        committed = commit_change(context, change, approval.via if approval else None)
        if not isinstance(committed, str):
            return committed_outcome(change, committed)
        answer = context.gate(_rejection(change, committed))
        change.message = answer.message or change.message
        if answer.action == "waive":
            change.waivers[HOOKS] = answer.text
    return Outcome(NOTHING, {"commits": []})


def _chosen(context: Context, paths: Sequence[str], first: Snapshots | None = None) -> Snapshots:
    """The given paths, or else what is staged, or else every edit. After the `first` look, it never widens."""

    def choose() -> Snapshots:
        opened = context.tracker.opened()
        staged = {at: repository.git("write-tree") for at, repository in context.workspace.versioned.items()}
        is_partial = first.paths("left_out") if first else any(tree != opened[at].base for at, tree in staged.items())
        use_index = not paths and is_partial
        wanted = paths or ([""] if use_index or not first else context.workspace.paths(first.base, first.candidate))
        chosen = {}
        for at, now in opened.items():
            store = context.workspace.stores[at]
            source = now.base if at not in staged else staged[at] if use_index else now.current
            tree = narrowed(store, now.base, source, within(context, at, wanted))
            rest = tuple(store.edits(tree, now.current)) if at in staged else ()
            chosen[at] = Trees(now.head, now.branch, now.base, now.base, now.current, tree, left_out=rest)
        return Snapshots(chosen)

    return context.step("choose", choose, Snapshots)


def _describe(context: Context, change: Change) -> str:
    require_trust_to_read(context)
    materials = gather(context, change.snapshots.base, change.snapshots.candidate)
    repositories = context.workspace.repositories.values()
    subjects = context.step("conventions", lambda: "\n".join(found.recent_subjects() for found in repositories), str)
    prompt = paragraphs(
        data("what the author says", change.task.intent),
        data("project rules", materials.rules),
        data("recent commit subjects", subjects),
        data("diff", materials.diff),
    )
    return context.agent(COMMITTER, prompt).value.commit_message.strip()


def _confirm_secrets(context: Context, change: Change) -> Answer | None:
    """The one thing that is asked about, because a commit makes it hard to take back."""
    now = change.snapshots
    flags = context.step("flags", lambda: flags_for(context.workspace, now), list[str])
    if not (secrets := [flag for flag in flags if flag.endswith("looks like a secret")]):
        return None
    advice = Section("", ["To leave them out, cancel, then name or stage the files that you want."])
    sections = [Section("Look twice", secrets, "warning"), advice]
    gate = Gate(
        "secrets", "Commit these too?", {"approve": "commit them"}, False, sections, [], secrets, change.message
    )
    answer = context.gate(gate, now.candidate)
    change.message = answer.message or change.message
    return answer


def _rejection(change: Change, reason: str) -> Gate:
    choices: Choices = {
        "approve": "try again with the files as they are now; -m gives another message",
        "resume": "try again",
        "waive": "commit without the pre-commit and commit-msg hooks",
    }
    advice = Section("", ["If a hook rewrote files that you had staged, stage them again first."])
    sections = [Section("Git said", reason.splitlines()[-25:], "bad"), advice]
    return Gate("commit", "Git refused the commit.", choices, True, sections, message=change.message)
