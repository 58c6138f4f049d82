"""Picks the branch, once, before anything changes."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from toprope.base.errors import TopropeError
from toprope.base.names import first_free, words_of
from toprope.engine.context import Context
from toprope.project.config import GitSettings, keys_for_branch
from toprope.project.topology import settings_for
from toprope.vcs.gh import GitHubError
from toprope.vcs.git import GitError, complaint
from toprope.vcs.github import Address, GitHub, pull_request_target
from toprope.vcs.private import PrivateRepository
from toprope.vcs.repository import USUAL_BASES, Repository

BranchMode = Literal["infer", "new", "current"]
Positions = dict[str, tuple[str | None, str | None]]
"""Each repository's commit and branch."""


def begin_on_branch(context: Context, title: str, mode: BranchMode) -> None:
    repositories = context.workspace.versioned.values()
    name = context.step("branch-name", lambda: _choose(context, title, mode), str | None)

    def switch() -> list[str]:
        notes = [_cut(repository, name, git_settings(context, repository)) for repository in repositories if name]
        for repository in context.workspace.repositories.values():
            if isinstance(repository, PrivateRepository):
                repository.take_baseline()
        context.note_branch(next((repository.position()[1] for repository in repositories), None))
        return list(dict.fromkeys(notes))

    for note in context.step("branch", switch, list[str]):
        context.say(note)
    context.tracker.branches = {at: branch for at, (_, branch) in positions(context).items()}


def positions(context: Context) -> Positions:
    repositories = context.workspace.versioned.items()
    return context.step("positions", lambda: {at: repository.position() for at, repository in repositories}, Positions)


def git_settings(context: Context, repository: Repository) -> GitSettings:
    """A repository's remote and bases, in any topology. Call it inside a step."""
    return settings_for(repository, context.config, Path(context.launch.project.root))


def bases(repository: Repository, settings: GitSettings) -> set[str]:
    default = repository.default_branch(settings.repo) or repository.git.maybe("config", "init.defaultBranch")
    return {*USUAL_BASES, *settings.base_map.values(), *filter(None, [default])}


def base_of(repository: Repository, branch: str, settings: GitSettings) -> str | None:
    """The branch that work on `branch` starts from and goes back to."""
    if keys := keys_for_branch(settings.base_map, branch):
        return settings.base_map[keys[0]]
    local = repository.branches()
    return repository.default_branch(settings.repo) or next((name for name in USUAL_BASES if name in local), None)


def base_to_cut(repository: Repository, name: str, settings: GitSettings) -> str | None:
    standing_on_base = not settings.base_map and _is_on_base(repository, settings)
    return repository.position()[1] if standing_on_base else base_of(repository, name, settings)


def _choose(context: Context, title: str, mode: BranchMode) -> str | None:
    """The name of the branch to cut, or None to stay."""
    if mode == "infer" and context.config.commit.branch == "current":
        return None
    repositories = {found: git_settings(context, found) for found in context.workspace.versioned.values()}
    on_topic = [found for found, settings in repositories.items() if mode != "new" and not _is_on_base(found, settings)]
    if merged := next((found for found in on_topic if has_merged(found, repositories[found])), None):
        branch = merged.position()[1]
        if mode == "current":
            hint = "Switch to another branch and resume, or cancel and start again without branch:current."
            raise TopropeError(f"{branch} has been merged, so new work on it would go nowhere.", hint)
        context.progress.say(f"{branch} has been merged, so this work gets a branch of its own.")
    elif mode == "current" or (len(on_topic) == len(repositories) and len({r.position()[1] for r in on_topic}) < 2):
        return None
    return free_name(title, {name for found in repositories for name in branch_names(found)})


