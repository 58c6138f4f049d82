"""Follows a run's change through the working tree. Only live steps use this, so replay never touches it."""

import os
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base.database import database
from toprope.base.text import one_line
from toprope.engine.runs import Run
from toprope.vcs.guard import Bookmark, bookmark, fold_back
from toprope.vcs.ledger import Ledger, Trees
from toprope.vcs.workspace import Snapshots, Workspace


class Record(Struct, omit_defaults=True):
    """The optional fields are set while agents run, so that a crash leaves word of whose edits the next look finds."""

    snapshots: Snapshots
    writing_since: float | None = None
    bookmarks: dict[str, Bookmark] = {}
    writing_until: float | None = None
    """When the job's time is up."""


def other_folders(run: Run) -> list[str]:
    """Worktrees beside its checkout in which a run has an uncommitted change."""
    rows = database().rows("select workspace from ledgers where run = ? and workspace != ?", run.id, run.checkout)
    return [row[0] for row in rows if os.path.isdir(row[0])]


class Tracker:
    def __init__(self, run: Run, workspace: Workspace) -> None:
        self.run = run
        self.workspace = workspace
        self.ledgers = {prefix: Ledger(store) for prefix, store in workspace.stores.items()}
        self.branches: dict[str, str | None] = {}
        """Those that the run has settled on. No change begins on another."""
        self._lock = threading.RLock()
        self._agents = 0
        self._place = (run.id, str(workspace.root))

    def recorded(self) -> Snapshots | None:
        record = self._load()
        return record.snapshots if record else None

    def edited_since(self) -> list[str]:
        """The files that are no longer as recorded. It records nothing."""
        if not (recorded := self.recorded()):
            return []
        now = {prefix: store.snapshot() for prefix, store in self.workspace.stores.items()}
        return self.workspace.paths(recorded.current, now)

    def left_by_cancelled_run(self, with_file: str) -> list[str]:
        """Files that still hold the last cancelled change here and nothing else, if that change included this file."""
        row = database().row(
            "select ledger from ledgers join runs on run = id where workspace = ? and state = 'cancelled'"
            " order by updated desc limit 1",
            str(self.workspace.root),
        )
        if not row or with_file not in (left := decode(row[0], type=Record).snapshots).paths("included"):
            return []
        differing = {with_file, *self.workspace.paths(left.candidate, self.look().current)}
        return [path for path in self.workspace.paths(left.base, left.candidate) if path not in differing]

    def begin(self) -> Snapshots:
        """Starts a new, empty change from the files as they are."""
        return self._save(Record(Snapshots(self.opened())))

    def opened(self) -> dict[str, Trees]:
        """The files as they are, with no change yet. It records nothing."""
        opened = {prefix: ledger.open() for prefix, ledger in self.ledgers.items()}
        for prefix, branch in self.branches.items():
            self.ledgers[prefix].require_on(branch, opened[prefix].head, instead=opened[prefix].branch)
        return opened

    def close(self) -> None:
        """The change is committed. The next look begins another."""
        database().write("delete from ledgers where run = ? and workspace = ?", *self._place)

    def look(self, *, by_tool: bool = False) -> Snapshots:
        with self._lock:
            if not (record := self._load()):
                return self.begin()
            if self._agents:
                return record.snapshots
            if record.writing_since:
                return self._after_agents(record, unwatched=True)
            before = self._after_agents(record, unwatched=True) if record.bookmarks else record.snapshots
            trees = {at: self.ledgers[at].outside_edits(trees, by_tool=by_tool) for at, trees in before.trees.items()}
            for at, now in trees.items():
                if self.run.summary.branch == before.trees[at].branch:
                    self.run.summary.branch = now.branch  # The user may have renamed it.
            return before if trees == before.trees else self._save(Record(Snapshots(trees, before.notes)))

    def include(self, paths: Collection[str]) -> Snapshots:
        """Makes the user's edits to these files part of the change."""
        before, located = self.look(), [self.workspace.split(path) for path in paths]
        trees = {
            prefix: self.ledgers[prefix].include(trees, [path for at, path in located if at == prefix])
            for prefix, trees in before.trees.items()
        }
        return self._save(Record(Snapshots(trees, before.notes)))

    @contextmanager
    def agent_at_work(self, *, writes: bool, confined: bool, seconds: float | None = None) -> Iterator[None]:
        """A confined agent cannot write to git, so whatever moves there meanwhile is the user's doing, and stays."""
        with self._lock:
            self.expect_agent(writes=writes, confined=confined, seconds=seconds)
            self._agents += 1
        try:
            yield
        finally:
            with self._lock:
                self._agents -= 1
                self.catch_up()

    def expect_agent(self, *, writes: bool, confined: bool, seconds: float | None = None, hosted: bool = False) -> None:
        """The next look takes in what the agent did, even in another process."""
        with self._lock:
            record = self._load()
            if not self._agents and (writes or (record and not confined)):
                settled = record and not (writes or record.writing_since or record.bookmarks)
                snapshots = record.snapshots if record and settled else self.look()
                repositories = {} if confined else self.workspace.repositories
                marks = {at: bookmark(found, self.run.folder, hosted=hosted) for at, found in repositories.items()}
                now = time.time()
                self._save(Record(snapshots, now if writes else None, marks, seconds and now + seconds))

    def catch_up(self, *, unwatched: bool = False) -> None:
        """Takes in what agents did, once the last of them has ended."""
        with self._lock:
            if not self._agents and (record := self._load()) and (record.writing_since or record.bookmarks):
                self._after_agents(record, unwatched)

    def _after_agents(self, record: Record, unwatched: bool) -> Snapshots:
        """`unwatched` if nobody saw the job end, so that the user may have worked here since."""
        repositories, trees = self.workspace.repositories, dict(record.snapshots.trees)
        folded = (fold_back(repositories[at], mark, unwatched=unwatched) for at, mark in record.bookmarks.items())
        notes = list(filter(None, folded))
        if record.writing_since:
            until = record.writing_until if unwatched else None
            for prefix in trees:
                trees[prefix], wiped = self.ledgers[prefix].own_edits(trees[prefix], record.writing_since, until)
                notes += [
                    f"Your earlier edits to {prefix}{path} were gone after a job. They are back." for path in wiped
                ]
                notes += self._save_overwritten(prefix, trees[prefix])
            notes += self._doubts(record.snapshots, Snapshots(trees)) if unwatched else []
        return self._save(Record(Snapshots(trees, tuple(dict.fromkeys([*record.snapshots.notes, *notes])))))

    def _save_overwritten(self, prefix: str, trees: Trees) -> Iterator[str]:
        """Where the builder wrote over the user's uncommitted lines, only a snapshot still has them."""
        store = self.workspace.stores[prefix]
        for path in trees.conflicts:
            if (users := store.edits(trees.base, trees.start).get(path)) and users.is_file:
                copy = self.run.folder / f"yours-{users.blob[:8]}-{os.path.basename(path)[-100:]}"
                copy.write_bytes(store.git.raw("cat-file", "blob", users.blob))
                yield f"The builder wrote over your edits to {prefix}{path}. Your version is in {copy}"

    def _doubts(self, before: Snapshots, now: Snapshots) -> list[str]:
        meanwhile = set(self.workspace.paths(before.candidate, now.candidate))
        taken = one_line(", ".join(filter(meanwhile.__contains__, self.workspace.paths(now.base, now.candidate))), 300)
        return [f"A job was cut short. These edits count as its own, even if you made them: {taken}"] if taken else []

    def _load(self) -> Record | None:
        row = database().row("select ledger from ledgers where run = ? and workspace = ?", *self._place)
        return decode(row[0], type=Record) if row else None

    def _save(self, record: Record) -> Snapshots:
        database().write("insert or replace into ledgers values (?, ?, ?)", *self._place, encode(record))
        return record.snapshots
