"""Picks the branch, once, before anything changes."""

import re
import unicodedata
from typing import Literal

from toprope.engine.context import Context
from toprope.project.config import GitSettings, keys_for_branch
from toprope.vcs.git import GitError, complaint
from toprope.vcs.repository import Repository

BranchMode = Literal["infer", "new", "current"]

USUAL_BASES = ("main", "master", "trunk")


def begin_on_branch(context: Context, title: str, mode: BranchMode) -> None:
    settings, repositories = context.config.git, context.workspace.repositories.values()
    stay = mode == "current" or (mode == "infer" and context.config.commit.branch == "current")

    def choose() -> str | None:
        wanted = not stay and (mode == "new" or any(_is_on_base(found, settings) for found in repositories))
        return _free_name(title, {name for found in repositories for name in found.branches()}) if wanted else None

    name = context.step("branch-name", choose, str | None)

    def switch() -> list[str]:
        notes = [_cut(repository, name, settings) for repository in repositories if name]
        context.note_branch(next(iter(repositories)).position()[1])
        return notes

    for note in context.step("branch", switch, list[str]):
        context.say(note)


def bases(repository: Repository, settings: GitSettings) -> set[str]:
    default = repository.default_branch(settings.repo) or repository.git.maybe("config", "init.defaultBranch")
    return {*USUAL_BASES, *settings.base_map.values(), *filter(None, [default])}


def base_of(repository: Repository, branch: str, settings: GitSettings) -> str | None:
    """The branch that work on `branch` starts from and goes back to."""
    if keys := keys_for_branch(settings.base_map, branch):
        return settings.base_map[keys[0]]
    local = repository.branches()
    return repository.default_branch(settings.repo) or next((name for name in USUAL_BASES if name in local), None)


def _is_on_base(repository: Repository, settings: GitSettings) -> bool:
    branch = repository.position()[1]
    return branch is None or branch in USUAL_BASES or branch in bases(repository, settings)


def _free_name(title: str, taken: set[str]) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title.lower()))
    stem = "-".join(words[:6])[:48].strip("-") or "change"
    taken = {*USUAL_BASES, "head", *(name.lower().split("/")[0] for name in taken)}
    return next(name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if name not in taken)


def _cut(repository: Repository, name: str, settings: GitSettings) -> str:
    head, branch = repository.position()
    if branch == name:
        return f"Working on {name}."
    if name in repository.branches():
        repository.git("switch", "--quiet", name)
        return f"Working on {name}."
    why_not = ""
    if head and branch and settings.repo in repository.remotes():
        standing_on_base = not settings.base_map and _is_on_base(repository, settings)
        base = branch if standing_on_base else base_of(repository, name, settings) or branch
        if not (why_not := _cut_from_remote(repository, name, settings.repo, base)):
            return f"Cut {name} from {settings.repo}/{base}."
    repository.git("switch", "--quiet", "--no-track", "--create", name)
    return f"{why_not}, so {name} is cut from HEAD." if why_not else f"Cut {name} from {branch or 'HEAD'}."


def _cut_from_remote(repository: Repository, name: str, remote: str, base: str) -> str:
    """Says why not, if it cannot be done."""
    try:
        tip = repository.fetch(remote, base)
    except GitError as error:
        return error.message
    if (local := repository.resolve(f"refs/heads/{base}")) and not repository.contains(tip, local):
        return f"Your {base} is ahead of {remote}/{base}"
    done = repository.git.attempt("switch", "--quiet", "--no-track", "--no-overwrite-ignore", "--create", name, tip)
    if repository.position()[1] != name:
        overlap = "overwritten" in complaint(done)
        return (
            f"Your uncommitted files overlap {remote}/{base}" if overlap else f"Git would not switch to {remote}/{base}"
        )
    return ""
