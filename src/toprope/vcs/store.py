"""Snapshots of a working tree, kept in a private object store that no push can publish."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from toprope.base.files import write_atomically
from toprope.base.paths import state_dir
from toprope.base.text import digest
from toprope.vcs.git import Git, GitError, complaint, path_text
from toprope.vcs.repository import Repository

SUBMODULE_MODE = "160000"

# Scaffolding commits must work without a configured identity, and come out the same each time.
_NOBODY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "toprope"), ("EMAIL", "toprope@localhost"), ("DATE", "@1 +0000"))
}


class Edit(NamedTuple):
    status: str
    """A, D, M, or T for a change of type."""
    mode: str
    blob: str
    raw_path: bytes

    @property
    def is_file(self) -> bool:
        return self.status != "D" and self.mode != SUBMODULE_MODE


class Store:
    """Reads the repository's objects and writes only its own."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.objects = state_dir("stores", digest(str(repository.common_dir)))
        self.git = repository.git.with_env(GIT_OBJECT_DIRECTORY=str(self.objects))
        self.edits = lru_cache(16)(self._edits)
        """Trees never change, and a run asks about the same few again and again."""
        alternates = self.objects / "info" / "alternates"
        if not alternates.exists():
            (self.objects / "pack").mkdir(exist_ok=True)
            alternates.parent.mkdir(exist_ok=True)
            write_atomically(alternates, bytes(repository.common_dir / "objects") + b"\n")

    @contextmanager
    def scratch_index(self, *, copy: bool = False) -> Iterator[Git]:
        """Git with an index of its own. A copy of the real one spares hashing the files that have not changed."""
        with tempfile.TemporaryDirectory(prefix="toprope-") as folder:
            index = Path(folder, "index")
            if copy and self.repository.index.exists():
                shutil.copy2(self.repository.index, index)  # With its time, which git needs to spot racy entries.
            yield self.git.with_env(GIT_INDEX_FILE=str(index))

    def snapshot(self) -> str:
        """The tree of every file that is not ignored, staged or not."""
        with self.scratch_index(copy=True) as git:
            add_all(git)
            return git("write-tree")

    def _edits(self, old: str, new: str) -> Mapping[str, Edit]:
        if old == new:
            return {}
        fields = self.git.raw("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new).split(
            b"\0"
        )
        rows = ((meta.decode().split(), path) for meta, path in zip(fields[::2], fields[1::2], strict=False))
        return {path_text(path): Edit(meta[4], meta[1], meta[3], path) for meta, path in rows}

    def overlay(self, base: str, source: str, paths: Collection[str]) -> str:
        """`base`, with these paths as `source` has them."""
        edits = self.edits(base, source) if paths else {}
        chosen = [edits[path] for path in paths if path in edits]
        if len(chosen) in (0, len(edits)):
            return source if chosen else base
        with self.scratch_index() as git:
            git("read-tree", base)
            git("update-index", "-z", "--index-info", stdin=_entries(chosen))
            return git("write-tree")

    def merge(self, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
        """Both sides' edits to `base`, and the paths where they overlap. Those are taken from `theirs`."""
        if base in (ours, theirs) or ours == theirs:
            return (ours if base == theirs else theirs), []
        our_paths, their_paths = self.edits(base, ours).keys(), self.edits(base, theirs).keys()
        combined = self.overlay(ours, theirs, their_paths)
        if not (shared := our_paths & their_paths):
            return combined, []
        # Git merges only the shared files, so that its guesses about renames cannot move an edit elsewhere.
        root = self._commit(base)
        sides = [self._commit(self.overlay(base, side, shared), "-p", root) for side in (ours, theirs)]
        merged, *conflicts = self.git.fields(
            "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides, accept=(0, 1)
        )
        return self.overlay(combined, merged, shared - set(conflicts)), sorted(shared & set(conflicts))

    def write_files(self, current: str, wanted: str, paths: Collection[str] | None = None) -> None:
        """Makes files of the working tree, which is `current`, what they are in `wanted`. The index is left alone."""
        target = wanted if paths is None else self.overlay(current, wanted, paths)
        with self.scratch_index(copy=True) as git:
            git("read-tree", "--reset", current)
            git("update-index", "-q", "--refresh", accept=(0, 1))
            git("read-tree", "--no-recurse-submodules", "-m", "-u", current, target)

    def stage(self, staged: str, wanted: str, *, known: str) -> None:
        """Makes the real index, which holds `staged`, hold `wanted`. The repository has the tree `known`."""
        if wanted != known:
            self.publish(wanted, known)
        self.repository.git("update-index", "-z", "--index-info", stdin=_entries(self.edits(staged, wanted).values()))
        self.repository.git("update-index", "-q", "--refresh", accept=(0, 1, 128))

    def publish(self, tree: str, known: str) -> None:
        """Copies into the repository what `tree` holds beyond the tree `known`."""
        pack = self.git.raw("pack-objects", "--revs", "--quiet", "--stdout", stdin=f"{tree}\n^{known}\n".encode())
        self.repository.git("unpack-objects", "-q", stdin=pack)

    def _commit(self, tree: str, *parents: str) -> str:
        return self.git.with_env(**_NOBODY)("commit-tree", "--no-gpg-sign", "-m", "snapshot", *parents, tree)


def _entries(edits: Iterable[Edit]) -> bytes:
    return b"".join(f"{edit.mode} {edit.blob}\t".encode() + edit.raw_path + b"\0" for edit in edits)


def add_all(git: Git) -> None:
    """Passes over what git cannot add at all, such as a nested repository without a commit, but not a failed write."""
    done = git.with_env(LC_ALL="C").attempt("-c", "core.safecrlf=false", "add", "--all", "--ignore-errors")
    if done.returncode not in (0, 1) or b"failed to insert into database" in done.stderr:
        raise GitError(f"Cannot take a snapshot of {git.directory}: {complaint(done)}")


def expire_snapshots(objects: Path, unused_since: float) -> None:
    """Git renews the time of each loose object that a snapshot holds. Not so for the packs of files over 512 MB."""
    stale = unused_since - 60  # The file system's clock is coarse.
    loose = list(objects.glob("[0-9a-f][0-9a-f]/*"))
    expired = [file for file in loose if _changed_before(file, stale)]
    packs = [file for file in objects.glob("pack/*") if _changed_before(file, stale)]
    for file in expired + packs * (len(expired) == len(loose)):
        file.unlink(missing_ok=True)


def _changed_before(file: Path, moment: float) -> bool:
    try:
        return file.stat().st_mtime < moment
    except FileNotFoundError:
        return False
