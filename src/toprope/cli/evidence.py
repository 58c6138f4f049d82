"""What a run has to show: its change, and its checks' output."""

import codecs
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import ValidationError
from msgspec.json import decode

from toprope.base.process import Capture
from toprope.engine.journal import Journal
from toprope.engine.runs import Run
from toprope.engine.tracking import Tracker
from toprope.flows.changes.change import CheckResult
from toprope.flows.changes.committing import records_of_run
from toprope.project.topology import workspace_at
from toprope.vcs.diff import FileChange, stream_patch
from toprope.vcs.workspace import Snapshot, Workspace

MAX_FILE_PATCH_BYTES = 8 << 20


class RunChange(NamedTuple):
    workspace: Workspace
    old: Snapshot
    new: Snapshot

    @classmethod
    def of(cls, run: Run) -> "RunChange":
        """What the open gate is about, or the uncommitted change or, once there is none, all that the run committed."""
        workspace = workspace_at(Path(run.checkout))
        if run.summary.gate and (trees := run.summary.gate.details.get("trees")):
            return cls(workspace, *trees)
        if snapshots := Tracker(run, workspace).recorded():
            return cls(workspace, snapshots.base, snapshots.candidate)
        old = {prefix: repository.empty_tree for prefix, repository in workspace.repositories.items()}
        new, records = dict(old), records_of_run(run.id)
        old |= {record.repository: record.parent_tree for record in reversed(records)}
        return cls(workspace, old, new | {record.repository: record.tree for record in records})

    def files(self) -> list[FileChange]:
        return self.workspace.files(self.old, self.new)

    def patch_lines(self) -> Iterator[str]:
        with tempfile.TemporaryFile() as patch:
            self.workspace.stream_patch(self.old, self.new, patch.write)
            patch.seek(0)
            yield from codecs.iterdecode(patch, "utf-8", "replace")

    def patch_of(self, path: str) -> str:
        (prefix, within), patch = self.workspace.split(path), Capture(MAX_FILE_PATCH_BYTES)
        only = ["--", f":(literal){within}"]
        stream_patch(self.workspace.stores[prefix], self.old[prefix], self.new[prefix], patch.add, prefix, only)
        return patch.text()


def step_name(key: str) -> str:
    return key.rpartition("/")[2].partition("#")[0]


def last_checks(run: Run) -> list[CheckResult]:
    """The latest result of each check that ran."""
    latest = {}
    for step in sorted(Journal(run.id).steps(), key=lambda step: step.updated):
        if step.result and step_name(step.key) == "check":
            try:
                result = decode(step.result, type=CheckResult)
            except ValidationError:
                continue  # A user's workflow has a step of that name.
            latest[result.command] = result
    return [result for result in latest.values() if result.status != "skipped"]
