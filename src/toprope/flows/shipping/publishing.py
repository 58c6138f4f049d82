"""What leaves the checkout. Each step looks before it acts, so a crash never makes it happen twice."""

import re
from pathlib import Path

from msgspec import Struct
from msgspec.json import decode

from toprope.base import process
from toprope.base.chat import MARKERS
from toprope.base.errors import TopropeError
from toprope.engine.context import Context
from toprope.engine.driver import RUN_VARIABLE
from toprope.flows.shipping.describing import Description
from toprope.flows.shipping.evidence import with_evidence
from toprope.flows.shipping.orders import babysitter_of
from toprope.flows.shipping.outgoing import Outgoing, has_moved
from toprope.flows.shipping.verdicts import Judged
from toprope.vcs.gh import PullRequest
from toprope.vcs.git import Git, complaint
from toprope.vcs.github import GitHub
from toprope.vcs.repository import Repository
from toprope.vcs.worktrees import list_worktrees


class Shipped(Struct, omit_defaults=True):
    repository: str
    branch: str
    head: str
    base: str
    url: str | None = None
    babysit: str | None = None
    """The run that watches the pull request."""


def send(context: Context, part: Outgoing) -> bool:
    """False if the branch is no longer what was approved."""
    repository = context.workspace.repositories[part.prefix]

    def act() -> bool:
        if has_moved(context, [part]):
            return False
        if part.route == "local":
            return _fast_forward(repository, part)
        with context.progress.activity(f"push {part.prefix}{part.branch}") as activity:
            repository.push(part.remote, part.head, part.remote_branch)
            activity.result, activity.ok = "done", True
        if not repository.upstream(part.branch):
            repository.git.maybe("branch", f"--set-upstream-to={part.remote}/{part.remote_branch}", "--", part.branch)
        return True

    return context.step("push", act, bool, part.head)


def open_or_update(context: Context, part: Outgoing, description: Description | None, draft: bool) -> str:
    """Gives the pull request's URL. Of one that is open already, only the evidence is rewritten."""

    def act() -> str:
        github = GitHub(context.workspace.repositories[part.prefix].root, part.url)
        if pull := next((p for p in github.pull_requests(part.owner, part.branch) if p.state == "OPEN"), None):
            update_evidence(github, pull, part.commits)
            return pull.url
        if not description:
            hint = "Reopen it and resume, or cancel and ship again for a new one."
            raise TopropeError(f"The pull request of {part.branch} was closed while this run waited.", hint)
        body = with_evidence(description.body, part.commits)
        return github.open_pull_request(part.owner, part.branch, part.base, description.title, body, draft)

    return context.step("pull-request", act, str, part.head)


def update_evidence(github: GitHub, pull: PullRequest, commits: list[Judged]) -> None:
    if (body := with_evidence(pull.body, commits)) != pull.body:
        github.rest("PATCH", f"pulls/{pull.number}", body=body)


def start_babysitting(context: Context, folder: Path, url: str, *options: str) -> str:
    """As a run of its own, which outlives this one and claims no checkout. The command starts no second one."""

    def start() -> str:
        command = [*process.TOPROPE, "babysit", "--json", *context.launch.overrides.as_flags(), url]
        command += [] if babysitter_of(url) else options
        # Any flags that came from a chat have been confirmed for this run, and are not asked about twice.
        env = {name: value for name, value in context.env.items() if name not in (RUN_VARIABLE, *MARKERS)}
        done = process.run(command, folder, env=env)
        if not done.ok and '"run"' not in done.stdout:
            raise TopropeError(f"{url} is open, and cannot be watched.\n{done.stderr.strip()}")
        return str(decode(done.stdout)["run"])

    return context.step("babysit", start, str, url)


def _fast_forward(repository: Repository, part: Outgoing) -> bool:
    """False if the base has moved on. Where it is checked out, its files have to come along."""
    if not repository.contains(part.head, f"refs/heads/{part.base}"):
        return False
    holder = next((found.path for found in list_worktrees(repository.git) if found.branch == part.base), None)
    if holder and holder.exists():
        done = Git(holder).attempt("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", part.head)
        if done.returncode:
            files = re.findall(r"(?m)^\t(.+)", said := complaint(done))
            why = f"Uncommitted there, and in the way: {', '.join(files)}\nMove them aside, then resume."
            raise TopropeError(f"{part.base} cannot be fast-forwarded in {holder}.", why if files else said)
    else:
        repository.git("fetch", "--no-tags", "--update-head-ok", ".", f"{part.head}:refs/heads/{part.base}")
    return True
