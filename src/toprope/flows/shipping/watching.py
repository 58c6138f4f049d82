"""Watches a pull request until it needs something. However long that takes, it is one step and no agent job."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from toprope.base import clock
from toprope.engine.context import Context
from toprope.vcs.gh import RateLimited, Unavailable
from toprope.vcs.github import GitHub
from toprope.vcs.pull_status import CheckRun, Remark, Status, Thread, pull_status

T = TypeVar("T")

Need = Literal["merged", "closed", "threads", "checks", "conflict", "behind", "dequeued", "ready", "time"]

FIRST_PAUSE, LONGEST_PAUSE, RATE_LIMIT_PAUSE = 15, 120, 600
# GitHub lists a check only once it has been registered, so silence and early green have to last a while.
QUIET_BEFORE_NO_CHECKS, QUIET_BEFORE_GREEN = 180, 60

_ANSWER_MARK = re.compile(r"<!-- toprope: answers (\S+) -->\s*$")


@dataclass
class Watch:
    """What a run knows of its pull request. Replay rebuilds it."""

    github: GitHub
    url: str
    bots: list[str]
    superseded: set[str] = field(default_factory=set)
    """Heads that this run has moved on from, and that GitHub may go on showing for a while."""
    rerun: set[int] = field(default_factory=set)
    enqueued: str | None = None

    @property
    def number(self) -> int:
        return int(self.url.rpartition("/")[2])

    def status(self) -> Status:
        return pull_status(self.github, self.number)


class Sight(Struct):
    need: Need
    pull: Status
    waiting_for: str = ""
    threads: list[Thread] = []
    """With only the comments that call for a fix."""
    failed: list[CheckRun] = []
    ignored: list[str] = []
    """Comments by those who have no say."""


def next_need(context: Context, watch: Watch, hours: float) -> Sight:
    """With no hours, one look."""

    def poll() -> Sight:
        deadline, pause, last = clock.now() + 3600 * hours, float(FIRST_PAUSE), None
        while True:
            status = patiently(context, watch.status, deadline)
            if (sight := assess(watch, status)).need != "time" or clock.now() >= deadline:
                _tell(context, None, status.head_ref_name)
                return sight
            pause = min(1.5 * pause, LONGEST_PAUSE) if status == last else FIRST_PAUSE
            _tell(context, "\n".join([f"Waiting for {sight.waiting_for}.", *sight.ignored]), status.head_ref_name)
            clock.sleep(pause * status.requests)
            last = status

    return context.step("watch", poll, Sight)


def patiently(context: Context, action: Callable[[], T], deadline: float | None = None) -> T:
    """Waits out rate limits and network loss. `action` must be safe to repeat."""
    deadline, pause = deadline or clock.now() + 3600, FIRST_PAUSE
    while True:
        try:
            return action()
        except Unavailable as error:
            if clock.now() >= deadline:
                raise
            _tell(context, f"{error.message} Still trying.", context.run.summary.branch)
            pause = RATE_LIMIT_PAUSE if isinstance(error, RateLimited) else min(2 * pause, RATE_LIMIT_PAUSE)
            clock.sleep(pause)


def assess(watch: Watch, status: Status) -> Sight:
    threads, ignored = _sort_comments(watch, status.threads)
    failed = [check for check in status.checks if check.state == "failed" and check.job not in watch.rerun]
    jobs_running = any(check.job and check.state == "pending" for check in status.checks)
    settled = not (status.stale or status.head_ref_oid in watch.superseded or status.is_in_merge_queue)
    needs: dict[Need, object] = {
        "merged": status.state == "MERGED",
        "closed": status.state == "CLOSED",
        "time": not settled,
        "dequeued": watch.enqueued == status.head_ref_oid,
        "threads": threads,
        "checks": failed and not jobs_running,
        "conflict": status.mergeable == "CONFLICTING",
        "behind": status.merge_state_status == "BEHIND" and not status.is_merge_queue_enabled,
    }
    waiting_for = _waiting_for(status, settled)
    otherwise: Need = "time" if waiting_for else "ready"
    need = next((need for need, applies in needs.items() if applies), otherwise)
    return Sight(need, status, waiting_for, threads, failed, ignored)


def answer_mark(remark: Remark) -> str:
    """Ends a reply, unseen, so that any later run can tell what has been answered."""
    return f"<!-- toprope: answers {remark.id} -->"


def answered(thread: Thread) -> list[str]:
    return [id for remark in thread.comments if remark.viewer_did_author for id in _ANSWER_MARK.findall(remark.body)]


def _waiting_for(status: Status, settled: bool) -> str:
    unfinished = [check.name for check in status.checks if check.state != "passed"]
    quiet = clock.now() - status.updated_at.timestamp()
    reasons = {
        "the merge queue": status.is_in_merge_queue,
        "GitHub to show the latest push": not settled,
        f"checks: {', '.join(unfinished[:5])}": unfinished,
        "checks to be registered": quiet < (QUIET_BEFORE_GREEN if status.checks else QUIET_BEFORE_NO_CHECKS),
        "the draft to be marked ready": status.is_draft,
        "a reviewer who asked for changes": status.review_decision == "CHANGES_REQUESTED",
        "an approving review": status.review_decision == "REVIEW_REQUIRED",
        "GitHub to try the merge": status.mergeable == "UNKNOWN" or status.merge_state_status == "UNKNOWN",
        "a rule that protects the base": status.merge_state_status == "BLOCKED" and not status.is_merge_queue_enabled,
    }
    return next((reason for reason, applies in reasons.items() if applies), "")


def _sort_comments(watch: Watch, threads: list[Thread]) -> tuple[list[Thread], list[str]]:
    due, ignored = [], []
    for thread in threads:
        ids, done = [remark.id for remark in thread.comments], answered(thread)
        start = max((index + 1 for index, id in enumerate(ids) if id in done), default=0)
        new = [r for r in thread.comments[start:] if not (r.viewer_did_author and _ANSWER_MARK.search(r.body))]
        if heeded := [remark for remark in new if _has_a_say(watch, remark)]:
            due.append(replace(thread, comments=heeded))
        ignored += [f"Not acted on, as {r.login} has no write access: {r.url}" for r in new if r not in heeded]
    return due, ignored


def _has_a_say(watch: Watch, remark: Remark) -> bool:
    if remark.author and remark.author.kind == "Bot":
        return remark.login.lower() in [bot.lower().removesuffix("[bot]") for bot in watch.bots]
    return bool(remark.pull_request_review and remark.pull_request_review.author_can_push_to_repository)


def _tell(context: Context, text: str | None, branch: str | None) -> None:
    """For `status`, and for whoever watches."""
    if (text, branch) != (context.run.summary.reason, context.run.summary.branch):
        if text:
            context.progress.say(text)
        context.run.save("running", replace(context.run.summary, branch=branch, reason=text))
