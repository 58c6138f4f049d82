"""A worktree of a pull request's head, in which babysitting works without touching the user's checkout."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from toprope.base.paths import data_dir
from toprope.engine.context import Context
from toprope.flows.changes.branching import git_settings
from toprope.flows.shipping.watching import Watch
from toprope.vcs.pull_status import Status
from toprope.vcs.replica import replica_variables, share_untracked
from toprope.vcs.repository import Repository
from toprope.vcs.workspace import Workspace
from toprope.vcs.worktrees import detached_worktree, remove_worktree


@contextmanager
def at_head(context: Context, watch: Watch, status: Status) -> Iterator[Context]:
    """The worktree stays while the run waits inside it, and goes when the block ends."""
    home = context.workspace.repositories[""]

    def make() -> tuple[str, str]:
        folder = data_dir() / "babysit" / context.run.id / home.root.name
        made = detached_worktree(home, folder, fetch_head(context, watch, status))
        share_untracked(home, made.root)
        return str(made.root), str(made.git_dir)

    root, git_dir = map(Path, context.step("add", make, tuple[str, str]))
    inside = context.child("worktree", Workspace(root, {"": Repository(root, git_dir, home.common_dir)}))
    inside.env = inside.env | replica_variables(inside.project_root)
    yield inside

    def tidy() -> None:
        inside.tracker.close()
        remove_worktree(home, root)
        with suppress(OSError):
            root.parent.rmdir()

    context.step("tidy", tidy, None)


def fetch_head(context: Context, watch: Watch, status: Status) -> str:
    context.workspace.repositories[""].fetch_ref(base_remote(context, watch), f"refs/pull/{watch.number}/head")
    return status.head_ref_oid


def base_remote(context: Context, watch: Watch) -> str:
    repository = context.workspace.repositories[""]
    return watch.github.remote_in(repository) or git_settings(context, repository).repo
