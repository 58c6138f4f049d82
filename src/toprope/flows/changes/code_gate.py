"""The gate at which the user sees a change, and approves it or asks for more."""

from toprope.base.text import duration, one_line, plural, shortened
from toprope.engine.context import Context
from toprope.engine.gates import Answer, Awaiting, Choices, Gate, Section
from toprope.engine.journal import Step
from toprope.flows.changes.building import include
from toprope.flows.changes.change import Change, CheckResult
from toprope.flows.changes.cycle import settle
from toprope.flows.changes.flags import flags_for
from toprope.vcs.diff import FileChange
from toprope.vcs.workspace import Snapshots

_PLAN_EDITED = "Any edits of yours to {} count from the next run on. This one builds the phases as it found them."


def await_approval(context: Context, change: Change, rejection: str = "") -> Answer:
    """Returns once the user approves the change as it then stands. `rejection` is why git refused the last commit."""
    while True:
        answer, now = _ask(context, change, rejection)
        edited, rebased = now.candidate != change.snapshots.candidate, _is_partly_committed(change, now)
        change.snapshots, rejection = now, ""
        if answer and answer.message:
            change.message = answer.message
        if answer and answer.action == "revise":
            _take_requests(context, change, answer)
        elif answer and answer.action in ("approve", "waive") and not (edited or rebased):
            return answer
        if edited:
            context.say("The change was edited since it was shown, so it goes through the cycle again.")
            change.snapshots = change.paperwork.after_edit(context, change.snapshots)
        elif rebased:
            context.say("HEAD has moved since the change was shown, so the commit would hold something else.")
        settle(context, change)


def _is_partly_committed(change: Change, now: Snapshots) -> bool:
    return now.base != change.snapshots.base and not now.empty


def _ask(context: Context, change: Change, rejection: str) -> tuple[Answer | None, Snapshots]:
    """The answer, with the files as they are when it is given. An edit to the change ends the wait without one."""
    exhibits = change.before_gate()

    def ask(step: Step) -> tuple[Answer | None, Snapshots]:
        now = context.tracker.look() if step.state else change.snapshots
        if step.answer or now.candidate != change.snapshots.candidate or _is_partly_committed(change, now):
            return step.answer, now
        raise Awaiting(_gate(context, change, now, rejection, exhibits))

    subject = (change.snapshots.candidate, change.message)
    return context.awaited("code", ask, tuple[Answer | None, Snapshots], subject)


def _take_requests(context: Context, change: Change, answer: Answer) -> None:
    include(context, change, answer.include)
    for raised in change.suggestions:
        if raised.id in answer.picks:
            raised.status = "open"
    for row in answer.failed:
        change.request(f"QA row {row} failed: {change.task.qa[row]}", answer.text)
    if answer.text and not answer.failed:
        change.request(answer.text)


def _gate(context: Context, change: Change, now: Snapshots, rejection: str, exhibits: list[Section]) -> Gate:
    files = context.workspace.files(now.base, now.candidate)
    flags, left_out = flags_for(context.workspace, now), now.paths("left_out")
    edited_plan = set(change.paperwork.paths) & set(now.paths("retouched"))
    handled = [raised for raised in change.findings if raised.status != "suggested"]
    sections = [
        Section("Git said", rejection.splitlines()[-25:], "bad"),
        Section(change.task.title or "Summary", change.summary.splitlines()[:12]),
        Section("Files", shortened([str(file) for file in files])),
        Section("Look twice", shortened(flags), "warning"),
        _checks_section(context, change, now),
        *exhibits,
        Section("Review", [_reviewers_line(change)] * bool(files) + [raised.with_status() for raised in handled]),
        Section("Suggestions", [str(raised) for raised in change.suggestions]),
        Section("For you to verify", change.manual_checks, "warning"),
        Section("QA: try each yourself", [f"{row}  {check}" for row, check in change.task.qa.items()], "warning"),
        Section("Waived", [f"{what}: {why}" for what, why in change.waivers.items()], "warning"),
        Section("Stashed, and so not in this commit", shortened(now.paths("stashed")), "warning"),
        Section("Left out of the commit", shortened(left_out)),
        Section("Notes", [*now.notes, *change.notes, *(_PLAN_EDITED.format(path) for path in edited_plan)]),
    ]
    choices: Choices = {"approve": "commit it; -m gives another message", "revise": "ask for a change"}
    if change.task.qa:
        choices["approve"] = "pass every QA row, and commit it; -m gives another message"
    if rejection:
        choices["waive"] = "commit it without the pre-commit and commit-msg hooks"
    return Gate(
        "code",
        "Git refused the commit." if rejection else _question(change, files),
        choices,
        blocked=bool(rejection),
        sections=sections,
        files=[file.path for file in files],
        flags=flags,
        message=change.message,
        suggestions=[raised.id for raised in change.suggestions],
        includable=left_out,
        qa=change.task.qa,
        details={
            "checks": [
                {"command": c.command, "status": c.status, "exit_code": c.exit_code} for c in change.checks.values()
            ],
            "findings": change.findings,
            "reviewers": change.reviewers,
            "trees": [now.base, now.candidate],
        },
    )


def _question(change: Change, files: list[FileChange]) -> str:
    if change.task.qa and not files:
        return "Does it pass your QA? Only the plan's statuses are left to commit."
    added, removed = sum(file.added or 0 for file in files), sum(file.removed or 0 for file in files)
    return f"Commit this change? {plural(len(files), 'file')}, +{added} -{removed}"


def _checks_section(context: Context, change: Change, now: Snapshots) -> Section:
    results = list(change.checks.values())
    ran = [result for result in results if result.status != "skipped"]
    lines = [_check_line(result) for result in results]
    if not ran:
        lines.append("None ran." if results else "None ran: none was detected, and the config sets no `checks`.")
    elif beside := beside_checks(context, change, now):
        lines.append(beside)
    return Section("Checks", lines, "good" if ran and all(result.status == "passed" for result in ran) else "warning")


def beside_checks(context: Context, change: Change, now: Snapshots) -> str:
    """What the checks may owe their result to, if anything."""
    ran_on = (result.ran_on for result in change.checks.values() if result.status != "skipped")
    if not (other := next((snapshot for snapshot in ran_on if snapshot != now.candidate), None)):
        return ""
    paths = one_line(", ".join(context.workspace.paths(now.candidate, other)), 200)
    return f"The checks ran beside uncommitted files that are not part of this commit: {paths}"


def _check_line(result: CheckResult) -> str:
    remark = {"flaky": "failed, then passed on a rerun", "skipped": "none of its files changed"}
    return f"{result.status:<8} {result.command.strip()} ({remark.get(result.status, duration(result.seconds))})"


def _reviewers_line(change: Change) -> str:
    roles = ", ".join(change.reviewers)
    return (
        f"By {roles}{'.' if change.findings else ', with no findings.'}" if roles else "No agent reviewed this change."
    )
