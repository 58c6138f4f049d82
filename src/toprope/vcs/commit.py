"""Commits exactly the candidate tree through `git commit`, beside whatever else the user has staged or edited."""

import shlex
import sys
from pathlib import Path

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base.errors import TopropeError
from toprope.base.files import write_atomically
from toprope.base.text import digest, uncoloured
from toprope.vcs.git import complaint
from toprope.vcs.ledger import Trees
from toprope.vcs.store import Store


class CommitRejected(TopropeError):
    """A hook, or signing, stopped the commit. HEAD has not moved."""


class _Attempt(Struct):
    """On disk for as long as a hook may be holding the user's files."""

    trees: Trees
    index_before: str
    index_during: str


def commit_candidate(store: Store, trees: Trees, message: str, *, folder: Path, hooks: bool = True) -> str:
    """Safe to repeat. What `recover` needs is kept in `folder`."""
    recover(store, folder)
    if commit := existing_commit(store, trees):
        return commit
    repository = store.repository
    repository.require_no_operation()
    repository.require_merged()
    if repository.position() != (trees.head, trees.branch):
        raise CommitRejected("HEAD has moved since the change was shown.")
    store.publish(trees.candidate, trees.base)
    staged, stash = repository.git("write-tree"), repository.resolve("refs/stash")
    attempt = _Attempt(trees, staged, store.merge(trees.base, staged, trees.candidate)[0])
    write_atomically(record := _record(store, folder), encode(attempt))
    try:
        # The real index comes first. Git can finish after a crash, and an index that lagged would stage a revert.
        store.stage(staged, attempt.index_during, known=trees.candidate)
        return _commit(store, trees, message, hooks)
    except BaseException:
        _put_index_back(store, attempt)
        raise
    finally:
        interrupted = isinstance(sys.exception(), KeyboardInterrupt)
        if interrupted or repository.resolve("refs/stash") not in (stash, None):
            _put_files_back(store, trees)
        if not interrupted:  # The hook may not have ended yet.
            record.unlink()


def recover(store: Store, folder: Path) -> None:
    """After a commit that was cut short, unless it was made, or the user has moved on."""
    if (record := _record(store, folder)).exists():
        attempt = decode(record.read_bytes(), type=_Attempt)
        if _put_index_back(store, attempt):
            _put_files_back(store, attempt.trees)
        record.unlink()


def existing_commit(store: Store, trees: Trees) -> str | None:
    """The user may have made more on top of it."""
    since = ("--first-parent", "HEAD", "--not", *filter(None, [trees.head]))
    listed = store.repository.git.maybe("rev-list", "--no-commit-header", "--format=%H %T %P", *since, "--") or ""
    commit, _, contents = listed.rpartition("\n")[2].partition(" ")
    return commit if contents == f"{trees.candidate} {trees.head or ''}" else None


def _commit(store: Store, trees: Trees, message: str, hooks: bool) -> str:
    repository = store.repository
    with store.scratch_index(copy=True) as scratch:
        index = scratch.env["GIT_INDEX_FILE"]
        git = repository.git.with_env(GIT_INDEX_FILE=index)
        git("read-tree", "--reset", trees.candidate)
        git("update-index", "-q", "--refresh", accept=(0, 1))
        message_file = Path(index).with_name("message")
        message_file.write_text(message, encoding="utf-8")
        # The editor runs after the pre-commit hook, so a tree that the hook altered aborts before HEAD moves.
        guard = f'test "$(git write-tree)" = {shlex.quote(trees.candidate)} && :'
        options = ["--edit", "--no-status", "--no-verbose", "--cleanup=whitespace", *([] if hooks else ["--no-verify"])]
        done = git.with_env(GIT_EDITOR=guard).attempt("commit", "--quiet", *options, "--file", str(message_file))
        if done.returncode and (altered := store.edits(trees.candidate, git("write-tree"))):
            raise CommitRejected(f"A commit hook changed what would be committed: {', '.join(altered)}")
    if done.returncode:
        raise CommitRejected(uncoloured(complaint(done)) or "git commit failed without saying why.")
    if commit := existing_commit(store, trees):
        return commit
    raise TopropeError("A hook rewrote the commit after git made it, so HEAD is not the change that was approved.")


def _record(store: Store, folder: Path) -> Path:
    return folder / f"committing-{digest(str(store.repository.git_dir))}"


def _put_index_back(store: Store, attempt: _Attempt) -> bool:
    """False if HEAD has moved. What has been staged since stays."""
    if store.repository.position() != (attempt.trees.head, attempt.trees.branch):
        return False
    staged = store.repository.git("write-tree")
    store.stage(staged, store.merge(attempt.index_during, attempt.index_before, staged)[0], known=attempt.index_before)
    return True


def _put_files_back(store: Store, trees: Trees) -> None:
    """A hook sets the user's unstaged work aside, in the stash or in a patch, and if it dies the work stays there."""
    current = store.snapshot()
    rewritten = store.edits(trees.candidate, current).keys() & store.edits(trees.base, current).keys()
    store.write_files(current, trees.current, store.edits(current, trees.current).keys() - rewritten)
