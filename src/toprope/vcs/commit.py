"""Commits exactly the candidate tree through `git commit`, beside whatever else the user has staged or edited."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toprope.base.errors import TopropeError
from toprope.base.text import uncoloured
from toprope.vcs.git import complaint
from toprope.vcs.ledger import Trees
from toprope.vcs.store import Store


class CommitRejected(TopropeError):
    """A hook, or signing, stopped the commit. HEAD has not moved."""


def commit_candidate(store: Store, trees: Trees, message: str, *, stash: str | None, hooks: bool = True) -> str:
    """Safe to repeat. `stash` is the newest stash entry from before the first try."""
    if commit := existing_commit(store, trees):
        return commit
    _undo_stash(store, trees, stash)
    store.repository.require_no_operation()
    store.repository.require_merged()
    if store.repository.position() != (trees.head, trees.branch):
        raise CommitRejected("HEAD has moved since the change was shown.")
    store.publish(trees.candidate, trees.base)
    with _staged(store, trees):
        try:
            return _commit(store, trees, message, hooks)
        finally:
            _undo_stash(store, trees, stash)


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


def _undo_stash(store: Store, trees: Trees, stash: str | None) -> None:
    """A hook that stashes and then dies would strand the user's work in the stash."""
    if store.repository.resolve("refs/stash") not in (stash, None):
        current = store.snapshot()
        rewritten = store.edits(trees.candidate, current).keys() & store.edits(trees.base, current).keys()
        store.write_files(current, trees.current, store.edits(current, trees.current).keys() - rewritten)


@contextmanager
def _staged(store: Store, trees: Trees) -> Iterator[None]:
    """The real index comes first. Git can finish after a crash, and an index that lagged would stage a revert."""
    before = store.repository.git("write-tree")
    wanted, _ = store.merge(trees.base, before, trees.candidate)
    store.stage(before, wanted, known=trees.candidate)
    try:
        yield
    except BaseException:
        if store.repository.position()[0] == trees.head:
            store.stage(wanted, before, known=before)
        raise
