"""Keeps an agent's hands off the repository's history: no pushes, and no commits that last."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from toprope.base.text import digest
from toprope.vcs.repository import Repository

AGENT_NAME = "Toprope agent"
"""The committer of all that an agent does in the repository, which git notes in the reflog."""


class Bookmark(Struct):
    head: str | None
    branch: str | None
    tips: dict[str, str]
    reflog_size: int
    index_copy: str
    hosted: bool = False
    """The agent is the chat's, whose git cannot be told from the user's."""


def bookmark(repository: Repository, folder: Path, *, hosted: bool) -> Bookmark:
    index_copy = folder / f"index-{digest(str(repository.git_dir))}"
    index_copy.unlink(missing_ok=True)
    if repository.index.exists():
        shutil.copy2(repository.index, index_copy)
    reflog_size = len(_reflog(repository.git_dir, "HEAD"))
    return Bookmark(*repository.position(), repository.branches(), reflog_size, str(index_copy), hosted)


def fold_back(repository: Repository, mark: Bookmark, *, unwatched: bool) -> str | None:
    """Puts HEAD, the branches that moved from this checkout, and the index back. The files stay as they are.

    Where the user may have had a hand in it, only new commits on the run's branch are undone. If `unwatched`, as after
    a crash, they may have worked here for days, and nothing is.
    """
    position, entries = repository.position(), _reflog(repository.git_dir, "HEAD")[mark.reflog_size :].splitlines()
    has_moved, reached = position != (mark.head, mark.branch), _commits_in(entries)
    if mark.hosted or not all(map(_is_agents, entries)) or (unwatched and not entries):  # `git gc` trims the reflog.
        if has_moved and not unwatched and position[1] == mark.branch and _uncommit(repository, mark):
            return f"Commits made during the job, up to {(position[0] or '')[:10]}, are undone. Their edits stay."
        has_strayed = _commits_in(filter(_is_agents, entries)) - {mark.head}
        return "An agent committed or switched branch. You used git too, so that stays." if has_strayed else None
    undone = _restore_refs(repository, mark, reached | {position[0] or ""}) if entries or has_moved else []
    _restore_index(repository, Path(mark.index_copy))
    if not has_moved and reached <= {mark.head}:
        return None
    tips = f" It had {', '.join(undone)}." if undone else ""
    return f"An agent committed or switched branch. The branches are back as they were.{tips}"


def _uncommit(repository: Repository, mark: Bookmark) -> bool:
    """Not what was pulled or pushed, or is on another branch too."""
    new = ("rev-list", "HEAD", "--not", *filter(None, [mark.head]))
    commits = repository.git.maybe(*new)
    if not commits or commits != repository.git(*new, f"--exclude={mark.branch}", "--branches", "--remotes"):
        return False
    repository.git("update-ref", *(["HEAD", mark.head] if mark.head else ["-d", "HEAD"]))
    _restore_index(repository, Path(mark.index_copy))
    return True


def _is_agents(entry: bytes) -> bool:
    return f" {AGENT_NAME} <".encode() in entry.partition(b"\t")[0]


def _commits_in(entries: Iterable[bytes]) -> set[str]:
    return {commit.decode(errors="replace") for entry in entries for commit in entry.split()[1:2]}


def _restore_refs(repository: Repository, mark: Bookmark, reached: set[str]) -> list[str]:
    """Says where each branch was. This is in the agent's name, so that a crash half-way leaves it the agent's doing."""
    git, undone = repository.git.with_env(GIT_COMMITTER_NAME=AGENT_NAME), []
    listed = git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(worktreepath)", "refs/heads")
    for name, tip, worktree in (line.split(" ", 2) for line in listed.splitlines()):
        before = mark.tips.get(name)
        ours = worktree == str(repository.root) or (not worktree and tip in reached - set(mark.tips.values()))
        if tip != before and (name == mark.branch or (ours and _moved_by_agent(repository, name))):
            git("update-ref", *([f"refs/heads/{name}", before] if before else ["-d", f"refs/heads/{name}"]))
            undone.append(f"{name} at {tip[:10]}")
    if mark.branch and mark.head and mark.branch not in repository.branches():
        git("update-ref", f"refs/heads/{mark.branch}", mark.head)
    if mark.branch:
        git("symbolic-ref", "HEAD", f"refs/heads/{mark.branch}")
    elif mark.head:
        git("update-ref", "--no-deref", "HEAD", mark.head)
    return undone


def _moved_by_agent(repository: Repository, branch: str) -> bool:
    return all(map(_is_agents, _reflog(repository.common_dir, f"refs/heads/{branch}").splitlines()[-1:]))


def _restore_index(repository: Repository, copy: Path) -> None:
    if not copy.exists():
        repository.index.unlink(missing_ok=True)
    elif not repository.index.exists() or repository.index.stat().st_mtime_ns != copy.stat().st_mtime_ns:
        os.replace(shutil.copy2(copy, repository.index.with_suffix(".toprope")), repository.index)


def _reflog(git_folder: Path, ref: str) -> bytes:
    path = git_folder / "logs" / ref
    return path.read_bytes() if path.exists() else b""


def agent_environment(env: dict[str, str], repositories: Iterable[Repository], folder: Path) -> dict[str, str]:
    """In these repositories, pushes fail and the committer is the agent. In any other, git works as usual."""
    settings = [setting for repository in repositories for setting in _scoped_settings(repository, folder)]
    already_set = int(env.get("GIT_CONFIG_COUNT") or 0)
    added = {"GIT_CONFIG_COUNT": str(already_set + len(settings))}
    for number, (key, value) in enumerate(settings, already_set):
        added |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env | added | ({"GIT_COMMITTER_NAME": AGENT_NAME} if "GIT_COMMITTER_NAME" in env else {})


def _scoped_settings(repository: Repository, folder: Path) -> list[tuple[str, str]]:
    rewrites = [("pushInsteadOf", "")]
    listed = repository.git.maybe("config", "--get-regexp", r"^remote\..*\.(url|pushurl)$") or ""
    for key, _, url in (line.partition(" ") for line in listed.splitlines()):
        rewrites.append(("insteadOf" if key.endswith(".pushurl") else "pushInsteadOf", url))
    quoted = "".join('{} = "{}"\n'.format(key, url.replace("\\", "\\\\").replace('"', '\\"')) for key, url in rewrites)
    path = folder / f"no-push-{digest(str(repository.common_dir))}"
    no_push = f'[url "toprope-no-push::"]\n{quoted}[protocol "toprope-no-push"]\nallow = never\n'
    path.write_text(f"{no_push}[committer]\nname = {AGENT_NAME}\n")
    pattern = "".join(f"\\{letter}" if letter in "*?[\\" else letter for letter in str(repository.common_dir))
    return [(f"includeIf.gitdir:{pattern}{end}.path", str(path)) for end in ("", "/")]
