"""What a repository would send out, and where to. Nothing here changes anything but remote-tracking refs."""

from contextlib import suppress
from typing import Literal

from msgspec import Struct

from toprope.base.errors import TopropeError
from toprope.engine.context import Context
from toprope.flows.changes.branching import Positions, base_of, bases, git_settings
from toprope.flows.shipping.verdicts import Judged, judge
from toprope.project.config import GitSettings, keys_for_branch
from toprope.vcs.gh import PullRequest
from toprope.vcs.git import GitError
from toprope.vcs.github import Address, GitHub, pull_request_target
from toprope.vcs.repository import Repository


class Outgoing(Struct):
    prefix: str
    branch: str
    head: str
    route: Literal["pull request", "other forge", "push", "local"]
    base: str
    """The branch in which the commits are to end up."""
    remote: str = ""
    base_tip: str | None = None
    published: str | None = None
    """What the remote has of the branch."""
    commits: list[Judged] = []
    on_base: str | None = None
    """A base branch that has unpublished commits among these."""
    url: str = ""
    """Of the repository that takes the pull request or, on another forge, of the page to open."""
    owner: str = ""
    pull: PullRequest | None = None

    @property
    def opens_pull_request(self) -> bool:
        return self.route in ("pull request", "other forge") and not self.pull

    @property
    def remote_branch(self) -> str:
        return self.base if self.route == "push" else self.branch

    @property
    def destination(self) -> str:
        pushed = f"Push {self.branch} to {self.remote}/{self.remote_branch}"
        pull = f"update {self.pull.url}" if self.pull else f"open a pull request into {self.base} of {self.url}"
        return {
            "pull request": f"{pushed}, and {pull}.",
            "other forge": f"{pushed}. The request to merge into {self.base} is then yours to open.",
            "push": f"{pushed}, with no pull request.",
            "local": f"Fast-forward {self.base} to {self.branch}. Nothing is pushed.",
        }[self.route]


def survey(context: Context, local: bool, asked_for: Positions) -> list[Outgoing]:
    """One for each repository that has something to send."""

    def look() -> list[Outgoing]:
        for at, position in asked_for.items():
            _require_same_work(context.workspace.repositories[at], *position)
        found = [_outgoing(context, at, repository, local) for at, repository in context.workspace.versioned.items()]
        parts = [part for part in found if part and part.commits]
        context.note_branch(parts[0].branch if parts else None)
        return parts

    return context.step("survey", look, list[Outgoing])


def has_moved(context: Context, parts: list[Outgoing]) -> bool:
    return any(context.workspace.repositories[part.prefix].position() != (part.head, part.branch) for part in parts)


def _require_same_work(repository: Repository, head: str | None, branch: str | None) -> None:
    """The user may have given the work another name. Any other branch is something that nobody asked to ship."""
    now, current = repository.position()
    if current not in (branch, None) and now != ((branch and repository.resolve(f"refs/heads/{branch}")) or head):
        hint = f"Go back with `{repository.way_back(branch, head)}` and resume, or cancel and ship again."
        raise TopropeError(f"The checkout is on {current}, and this run ships {branch or head}.", hint)


def _outgoing(context: Context, prefix: str, repository: Repository, local: bool) -> Outgoing | None:
    settings, (head, branch) = git_settings(context, repository), repository.position()
    if not branch:
        hint = "Name one with `git switch -c NAME`, then resume."
        raise TopropeError(f"{repository.root} is on no branch, and Toprope creates none when it ships.", hint)
    if not head:
        return None
    on_base = branch in bases(repository, settings)
    # "*" speaks for topic branches. A base goes on into another only where the map names it.
    is_final = on_base and keys_for_branch(settings.base_map, branch) in ([], ["*"])
    part = Outgoing(prefix, branch, head, "local", branch if is_final else base_of(repository, branch, settings) or "")
    if local:
        return _to_local_base(repository, part)
    part.remote = repository.push_remote(branch, settings.repo)
    stays = context.config.commit.branch == "current"
    if stays or is_final:
        part.route, (part.remote, part.base) = "push", repository.upstream(branch) or (part.remote, branch)
    if part.remote not in repository.remotes():
        hint = f"Add it with `git remote add {part.remote} URL` and resume, or cancel and use `toprope ship --local`."
        raise TopropeError(f"{repository.root} has no remote `{part.remote}`.", hint)
    part.published = part.base_tip = repository.remote_tip(part.remote, part.remote_branch)
    if part.route != "push":
        _to_pull_request(repository, settings, part, on_base)
    elif part.published and repository.contains(part.published, head):
        return None
    part.commits = judge(repository, head, *(["--not", part.base_tip] if part.base_tip else ["--not", "--remotes"]))
    if part.commits and part.published and not repository.contains(head, part.published):
        raise repository.diverged(part.remote, part.remote_branch)
    part.on_base = None if stays else _base_with_unpublished(repository, part, on_base)
    return part


