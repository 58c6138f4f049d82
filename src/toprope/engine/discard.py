"""Takes a run's change out of the working tree, after saving it."""

import os
import shlex

from toprope.engine.tracking import Tracker


def discard_change(tracker: Tracker) -> str:
    """Says where the change went. The user's own edits stay, in shared files too."""
    snapshots = tracker.look() if tracker.recorded() else None
    if not snapshots or snapshots.start == snapshots.current:
        return "It had changed nothing."
    workspace, saved = tracker.workspace, tracker.run.folder / "discarded.patch"
    if saved.exists():
        saved = saved.with_name(f"discarded-{os.urandom(2).hex()}.patch")
    with saved.open("wb") as patch:
        workspace.stream_patch(snapshots.start, snapshots.current, patch.write, ["--binary"])
        patch.flush()
        os.fsync(patch.fileno())
    for prefix, trees in snapshots.trees.items():
        workspace.stores[prefix].write_files(trees.current, trees.start)
    restore = shlex.join(["git", "-C", str(workspace.root), "apply", str(saved)])
    return f"Its change is undone. To bring it back: {restore}"