def has_merged(repository: Repository, settings: GitSettings) -> bool:
    """Whether the current branch has gone into its base. GitHub knows best; without it, the trees tell."""
    head, branch = repository.position()
    if not (head and branch and (base := base_of(repository, branch, settings))):
        return False
    pushed = repository.upstream(branch) or repository.git("for-each-ref", f"refs/remotes/*/{branch}")
    with suppress(GitHubError):
        source = Address.of(repository, repository.push_remote(branch, settings.repo))
        if source and (url := pull_request_target(repository, settings.repo)):
            pulls = GitHub(repository.root, url).pull_requests(source.owner, branch)
            if pulls and (pushed or pulls[0].head_ref_oid == head):
                return pulls[0].state == "MERGED"
    with suppress(GitError):
        return bool(pushed) and _adds_nothing(repository, head, repository.fetch(settings.repo, base))
    return False


def _adds_nothing(repository: Repository, head: str, base: str) -> bool:
    if repository.contains(base, head):
        # A branch with no commit yet stands on the base's own line. A merged one stands beside it.
        oldest = repository.git("rev-list", "--first-parent", f"{head}..{base}").split()[-1:]
        return bool(oldest) and repository.resolve(f"{oldest[0]}^") != head
    merged = repository.git.maybe("merge-tree", "--write-tree", base, head)
    return merged == repository.tree_of(base) and not repository.contains(head, base)


def branch_names(repository: Repository) -> list[str]:
    remote = repository.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes")
    return [*repository.branches(), *remote.splitlines()]


def _is_on_base(repository: Repository, settings: GitSettings) -> bool:
    branch = repository.position()[1]
    return branch is None or branch in USUAL_BASES or branch in bases(repository, settings)


def name_from(title: str) -> str:
    """For a branch or a file."""
    words = words_of(title)
    name = "-".join(words[:6])[:48].strip("-") or "change"
    return re.sub(r"(-(a|an|and|for|in|of|on|that|the|to|with))+$", "", name) if words[6:] else name


def free_name(title: str, taken: set[str]) -> str:
    return first_free(name_from(title), [*USUAL_BASES, "head", *(name.split("/")[0] for name in taken)])


def _cut(repository: Repository, name: str, settings: GitSettings) -> str:
    head, branch = repository.position()
    if branch == name:
        return f"Working on {name}."
    if name in repository.branches():
        repository.git("switch", "--quiet", name)
        return f"Working on {name}."
    why_not, remote = "", settings.repo if settings.repo in repository.remotes() else None
    base = base_to_cut(repository, name, settings) or branch
    if head and branch and base and (remote or (settings.base_map and base != branch)):
        if not (why_not := _cut_from_base(repository, name, remote, base)):
            left = "" if branch == base else f" {repository.root.name} was on {branch}."
            return f"Cut {name} from {f'{remote}/' if remote else ''}{base}.{left}"
        if not _is_on_base(repository, settings) and has_merged(repository, settings):
            hint = f"Switch to an up-to-date {base}, then resume."
            raise TopropeError(f"{why_not}, and {branch} has been merged, so {name} cannot be cut from either.", hint)
    repository.git("switch", "--quiet", "--no-track", "--create", name)
    if not head:
        return f"Started {name}. There is no {branch} yet: after the first commit, `git branch {branch}` makes it."
    return f"{why_not}, so {name} is cut from HEAD." if why_not else f"Cut {name} from {branch or 'HEAD'}."


def _cut_from_base(repository: Repository, name: str, remote: str | None, base: str) -> str:
    """Says why not, if it cannot be done."""
    local, start = repository.resolve(f"refs/heads/{base}"), f"{remote}/{base}" if remote else base
    try:
        tip = repository.fetch(remote, base) if remote else local
    except GitError as error:
        return error.message
    if not tip:
        return f"There is no branch {base}"
    if local and not repository.contains(tip, local):
        return f"Your {base} is ahead of {start}"
    done = repository.git.attempt("switch", "--quiet", "--no-track", "--no-overwrite-ignore", "--create", name, tip)
    if repository.position()[1] == name:
        return ""
    overlap = "overwritten" in complaint(done)
    return f"Your uncommitted files overlap {start}" if overlap else f"Git would not switch to {start}"
