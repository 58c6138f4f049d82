"""Changes several folders and the lock as one.

Everything new is first built beside its place. Then a journal is written, and from there on only renames remain:
signals wait for them, and if the process is killed outright, the next command finishes them.
"""

import json
import os
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from toprope.base.files import write_atomically
from toprope.base.locks import slot
from toprope.base.paths import state_dir
from toprope.skills.install.content import Files, write_files
from toprope.skills.install.lock import Entry, Lock
from toprope.skills.install.scope import Scope

STAGING = ".toprope-staging"


class Replacement(NamedTuple):
    content: Files | str | None
    """A folder's files, a link's target, or nothing."""
    save: bool = False
    """Whether what is there now is the user's."""


class Transaction:
    """Reads only, until `commit`, which needs `changing`."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.lock = scope, Lock(scope)
        self._journal = scope.journal_file
        self._receipts = self._journal.with_suffix(".receipts")

    @cached_property
    def receipts(self) -> set[str]:
        """Hashes of all that was installed here. They tell a version that the lock has left behind from an edit."""
        return set(self._receipts.read_text().split() if self._receipts.exists() else ())

    def commit(
        self, replacements: dict[Path, Replacement], entries: dict[str, Entry | None], receipts: list[str]
    ) -> dict[Path, Path]:
        """Returns where each of the user's own paths was saved."""
        moves = {str(path): replacement.content is not None for path, replacement in replacements.items()}
        journal = {"moves": moves, "entries": entries, "ready": False}
        self._write(journal)
        try:
            saved = self._prepare(replacements, entries, receipts)
        except BaseException:
            self._clean(journal)
            raise
        with _undisturbed():
            self._write(journal | {"ready": True})
            self._finish(journal)
        return saved

    def recover(self) -> None:
        journal = json.loads(self._journal.read_text())
        with _undisturbed():
            if journal["ready"]:
                for path in map(Path, journal["moves"]):
                    if _is_pending(path, journal["moves"][str(path)]) and os.path.lexists(path):
                        _save(path)  # It may have been edited since.
                self._stage_lock(journal["entries"])
                self._finish(journal)
            else:
                self._clean(journal)

    def _write(self, journal: dict[str, Any]) -> None:
        write_atomically(state_dir(self._journal.parent.name) / self._journal.name, json.dumps(journal).encode())

    def _prepare(
        self, replacements: dict[Path, Replacement], entries: dict[str, Entry | None], receipts: list[str]
    ) -> dict[Path, Path]:
        for parent in {path.parent for path in replacements}:
            shutil.rmtree(parent / STAGING, ignore_errors=True)
            (parent / STAGING).mkdir(parents=True)
            for side in ("new", "old"):
                (parent / STAGING / side).mkdir()
        for path, (content, _) in replacements.items():
            if isinstance(content, str):
                os.symlink(content, _staged(path, "new"))
            elif content:
                write_files(content, _staged(path, "new"))
        self._stage_lock(entries)
        fresh = set(receipts).difference(self.receipts)
        with self._receipts.open("a") as file:
            file.writelines(f"{receipt}\n" for receipt in fresh)
        return {path: _save(path) for path, replacement in replacements.items() if replacement.save}

    @property
    def _staged_lock(self) -> Path:
        return Path(os.path.realpath(self.lock.file) + STAGING)

    def _stage_lock(self, entries: dict[str, Entry | None]) -> None:
        if entries:
            self._staged_lock.parent.mkdir(parents=True, exist_ok=True)
            self._staged_lock.unlink(missing_ok=True)
            self._staged_lock.write_text(self.lock.text_with(entries), encoding="utf-8")

    def _finish(self, journal: dict[str, Any]) -> None:
        for name, has_new in journal["moves"].items():
            if _is_pending(path := Path(name), has_new):
                if os.path.lexists(path):
                    path.rename(_staged(path, "old"))
                if has_new:
                    _staged(path, "new").rename(path)
        if journal["entries"]:
            self._staged_lock.replace(os.path.realpath(self.lock.file))
        self._write(journal | {"ready": False})
        self._clean(journal)

    def _clean(self, journal: dict[str, Any]) -> None:
        for parent in {os.path.dirname(path) for path in journal["moves"]}:
            shutil.rmtree(Path(parent, STAGING), ignore_errors=True)
        self._staged_lock.unlink(missing_ok=True)
        self._journal.unlink()


@contextmanager
def changing(scope: Scope) -> Iterator[Transaction]:
    """Waits for other commands in this scope, and settles one that was killed."""
    with slot(f"skills-{scope.journal_file.stem}", 1):
        if scope.journal_file.exists():
            Transaction(scope).recover()
        yield Transaction(Scope(scope.base, scope.is_user))


def _staged(path: Path, side: str) -> Path:
    return Path(path.parent, STAGING, side, path.name)


def _is_pending(path: Path, has_new: bool) -> bool:
    if has_new:
        return os.path.lexists(_staged(path, "new"))
    return _staged(path, "old").parent.exists() and not os.path.lexists(_staged(path, "old"))


def _save(path: Path) -> Path:
    from tempfile import mkdtemp

    kept = Path(mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=state_dir("saved", "skills")), path.name)
    if path.is_dir() and not path.is_symlink():
        return Path(shutil.copytree(path, kept, symlinks=True))
    return Path(shutil.copy2(path, kept, follow_symlinks=False))


@contextmanager
def _undisturbed() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