def _to_local_base(repository: Repository, part: Outgoing) -> Outgoing:
    if not (tip := repository.resolve(f"refs/heads/{part.base}")):
        raise TopropeError(f"There is no local base for {part.branch}.", "Create it, or set `git.base_map`.")
    part.base_tip, part.commits = tip, judge(repository, part.head, "--not", tip)
    if part.commits and not repository.contains(part.head, tip):
        hint = f"Catch up with `git rebase {part.base}`, then resume."
        raise TopropeError(f"{part.base} has moved on, so it cannot be fast-forwarded to {part.branch}.", hint)
    return part


def _to_pull_request(repository: Repository, settings: GitSettings, part: Outgoing, on_base: bool) -> None:
    source, base_remote, pulls = Address.of(repository, part.remote), settings.repo, []
    if source and (url := pull_request_target(repository, settings.repo)):
        github = GitHub(repository.root, url)
        part.route, part.url, part.owner = "pull request", url, source.owner
        pulls = github.pull_requests(source.owner, part.branch)
        part.pull = next((pull for pull in pulls if pull.state == "OPEN"), None)
        base_remote = github.remote_in(repository) or base_remote
    else:
        part.route, part.url = "other forge", f"https://{source.host}/{source.path}" if source else ""
    if part.pull:
        part.base = part.pull.base_ref_name
    elif not settings.base_map:
        part.base = repository.default_branch(base_remote) or repository.ask_default_branch(base_remote) or part.base
    if not (tip := part.base and repository.remote_tip(base_remote, part.base)):
        hint = "Push the base first, or name it under `git.base_map` and start again."
        raise TopropeError(f"{base_remote} has no branch {part.base or 'to serve as a base'}.", hint)
    part.base_tip = tip
    if pulls and pulls[0].state == "MERGED" and not (on_base or part.pull):
        _refuse_merged(repository, part, base_remote, pulls[0])


def _refuse_merged(repository: Repository, part: Outgoing, remote: str, pull: PullRequest) -> None:
    """After a squash the old commits look new, and would go out a second time."""
    with suppress(GitError):
        repository.fetch_ref(remote, f"refs/pull/{pull.number}/head")
    commits = repository.git("rev-list", "--reverse", f"{part.base_tip}..{part.head}").split()
    if repository.contains(pull.head_ref_oid, part.head):
        part.base_tip = part.head
    elif commits and repository.contains(pull.head_ref_oid, commits[0]):
        merged = repository.git("merge-base", pull.head_ref_oid, part.head)[:10]
        moving = f"git switch -c NAME && git rebase --onto {remote}/{part.base} {merged}"
        raise TopropeError(
            f"{part.branch} has been merged already, as {pull.url}.",
            f"Move the new commits to a branch of their own, then cancel and ship again: {moving}",
        )


def _base_with_unpublished(repository: Repository, part: Outgoing, on_base: bool) -> str | None:
    if on_base:
        return part.branch if part.head != part.published else None
    unpublished = (repository.git.maybe("rev-list", f"refs/heads/{part.base}", "--not", "--remotes") or "").split()
    return part.base if {judged.commit for judged in part.commits} & set(unpublished) else None
