"""Works out what is to be reviewed: the working tree, a range, a commit, a branch, paths or a pull request."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from msgspec import Struct

from toprope.base.errors import UsageError
from toprope.base.text import clip
from toprope.engine.context import Context
from toprope.flows.changes.branching import base_of, bases, git_settings
from toprope.vcs.gh import read_pull_request
from toprope.vcs.repository import Repository
from toprope.vcs.spans import Span, before_merge, between, commit_named, narrowed, of_range, since_fork
from toprope.vcs.store import Store
from toprope.vcs.workspace import Snapshot

PULL_REQUEST = re.compile(r"(?i)(?:pr[: ]?)?#?(\d{1,6})|(https?://\S+/pull/\d+)\S*")


class Target(Struct):
    name: str
    old: Snapshot
    new: Snapshot
    story: str = ""
    """What its authors say of it."""
    checked_out: bool = True
    """Whether the files at hand hold it, so that it can be fixed."""


def find_target(context: Context, revision: str | None = None, paths: Sequence[str] = ()) -> Target:
    """Call it inside a step. `paths` start at the workspace's root."""
    if revision:
        return _narrow(context, _of_revision(context, revision), paths)
    stores = context.workspace.stores
    head = {at: store.repository.tree_of(store.repository.position()[0]) for at, store in stores.items()}
    files = {at: store.snapshot() for at, store in stores.items()}
    target = _narrow(context, Target("the uncommitted changes", head, files), paths)
    if target.old != target.new:
        return target
    if not paths:
        return branch_work(context)
    nothing = {at: store.repository.empty_tree for at, store in stores.items()}
    return _narrow(context, Target("the whole", nothing, files), paths)


def branch_work(context: Context) -> Target:
    """All since the current branch left its base, committed or not."""
    spans = {at: _since_base(context, store) for at, store in context.workspace.stores.items()}
    return _joined("this branch", spans)


def _since_base(context: Context, store: Store) -> Span:
    head, branch = store.repository.position()
    base = head and not store.repository.private and _base_commit(context, store.repository, branch or "HEAD")
    if head and base:
        return since_fork(store.repository, base, head)._replace(new=store.snapshot())
    return Span(store.repository.tree_of(head), store.snapshot())


def _base_commit(context: Context, repository: Repository, branch: str) -> str | None:
    """The remote's copy of the base, unless the local one has more of the branch."""
    settings = git_settings(context, repository)
    on_base = branch in bases(repository, settings)
    if not (base := branch if on_base else base_of(repository, branch, settings)):
        return None
    remote, local = (commit_named(repository, ref) for ref in (f"{settings.repo}/{base}", f"refs/heads/{base}"))
    return local if local and not on_base and (not remote or repository.contains(local, remote)) else remote


def _of_revision(context: Context, word: str) -> Target:
    """In a workspace of several repositories, it is looked for in each."""
    repositories = context.workspace.repositories
    found = {at: span for at, repository in repositories.items() if (span := _span(context, repository, word))}
    if not found and (number := PULL_REQUEST.fullmatch(word)):
        if len(repositories) > 1:
            raise UsageError("A pull request belongs to one repository.", "Run this from inside that one.")
        found = {"": _of_pull_request(repositories[""], number[1] or number[2])}
    if not found:
        raise unknown_target(word)
    heads = {at: repository.position()[0] for at, repository in repositories.items()}
    untouched = {at: Span(tree := repositories[at].tree_of(head), tree) for at, head in heads.items()}
    target = _joined(word, untouched | found)
    target.checked_out = all(span.tip == heads[at] for at, span in found.items())
    return target


def unknown_target(word: str) -> UsageError:
    return UsageError(
        f"`{word}` is no file, folder, commit, range, branch or pull request here.",
        "Name one, such as src/, HEAD~2.., a branch or #12. Or name nothing, for your uncommitted changes.",
    )


def _span(context: Context, repository: Repository, word: str) -> Span | None:
    if repository.private or (PULL_REQUEST.fullmatch(word) and word not in repository.branches()):
        return None
    if ".." in word:
        return of_range(repository, word)
    settings = git_settings(context, repository)
    ref = word if commit_named(repository, word) else f"{settings.repo}/{word}"
    if not (tip := commit_named(repository, ref)):
        return None
    full = repository.git("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", ref)
    if word in ("HEAD", "@") or not full.startswith(("refs/heads/", "refs/remotes/")):
        return between(repository, commit_named(repository, f"{tip}^"), tip)
    branch, (head, current) = re.sub(r"^refs/(heads|remotes/[^/]+)/", "", full), repository.position()
    if head and branch in bases(repository, settings) and (branch != current or tip != head):
        return since_fork(repository, tip, head)  # `review main` means what this branch would bring to it.
    if not (base := _base_commit(context, repository, branch)):
        raise UsageError(f"No base of {word} was found.", f"Name one in a range, such as main..{word}.")
    return since_fork(repository, base, tip)


def _of_pull_request(repository: Repository, reference: str) -> Span:
    pull = read_pull_request(repository.root, reference)
    home = pull.url.rpartition("/pull/")[0]
    ending = re.compile(rf"(?i)[:/]{re.escape(urlsplit(home).path.strip('/'))}(\.git)?/?$")
    remotes = (name for name in repository.remotes() if ending.search(repository.git("config", f"remote.{name}.url")))
    remote = next(remotes, f"{home}.git")
    refs = (f"refs/heads/{pull.base_ref_name}", f"refs/pull/{pull.number}/head")
    base, tip = (repository.fetch_ref(remote, ref) for ref in refs)
    span = since_fork(repository, before_merge(repository, base, tip) if pull.state == "MERGED" else base, tip)
    return span._replace(log=f"{pull.title}\n\n{pull.body}\n\n{span.log}")


def _joined(name: str, spans: dict[str, Span]) -> Target:
    story = clip("\n\n".join(span.log for span in spans.values() if span.log), 12_000)
    old, new = {at: span.old for at, span in spans.items()}, {at: span.new for at, span in spans.items()}
    return Target(name, old, new, story)


def within(context: Context, prefix: str, paths: Sequence[str]) -> list[str]:
    """Those of the workspace's paths that one repository holds, as it names them."""
    return [
        "" if prefix.startswith(f"{path}/") else path.removeprefix(prefix)
        for path in paths
        if not path or prefix.startswith(f"{path}/") or context.workspace.split(path)[0] == prefix
    ]


def _narrow(context: Context, target: Target, paths: Sequence[str]) -> Target:
    """The old side takes on the other files' edits, so that the new side stays a whole tree."""
    for at, store in context.workspace.stores.items() if paths else ():
        target.old[at] = narrowed(store, target.new[at], target.old[at], within(context, at, paths))
    target.name += f" of {', '.join(path or '.' for path in paths)}" if paths else ""
    return target
