"""Independent phases go through the cycle at once, each in a worktree, and then join the run's branch one by one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct

from toprope.base.paths import data_dir
from toprope.engine.context import Context
from toprope.engine.gates import Section, Suspended
from toprope.engine.progress import Activity, Progress
from toprope.engine.tracking import Tracker
from toprope.flows.changes.briefing import gather
from toprope.flows.changes.building import build
from toprope.flows.changes.change import Change, Policy, Raised, Task
from toprope.flows.changes.cycle import cycle
from toprope.harness.prompts import data, paragraphs
from toprope.vcs.replica import replica_variables, share_untracked
from toprope.vcs.workspace import Snapshots, Workspace
from toprope.vcs.worktrees import detached_worktree, remove_worktree


class Built(Struct):
    """A phase that is ready to join. Its trees are in the private store."""

    base: str
    candidate: str
    intent: str
    message: str
    summary: str
    findings: list[Raised]
    waivers: dict[str, str]
    reviewers: dict[str, str]
    manual_checks: list[str]
    notes: list[str]


class Joined(Struct):
    snapshots: Snapshots
    conflicts: list[str]
    as_reviewed: bool
    """The diff is, byte for byte, the one that the panel saw."""


class _OfPhase(Progress):
    """Tells the lines of one phase from those of the others."""

    def __init__(self, id: str, progress: Progress) -> None:
        self.id, self.progress = id, progress

    def say(self, text: str) -> None:
        self.progress.say(f"{self.id}: {text}")

    @contextmanager
    def activity(self, label: str) -> Iterator[Activity]:
        with self.progress.activity(f"{self.id} {label}") as activity:
            yield activity


def can_build_aside(context: Context) -> bool:
    def has_commit() -> bool:
        repositories = context.workspace.repositories
        if list(repositories) == [""] and context.workspace.versioned and repositories[""].position()[0]:
            return True
        context.progress.say("Phases are built at once only in a single git repository with a commit.")
        return False

    return context.step("aside", has_commit, bool)


def build_aside(context: Context, tasks: dict[str, Task], policy: Policy) -> dict[str, Built]:
    context.say(f"Building {', '.join(tasks)} at once, in {_folder(context, '*')}.")
    branches = {id: partial(_build_one, id=id, task=task, policy=policy) for id, task in tasks.items()}
    return context.child("aside").parallel(branches)


def bring_in(context: Context, change: Change, id: str, built: Built) -> None:
    """Leaves `change` ready to be settled, which runs the checks on the combined tree."""
    change.task.intent = built.intent
    for name in ("message", "summary", "findings", "waivers", "reviewers", "manual_checks", "notes"):
        setattr(change, name, getattr(built, name))
    joined = context.step("join", lambda: _join(context, built, change.paperwork.paths), Joined)
    change.snapshots = joined.snapshots
    if joined.as_reviewed:
        change.reviewed = joined.snapshots.candidate
        change.evidence["Built aside"] = [f"This diff was reviewed on tree {built.base[:10]}, and checked on this one."]
    elif joined.conflicts:
        change.note(f"It conflicted with work done meanwhile, and was redone in: {', '.join(joined.conflicts)}")
        redo = "This was built apart from other work, and conflicts with it. Its edits to these files are not in yet."
        diff = gather(context, {"": built.base}, {"": built.candidate}).diff
        files = data("files", "\n".join(joined.conflicts))
        build(
            context, change, paragraphs(redo, files, data("as it was built", diff), "Make them, and keep both sides.")
        )
    _leave_worktree(context, change, _folder(context, id))


def _folder(context: Context, id: str) -> Path:
    return data_dir() / "phases" / f"{context.run.id}-{id}"


def _build_one(context: Context, id: str, task: Task, policy: Policy) -> Built:
    repository, folder = context.workspace.repositories[""], _folder(context, id)

    def add_worktree() -> None:
        detached_worktree(repository, folder, "HEAD")
        share_untracked(repository, folder)

    def go_through_cycle() -> Built:
        inside = context.child("worktree", Workspace.at(folder))
        inside.env = context.env | replica_variables(folder)
        inside.progress = _OfPhase(id, context.progress)
        try:
            change = cycle(inside, task, policy)
        except Suspended as suspended:
            suspended.gate.sections.insert(0, Section(task.title, [f"It is being built in {folder}"]))
            if so_far := inside.tracker.recorded():
                suspended.gate.details["trees"] = [so_far.base, so_far.candidate]
            raise
        trees = change.snapshots.trees[""]
        verdicts = (change.findings, change.waivers, change.reviewers, change.manual_checks, change.notes)
        return Built(trees.base, trees.candidate, task.intent, change.message, change.summary, *verdicts)

    context.step("add", add_worktree, None)
    return context.step("built", go_through_cycle, Built)


def _leave_worktree(context: Context, change: Change, folder: Path) -> None:
    """Not before the phase has joined, so that a cancelled run loses no finished work."""
    if edited := context.step("edited-aside", lambda: _users_edits(context, folder), list[str]):
        change.note(f"{folder} is kept, for your edits there that are not in this change: {', '.join(edited)}")
    else:
        context.step("remove", lambda: remove_worktree(context.workspace.repositories[""], folder), None)


def _users_edits(context: Context, folder: Path) -> list[str]:
    tracker = Tracker(context.run, Workspace.at(folder)) if folder.is_dir() else None
    if not (tracker and (built := tracker.recorded())):
        return []
    return sorted({*built.paths("left_out")}.difference(built.paths("artifacts")).union(tracker.edited_since()))


def _join(context: Context, built: Built, not_its_own: tuple[str, ...]) -> Joined:
    """Safe to repeat: edits that are already there merge with themselves."""
    store = context.workspace.stores[""]
    theirs = store.overlay(built.candidate, built.base, not_its_own)
    with context.tracker.agent_at_work(writes=True, confined=True):
        current = context.tracker.look().current[""]
        merged, conflicts = store.merge(built.base, current, theirs)
        store.write_files(current, store.overlay(merged, current, conflicts))
    now = context.tracker.recorded() or context.tracker.look()
    base, wanted = now.base[""], store.edits(built.base, theirs)
    made = {path: edit for path, edit in store.edits(base, now.candidate[""]).items() if path not in not_its_own}
    return Joined(now, conflicts, made == wanted and wanted.keys().isdisjoint(store.edits(built.base, base)))
