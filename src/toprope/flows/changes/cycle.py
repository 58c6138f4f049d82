"""Build, check, review in parallel, fix, verify the fix. It returns a change and never commits."""

from toprope.base.text import plural
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Section
from toprope.flows.changes.briefing import describe_findings
from toprope.flows.changes.building import build
from toprope.flows.changes.change import Change, Paperwork, Policy, Task
from toprope.flows.changes.greening import make_green, prepare_checks
from toprope.flows.changes.reviewing import review, verify
from toprope.harness.prompts import paragraphs
from toprope.vcs.workspace import Snapshots

REVIEWS = 3


def cycle(context: Context, task: Task, policy: Policy, paperwork: Paperwork | None = None) -> Change:
    context = context.child("cycle")
    change = Change(task, policy, Snapshots({}), waivers=prepare_checks(context), paperwork=paperwork or Paperwork())
    build(context, change)
    settle(context, change)
    return change


def settle(context: Context, change: Change) -> None:
    """Returns once the change as it stands has been checked and reviewed, and no finding is open."""
    context, reviews = context.child("settle"), 0
    while True:
        _fix_findings(context, change)
        make_green(context, change)
        if not change.needs_review:
            make_green(context, change, final=True)
        if not change.needs_review:
            return
        if reviews < REVIEWS:
            reviews += 1
            review(context, change)
        else:
            _block_moving_target(context, change)
            reviews = 0


def _fix_findings(context: Context, change: Change) -> None:
    passes, asked = 0, False
    while change.open_findings:
        for_user = not asked and any(change.needs_user(raised.finding) for raised in change.open_findings)
        if passes < change.policy.fix_passes and not for_user:
            passes += 1
            _fix_pass(context.child("fix"), change)
        else:
            _block_open_findings(context, change, for_user)
            passes, asked = 0, True


def _fix_pass(context: Context, change: Change) -> None:
    findings, before = change.open_findings, change.snapshots.candidate
    optional = ", ".join(raised.id for raised in findings if not raised.blocking)
    leeway = f"Apply {optional} only if behaviour stays the same." if optional else ""
    fix = build(context, change, paragraphs("Deal with each of these.", describe_findings(findings), leeway))
    make_green(context, change)
    if change.policy.panel:
        verify(context, change, findings, before, fix)
    else:
        for raised in findings:
            raised.status = "unverified"


def _block_open_findings(context: Context, change: Change, for_user: bool) -> None:
    findings = change.open_findings
    sections = [
        Section(str(raised), (raised.evidence or raised.finding.detail).splitlines() or [""], "bad")
        for raised in findings
    ]
    choices: Choices = {
        "revise": "fix again, with your guidance",
        "resume": "give the builder another go",
        "waive": "go on with them open",
    }
    title = f"{plural(len(findings), 'finding')} still open after the last fix pass."
    if for_user:
        title, choices = "A finding needs your decision.", choices | {"resume": "leave it to the builder"}
    if any(raised.finding.needs == "replan" for raised in findings):
        title = f'A reviewer advises revisiting the plan: `toprope plan {context.run.id} "what is wrong"`.'
    answer = context.gate(Gate("findings", title, choices, True, sections, details={"findings": findings}))
    if answer.action == "revise":
        change.request(answer.text)
    elif answer.action == "waive":
        for raised in findings:
            raised.status, change.waivers[f"finding {raised.id}"] = "waived", answer.text
        change.snapshots = context.look()


def _block_moving_target(context: Context, change: Change) -> None:
    title = f"The change was edited again after each of {REVIEWS} reviews, so none of them holds."
    advice = Section(
        "", ["A reviewer, a final check or an editor keeps rewriting its files. Nothing has been reverted."]
    )
    context.gate(Gate("review", title, {"resume": "review it again"}, True, [advice]))
    change.snapshots = context.look()
