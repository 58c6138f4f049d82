"""What a user may name to be looked at, as two trees of one repository."""

from collections.abc import Sequence
from typing import NamedTuple

from toprope.base.errors import UsageError
from toprope.vcs.repository import Repository
from toprope.vcs.store import Store


class Span(NamedTuple):
    old: str
    new: str
    log: str = ""
    """The messages of the commits between them."""
    tip: str | None = None
    """The last of those commits."""


def commit_named(repository: Repository, name: str) -> str | None:
    return repository.resolve(f"{name}^{{commit}}")


def is_revision(repository: Repository, word: str) -> bool:
    """Whether it names a commit, a branch that only a remote has, or a range."""
    if not word.strip("."):
        return False
    ends = word.replace("...", "..").split("..", 1)
    spellings = [word, *(f"{remote}/{word}" for remote in repository.remotes())]
    return all(commit_named(repository, end or "HEAD") for end in ends) or any(
        commit_named(repository, spelling) for spelling in spellings
    )


def between(repository: Repository, old: str | None, new: str) -> Span:
    commits = [new, *([f"^{old}"] if old else [])]
    log = repository.git("log", "--no-merges", "--no-show-signature", "-50", "--format=%B", *commits, "--")
    return Span(repository.tree_of(old), repository.tree_of(new), log.strip(), new)


def since_fork(repository: Repository, base: str, tip: str) -> Span:
    """What `tip` adds, leaving out whatever `base` has gained meanwhile."""
    if not (fork := repository.git.maybe("merge-base", base, tip)):
        raise UsageError(f"{base[:10]} and {tip[:10]} have no commit in common here.", "Fetch their whole history.")
    return between(repository, fork, tip)


def before_merge(repository: Repository, base: str, tip: str) -> str:
    """The base as it stood before a merge commit brought `tip` in. After a squash or a rebase, the base itself."""
    if not repository.contains(base, tip):
        return base
    since = set(repository.git("rev-list", "--ancestry-path", f"{tip}..{base}").split())
    line = repository.git("rev-list", "--first-parent", f"{tip}..{base}").split()
    merge = next((commit for commit in reversed(line) if commit in since), None)
    if not (before := merge and commit_named(repository, f"{merge}^")) or before == tip:
        raise UsageError("It was merged by fast-forward, so its first commit cannot be told.", "Name a range instead.")
    return before


def of_range(repository: Repository, text: str) -> Span | None:
    """`A..B` and `A...B` both stand for the commits that B has and A lacks."""
    left, _, right = text.replace("...", "..").partition("..")
    old, new = (commit_named(repository, end or "HEAD") for end in (left, right))
    return since_fork(repository, old, new) if old and new else None


def narrowed(store: Store, old: str, new: str, paths: Sequence[str]) -> str:
    """`old`, with the edits that `new` makes to these files and folders. An empty path stands for all."""
    files, folders = set(paths), tuple(place and f"{place}/" for place in paths)
    wanted = [path for path in store.edits(old, new) if path in files or path.startswith(folders)]
    return store.overlay(old, new, wanted)
