"""The one or more repositories that a run works in."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from msgspec import Struct

from toprope.base.errors import UsageError
from toprope.vcs.diff import FileChange, changed_files, stream_patch
from toprope.vcs.ledger import Trees
from toprope.vcs.replica import make_replica
from toprope.vcs.repository import Repository
from toprope.vcs.store import Edit, Store

Snapshot = dict[str, str]
"""One tree per repository, by the prefix of its paths in the workspace: "" or "folder/"."""


class Snapshots(Struct, frozen=True):
    """A change as it stands, across the workspace."""

    trees: dict[str, Trees]
    notes: tuple[str, ...] = ()
    """What Toprope had to put right after an agent."""

    @property
    def base(self) -> Snapshot:
        return {prefix: trees.base for prefix, trees in self.trees.items()}

    @property
    def start(self) -> Snapshot:
        return {prefix: trees.start for prefix, trees in self.trees.items()}

    @property
    def current(self) -> Snapshot:
        return {prefix: trees.current for prefix, trees in self.trees.items()}

    @property
    def candidate(self) -> Snapshot:
        return {prefix: trees.candidate for prefix, trees in self.trees.items()}

    @property
    def empty(self) -> bool:
        return self.candidate == self.base

    def paths(
        self, which: Literal["conflicts", "included", "left_out", "artifacts", "retouched", "stashed"]
    ) -> list[str]:
        return [prefix + path for prefix, trees in self.trees.items() for path in getattr(trees, which)]


class Workspace:
    def __init__(self, root: Path, repositories: dict[str, Repository]) -> None:
        self.root = root
        self.repositories = repositories
        self.stores = {prefix: Store(repository) for prefix, repository in repositories.items()}

    @classmethod
    def at(cls, directory: Path) -> "Workspace":
        repository = Repository.at(directory)
        return cls(repository.root, {"": repository})

    @property
    def identity(self) -> str:
        """The same for every worktree of a repository."""
        return str(self.repositories[""].common_dir if "" in self.repositories else self.root)

    @property
    def versioned(self) -> dict[str, Repository]:
        """The repositories that are the user's own, in which branches are cut and commits made."""
        return {prefix: repository for prefix, repository in self.repositories.items() if not repository.private}

    def split(self, path: str) -> tuple[str, str]:
        """The prefix of the repository that holds a path, and the path within it."""
        prefix = max((prefix for prefix in self.repositories if path.startswith(prefix)), key=len, default="")
        return prefix, path.removeprefix(prefix)

    def files(self, old: Snapshot, new: Snapshot) -> list[FileChange]:
        stores = self.stores.items()
        return [file for prefix, store in stores for file in changed_files(store, old[prefix], new[prefix], prefix)]

    def edits(self, old: Snapshot, new: Snapshot) -> dict[str, Edit]:
        """Quicker than `files`, which counts lines."""
        stores = self.stores.items()
        return {at + path: edit for at, store in stores for path, edit in store.edits(old[at], new[at]).items()}

    def paths(self, old: Snapshot, new: Snapshot) -> list[str]:
        return list(self.edits(old, new))

    def uncommitted(self) -> list[str]:
        status = ("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return [at + row[3:] for at, repository in self.versioned.items() for row in repository.git.fields(*status)]

    def stream_patch(
        self, old: Snapshot, new: Snapshot, on_output: Callable[[bytes], object], options: Sequence[str] = ()
    ) -> None:
        for prefix, store in self.stores.items():
            if old[prefix] != new[prefix]:
                stream_patch(store, old[prefix], new[prefix], on_output, prefix, options)

    @contextmanager
    def replica(self, snapshot: Snapshot) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="toprope-", ignore_cleanup_errors=True) as folder:
            root = Path(folder).resolve() / self.root.name
            for prefix, store in sorted(self.stores.items()):
                make_replica(store, snapshot[prefix], store.repository.position()[0], root / prefix)
            yield root


def require_git(workspace: Workspace) -> None:
    if len(workspace.repositories) == 1 and not workspace.versioned:
        raise UsageError("This project has no git (`git.repo: none`), so there is nothing to commit or to ship.")
