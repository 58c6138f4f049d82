"""Merges the very head that was seen green, and does what follows a merge."""

from toprope.base.errors import TopropeError
from toprope.engine.context import Context
from toprope.engine.journal import Step
from toprope.flows.changes.branching import bases, git_settings
from toprope.flows.shipping.hooks import Hook, Point, run_hooks
from toprope.flows.shipping.pull_worktree import at_head, base_remote, fetch_head
from toprope.flows.shipping.watching import Watch, assess, patiently
from toprope.vcs.gh import GitHubError, Unavailable
from toprope.vcs.pull_status import Status


def ask_for_merge(context: Context, watch: Watch, seen: Status) -> bool:
    """Merges, or joins the queue. False if the pull request is no longer as it was seen."""

    def act(step: Step) -> bool:
        now = watch.status()
        if now.head_ref_oid != seen.head_ref_oid:
            return False
        if now.state == "MERGED" or now.is_in_merge_queue:
            return step.state == "started"  # If not, someone else did it.
        if assess(watch, now).need != "ready":
            return False
        step.state = "started"
        context.journal.record(step, "started")
        return _merge(context, watch, now)

    return context.awaited("merge", lambda step: patiently(context, lambda: act(step)), bool, seen.head_ref_oid)


def facts_for_hooks(context: Context, watch: Watch, status: Status, plan: str | None) -> str:
    """Taken before the merge, after which the changed files can no longer be told."""

    def tell() -> str:
        repository, head = context.workspace.repositories[""], fetch_head(context, watch, status)
        base = repository.fetch(base_remote(context, watch), status.base_ref_name)
        files = repository.git.fields("diff", "-z", "--name-only", f"{base}...{head}")[:500]
        places = [f"branch: {status.head_ref_name}", f"base: {status.base_ref_name}", f"commit: {head}"]
        return "\n".join([f"plan: {plan or 'none'}", *places, f"pull request: {watch.url}", "changed files:", *files])

    return context.step("facts", tell, str)


def run_merge_hooks(
    context: Context, watch: Watch, status: Status, hooks: list[Hook], point: Point, facts: str
) -> None:
    if any(hook.point == point for hook in hooks):
        with at_head(context, watch, status) as inside:
            run_hooks(inside, hooks, point, facts)


def delete_merged_branch(context: Context, watch: Watch) -> str:
    """On GitHub only. Says what it did."""

    def delete() -> str:
        now, repository = watch.status(), context.workspace.repositories[""]
        reasons = {
            "it is on a fork": now.is_cross_repository,
            "it is a base branch": now.head_ref_name in bases(repository, git_settings(context, repository)),
            "it has commits that were not merged": now.tip not in (None, now.head_ref_oid),
        }
        if reason := next((reason for reason, applies in reasons.items() if applies), None):
            return f"{now.head_ref_name} is kept, as {reason}."
        if now.tip:
            watch.github.delete_branch(now.head_ref_name)
        return f"{now.head_ref_name} is deleted on GitHub."

    return context.step("delete-branch", lambda: patiently(context, delete), str)


def _merge(context: Context, watch: Watch, status: Status) -> bool:
    which = {"pullRequestId": status.id, "expectedHeadOid": status.head_ref_oid}
    try:
        if status.is_merge_queue_enabled:
            watch.github.mutate("enqueuePullRequest", **which)
        else:
            watch.github.mutate("mergePullRequest", mergeMethod=_method(context, status), **which)
    except GitHubError as error:
        if isinstance(error, Unavailable):
            raise
        if watch.status().head_ref_oid != status.head_ref_oid:
            return False
        raise GitHubError(f"GitHub refused to merge {watch.url}.\n{error}", "Clear that, then resume.") from None
    return True


def _method(context: Context, status: Status) -> str:
    wanted = (context.config.pr.method or "").upper()
    if method := next((method for method in status.methods if wanted in ("", method)), None):
        return method
    raise TopropeError(
        f"`pr.method` is {wanted.lower()}, and the repository allows only {', '.join(status.methods).lower()}.",
        "Allow it on GitHub and resume, or cancel, change `pr.method` and babysit again.",
    )
