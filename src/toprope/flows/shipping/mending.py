"""Turns failed checks and review threads into findings, takes them through the cycle, pushes, and replies."""

from functools import partial

from toprope.base.errors import TopropeError
from toprope.base.secrets import without_secrets
from toprope.base.text import clip, one_line, printable
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Section
from toprope.flows.changes.briefing import describe_findings
from toprope.flows.changes.building import build
from toprope.flows.changes.change import FULL, Change, Raised, Task
from toprope.flows.changes.committing import Record, approve_and_commit, commit_unasked
from toprope.flows.changes.cycle import settle
from toprope.flows.changes.greening import make_green, prepare_checks
from toprope.flows.changes.reviewing import verify
from toprope.flows.roles import Build, Finding
from toprope.flows.shipping.evidence import START
from toprope.flows.shipping.publishing import update_evidence
from toprope.flows.shipping.pull_worktree import at_head, base_remote
from toprope.flows.shipping.verdicts import judge
from toprope.flows.shipping.watching import Sight, Watch, answer_mark, answered, patiently
from toprope.flows.trust import require_trust
from toprope.harness.prompts import data, paragraphs
from toprope.vcs.gh import read_pull_request
from toprope.vcs.pull_status import Status, Thread
from toprope.vcs.workspace import Snapshots

INTENT = "Deal with what CI or a reviewer found in this pull request, and change nothing else."


def mend(context: Context, watch: Watch, sight: Sight, auto: bool) -> None:
    status, threads = sight.pull, sight.threads
    remote = context.step("remote", lambda: _own_remote(context, watch, status), str)
    require_trust(context, context.launch.project.commands)
    findings = [_thread_finding(thread) for thread in threads] or _check_findings(context, watch, sight)
    with at_head(context, watch, status) as inside:
        change = Change(Task(INTENT, background=status.title), FULL, Snapshots({}), waivers=prepare_checks(inside))
        change.note(f"This fix is made in {inside.workspace.root}")
        for finding in findings:
            change.task.criteria.append(f"Dealt with: {finding.title}")
            change.raise_finding("thread" if threads else "CI", finding)
        if (replies := _fix(inside, change, len(threads))) is None:
            return
        if not change.snapshots.empty:
            change.before_gate = partial(
                _exhibits, f"{remote}/{status.head_ref_name}", change.findings[: len(findings)], replies
            )
            made = (commit_unasked if auto else approve_and_commit)(inside, change)[0]
            if not _push(context, watch, status, remote, made):
                return
            replies = [reply or f"Fixed in {made.commit}." for reply in replies]
    for thread, reply in zip(threads, replies, strict=True):
        context.step("reply", partial(patiently, context, partial(_reply, watch, thread, reply)), None, thread.id)


def _own_remote(context: Context, watch: Watch, status: Status) -> str:
    """A stranger's fork is code that nobody has trusted, and no place to push to."""
    if status.source and (remote := watch.github.remote_in(context.workspace.repositories[""], status.source)):
        return remote
    raise TopropeError(
        f"{watch.url} needs a fix, and comes from {status.source or 'a deleted fork'}, which is no remote of yours.",
        "To run its code and push to it, add it with `git remote add`, then resume.",
    )


def _thread_finding(thread: Thread) -> Finding:
    said = "\n\n".join(f"{remark.login}: {clip(remark.body, 6000)}" for remark in thread.comments)
    return Finding("warning", one_line(said, 120), said, thread.path, thread.line)


def _check_findings(context: Context, watch: Watch, sight: Sight) -> list[Finding]:
    def read() -> list[Finding]:
        logs = [watch.github.failed_log(check.job) if check.job else "" for check in sight.failed]
        return [
            Finding("critical", f"The check {check.name} failed", paragraphs(check.detail, log))
            for check, log in zip(sight.failed, logs, strict=True)
        ]

    return context.step("logs", lambda: patiently(context, read), list[Finding])


