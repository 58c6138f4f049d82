"""Ends a run and, if asked, takes its change out of the working tree after saving it."""

import os
import shlex
from contextlib import suppress

from toprope.base.errors import TopropeError, UsageError
from toprope.base.text import shortened
from toprope.engine.driver import Driver
from toprope.engine.runs import UNFINISHED, Run
from toprope.engine.tracking import Tracker, other_folders
from toprope.vcs.commit import recover
from toprope.vcs.workspace import Snapshot


def cancel_run(run: Run, *, discard: bool = False) -> Run:
    (mark := run.cancelling).acquire()
    try:
        return _cancel(Driver.take(run, stop_other=True), discard)
    finally:
        mark.release()


def _cancel(driver: Driver, discard: bool) -> Run:
    try:
        if (run := driver.run).state not in (*UNFINISHED, "failed"):
            raise UsageError(f"Run {run.id} is already {run.state}.")
        if not os.path.isdir(run.checkout):
            note = f"{run.checkout} is gone."
        elif discard:
            run.claim_checkout()
            note = _discard_change(_recovered(driver))
        else:
            note = _leave_change(driver)
        driver.cancel("\n".join([note, *(f"Its worktree is kept: {folder}" for folder in other_folders(run))]))
    finally:
        driver.release()
    return run


def _recovered(driver: Driver) -> Tracker:
    for store in driver.workspace.stores.values():
        recover(store, driver.run.folder)
    return Tracker(driver.run, driver.workspace)


def _leave_change(driver: Driver) -> str:
    """A job or a hook that was cut short may have taken work of the user's. Nothing keeps a run from ending."""
    notes: tuple[str, ...] = ()
    with suppress(TopropeError):
        (tracker := _recovered(driver)).catch_up(unwatched=True)
        notes = recorded.notes if (recorded := tracker.recorded()) else ()
    return "\n".join(["Its files are as it left them.", *notes])


def _discard_change(tracker: Tracker) -> str:
    """Says where the change went. The user's earlier edits stay, and so does a file that they have edited since."""
    snapshots = tracker.look() if tracker.recorded() else None
    if not snapshots or snapshots.start == snapshots.current:
        return "It has no uncommitted change here."
    workspace = tracker.workspace
    wanted = {at: workspace.stores[at].overlay(t.start, t.current, t.retouched) for at, t in snapshots.trees.items()}
    lines = [_undo(tracker, snapshots.current, wanted)] if wanted != snapshots.current else []
    if kept := workspace.paths(snapshots.start, wanted):
        lines.append(f"You edited these too, so they are left as they are: {', '.join(shortened(kept))}")
    return "\n".join([*lines, *snapshots.notes])


def _undo(tracker: Tracker, current: Snapshot, wanted: Snapshot) -> str:
    workspace, saved = tracker.workspace, tracker.run.folder / "discarded.patch"
    if saved.exists():
        saved = saved.with_name(f"discarded-{os.urandom(2).hex()}.patch")
    with saved.open("wb") as patch:
        workspace.stream_patch(wanted, current, patch.write, ["--binary"])
        patch.flush()
        os.fsync(patch.fileno())
    for prefix, store in workspace.stores.items():
        store.write_files(current[prefix], wanted[prefix])
        staged = store.repository.git("write-tree")
        as_built = store.edits(current[prefix], wanted[prefix]).keys() - store.edits(current[prefix], staged).keys()
        store.stage(staged, store.overlay(staged, wanted[prefix], as_built), known=staged)
    restore = shlex.join(["git", "-C", str(workspace.root), "apply", str(saved)])
    return f"Its change is undone. To bring it back: {restore}"
