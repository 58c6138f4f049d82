"""A git checkout: where it is, and what it stands on."""

import os
import re
from functools import cached_property
from pathlib import Path

from toprope.base import process
from toprope.base.errors import UsageError
from toprope.base.text import last_lines
from toprope.vcs.git import Git, GitError, complaint

FETCH_SECONDS = 30
USUAL_BASES = ("main", "master", "trunk")

_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Repository:
    private = False
    """True for the one that Toprope keeps of a folder without git."""

    def __init__(self, root: Path, git_dir: Path, common_dir: Path) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        """Shared by all worktrees, so it is what names a repository."""
        self.index = git_dir / "index"
        self.git = Git(root)

    @classmethod
    def find(cls, directory: Path) -> "Repository | None":
        question = ("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
        done = Git(directory, {"LC_ALL": "C"}).attempt(*question)
        if done.returncode == 0:
            return cls(*(Path(os.fsdecode(line)) for line in done.stdout.splitlines()))
        if b"not a git repository" in done.stderr:
            return None
        raise GitError(f"git cannot work in {directory}: {complaint(done)}")

    @classmethod
    def at(cls, directory: Path) -> "Repository":
        if repository := cls.find(directory):
            return repository
        raise UsageError(
            f"{directory} is not in a git repository.",
            "Go to one, or start one with `git init`. For several repositories, or no git, run `toprope setup`.",
        )

    def position(self) -> tuple[str | None, str | None]:
        """HEAD's commit (None before the first) and branch (None when detached)."""
        if found := self.git.maybe("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"):
            commit, ref = found.splitlines()[:2]
            return commit, None if ref == "HEAD" else ref.removeprefix("refs/heads/")
        return None, self.git("symbolic-ref", "HEAD").removeprefix("refs/heads/")

    def resolve(self, revision: str) -> str | None:
        return self.git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", revision)

    def tree_of(self, commit: str | None) -> str:
        return self.git("rev-parse", f"{commit}^{{tree}}") if commit else self.empty_tree

    @cached_property
    def empty_tree(self) -> str:
        return self.git("hash-object", "-t", "tree", "--stdin")

    def branches(self) -> dict[str, str]:
        listed = self.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split() for line in listed.splitlines())

    def is_renamed(self, old: str, new: str) -> bool:
        history = self.git.maybe("reflog", "show", "--no-show-signature", "--format=%gs", f"refs/heads/{new}", "--")
        return f"Branch: renamed refs/heads/{old} to " in (history or "") and old not in self.branches()

    def way_back(self, branch: str | None, head: str | None) -> str:
        """The command that checks out a branch, even one that has been deleted, or else a commit."""
        if not branch or branch in self.branches():
            return f"git switch {branch or f'--detach {head}'}"
        return f"git switch --create {branch}{f' {head[:10]}' if head and not self.contains('HEAD', head) else ''}"

    def remotes(self) -> list[str]:
        return self.git("remote").splitlines()

    def default_branch(self, remote: str) -> str | None:
        ref = self.git.maybe("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD")
        return ref and ref.removeprefix(f"refs/remotes/{remote}/")

    def ask_default_branch(self, remote: str) -> str | None:
        """A clone knows it from the start. A repository that was given its remote later has to ask, once."""
        self.git.maybe("remote", "set-head", "--auto", "--", remote)
        return self.default_branch(remote)

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.git.maybe("merge-base", "--is-ancestor", ancestor, commit) is not None

    def fetch(self, remote: str, branch: str) -> str:
        """The remote's tip of the branch, as of now."""
        return self._fetch_into(f"refs/remotes/{remote}/{branch}", remote, f"refs/heads/{branch}")

    def fetch_ref(self, remote: str, ref: str) -> str:
        """Any ref of a remote or URL, such as refs/pull/7/head. The repository gains its commits, and no ref."""
        passing = f"refs/toprope/fetching-{os.urandom(4).hex()}"
        commit = self._fetch_into(passing, remote, ref)
        self.git("update-ref", "-d", passing)
        return commit

    def _fetch_into(self, tracking: str, remote: str, ref: str) -> str:
        command = ["git", "fetch", "--quiet", "--no-tags", "--", remote, f"+{ref}:{tracking}"]
        done = process.run(command, self.root, env=self.git.environment(), timeout=FETCH_SECONDS)
        if not done.ok:
            reason = "no answer" if done.timed_out else "".join(last_lines(done.stderr, 20)[:1])
            raise GitError(f"Could not fetch {remote}/{ref.removeprefix('refs/heads/')} ({reason})")
        return self.git("rev-parse", tracking)

    def remote_tip(self, remote: str, branch: str) -> str | None:
        """Like `fetch`, for a branch that the remote may not have."""
        try:
            return self.fetch(remote, branch)
        except GitError:
            if self.git.attempt("ls-remote", "--exit-code", "--", remote, f"refs/heads/{branch}").returncode == 2:
                return None
            raise

    def push_remote(self, branch: str, default: str) -> str:
        keys = (f"branch.{branch}.pushRemote", "remote.pushDefault")
        return next(filter(None, (self.git.maybe("config", key) for key in keys)), default)

    def upstream(self, branch: str) -> tuple[str, str] | None:
        """The remote, and the branch there, that a branch follows."""
        remote, ref = (self.git.maybe("config", f"branch.{branch}.{key}") for key in ("remote", "merge"))
        return (remote, ref.removeprefix("refs/heads/")) if remote and ref and remote != "." else None

    def push(self, remote: str, commit: str, branch: str) -> None:
        """This commit and nothing else, never by force. Safe to repeat."""
        options = ("--porcelain", "--no-follow-tags")
        done = self.git.attempt("push", *options, "--", remote, f"{commit}:refs/heads/{branch}")
        if done.returncode == 0:
            return
        said = "\n".join(line for line in last_lines(complaint(done), 20) if not line.startswith(("hint:", "Done")))
        if re.search(r"\[rejected\] \((fetch first|non-fast-forward)\)", said):
            raise self.diverged(remote, branch)
        raise GitError(f"The push to {remote}/{branch} did not go through.\n{said}", "Mend the cause, then resume.")

    def recent_subjects(self, count: int = 12) -> str:
        return self.git.maybe("log", "--no-merges", "--no-show-signature", f"-{count}", "--format=%s") or ""

    def dirty_submodules(self) -> list[str]:
        if not (self.root / ".gitmodules").exists():
            return []
        rows = [row.split(" ", 8) for row in self.git.fields("--no-optional-locks", "status", "--porcelain=v2", "-z")]
        return [row[8] for row in rows if row[0] == "1" and row[2][0] == "S" and row[2][2:] != ".."]

    def stashed_paths(self) -> set[str]:
        """Those in the newest stash entry."""
        options = ("--include-untracked", "--name-only", "--no-renames", "-z")
        return set(self.git.fields("stash", "show", *options, accept=(0, 1)))

    def require_merged(self) -> None:
        if unmerged := self.git.fields("ls-files", "--unmerged", "-z"):
            path = unmerged[0].partition("\t")[2]
            raise GitError(
                f"{path} has a conflict from a merge or a stash.", "Resolve it, `git add` it, and try again."
            )

    def diverged(self, remote: str, branch: str) -> GitError:
        """Pulling would undo a rebase or an amend of what was pushed."""
        problem = f"{remote}/{branch} has commits that yours does not, and Toprope never force-pushes."
        earlier_heads = (self.git.maybe("rev-list", "--walk-reflogs", "HEAD", "--") or "").split()
        theirs = self.resolve(f"refs/remotes/{remote}/{branch}")
        if theirs and theirs in earlier_heads and not self.contains("HEAD", theirs):
            return GitError(problem, "You have rewritten them here, so push the branch yourself, then resume.")
        return GitError(problem, f"Bring them in with `git pull --rebase {remote} {branch}`, then resume.")

    def require_no_operation(self) -> None:
        for marker, operation in _OPERATIONS.items():
            if (self.git_dir / marker).exists():
                raise GitError(
                    f"A {operation} is in progress in {self.root}.",
                    f"Finish it with `git {operation} --continue`, then try again.",
                )