def _fix(context: Context, change: Change, threads: int) -> list[str] | None:
    """What each thread is to be told, which is empty where the commit says it all. None to go back to watching."""
    findings, request = list(change.findings), ""
    while True:
        fix = build(context, change, paragraphs("Deal with each of these.", describe_findings(findings), request))
        if not change.snapshots.empty:
            break
        replies = [_no_change(fix, raised) for raised in findings[:threads]]
        answer = context.gate(_unchanged_gate(findings, replies, fix))
        if answer.action != "revise":
            return replies or None
        request = data("the user's request", answer.text)
    make_green(context, change)
    verify(context, change, findings, change.snapshots.base, fix)
    settle(context, change)
    return [_reply_to(raised, change) for raised in findings[:threads]]


def _exhibits(destination: str, findings: list[Raised], replies: list[str]) -> list[Section]:
    """What called for the fix, and what approving it does beyond the commit."""
    causes = [
        Section(f"{r.id}, from {'a thread' if replies else 'CI'}", clip(r.finding.detail, 1200).splitlines())
        for r in findings
    ]
    told = [f"replies to {r.id}: {text or 'Fixed in this commit.'}" for r, text in zip(findings, replies, strict=False)]
    return [*causes, Section("Approving also", [f"pushes the commit to {destination}", *told], "warning")]


def _no_change(fix: Build, raised: Raised) -> str:
    reason = next((dispute.evidence for dispute in fix.disputes if dispute.id == raised.id), fix.summary)
    return f"Not changed. {reason}"


def _reply_to(raised: Raised, change: Change) -> str:
    reason = change.waivers.get(f"finding {raised.id}") or raised.evidence
    return f"Not changed. {reason}" if raised.status in ("refuted", "waived") else ""


def _unchanged_gate(findings: list[Raised], replies: list[str], fix: Build) -> Gate:
    choices: Choices = {"approve": "post these replies"} if replies else {"resume": "look at the pull request again"}
    choices["revise"] = "tell the builder more"
    said = replies or [fix.summary] * len(findings)
    sections = [Section(str(raised), text.splitlines()) for raised, text in zip(findings, said, strict=True)]
    return Gate("reply", "The builder found nothing to change.", choices, not replies, sections)


def _push(context: Context, watch: Watch, status: Status, remote: str, made: Record) -> bool:
    """False if the branch has moved meanwhile: the fix was checked and approved on another head."""
    repository, branch = context.workspace.repositories[""], status.head_ref_name

    def push() -> bool:
        tip = repository.remote_tip(remote, branch)
        if tip == status.head_ref_oid:
            repository.push(remote, made.commit, branch)
        elif not (tip and repository.contains(tip, made.commit)):
            repository.git("update-ref", f"refs/toprope/unpushed/{made.commit[:10]}", made.commit)
            return False
        return True

    def update() -> None:
        pull = read_pull_request(repository.root, watch.url)
        if START in pull.body:
            base = repository.fetch(base_remote(context, watch), pull.base_ref_name)
            update_evidence(watch.github, pull, judge(repository, made.commit, "--not", base))

    if pushed := context.step("push", push, bool, made.commit):
        watch.superseded.add(status.head_ref_oid)
        context.step("evidence", lambda: patiently(context, update), None)
    context.say(
        f"Pushed {made.commit[:10]}. `git pull` brings it into your {branch}."
        if pushed
        else f"{branch} has moved, so the fix is not pushed. It is kept as {made.commit[:10]}."
    )
    return pushed


def _reply(watch: Watch, thread: Thread, text: str) -> None:
    """A thread that has been resolved meanwhile needs none."""
    last, now = thread.comments[-1], next((found for found in watch.status().threads if found.id == thread.id), None)
    if now and last.id not in answered(now):
        body = f"{printable(without_secrets(text))}\n\n{answer_mark(last)}"
        watch.github.mutate("addPullRequestReviewThreadReply", pullRequestReviewThreadId=thread.id, body=body)
