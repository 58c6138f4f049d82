"""Commits exactly the candidate tree through `git commit`, beside whatever else the user has staged or edited."""

import shlex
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
    if not (commit := existing_commit(store, trees)):
        _undo_stash(store, trees, stash)
        try:
            commit = _commit(store, trees, message, hooks)
        finally:
            _undo_stash(store, trees, stash)
    _bring_index_along(store, trees)
    return commit


def existing_commit(store: Store, trees: Trees) -> str | None:
    newest = store.repository.git.maybe("log", "-1", "--no-show-signature", "--format=%H %T %P") or ""
    commit, _, contents = newest.partition(" ")
    return commit if contents == f"{trees.candidate} {trees.head or ''}" else None


def _commit(store: Store, trees: Trees, message: str, hooks: bool) -> str:
    repository = store.repository
    repository.require_no_operation()
    repository.require_merged()
    if repository.position() != (trees.head, trees.branch):
        raise CommitRejected("HEAD has moved since the change was shown.")
    store.publish(trees.candidate, trees.base)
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


def _bring_index_along(store: Store, trees: Trees) -> None:
    """Left alone, the real index would now stage a revert of the commit."""
    staged = store.repository.git("write-tree")
    wanted, _ = store.merge(trees.base, staged, trees.candidate)
    store.stage(staged, wanted, known=trees.candidate)
