"""`review`, `simplify` and `validate`: one flow with three panels. It fixes through the cycle, and never commits."""

import re
import shlex
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from toprope.base.errors import TopropeError
from toprope.base.text import plural
from toprope.engine.context import Context
from toprope.engine.gates import Answer, Choices, Gate, Outcome, Section
from toprope.flows.changes.appraisal import appraise
from toprope.flows.changes.change import Change, Raised
from toprope.flows.changes.cycle import settle
from toprope.flows.changes.greening import prepare_checks
from toprope.flows.changes.targets import Target, find_target
from toprope.flows.roles import REVIEWER
from toprope.flows.trust import require_trust, require_trust_to_read
from toprope.harness.job import Role
from toprope.vcs.workspace import Snapshots

Mode = Literal["manual", "auto", "return"]


def review(
    context: Context,
    revision: str | None = None,
    paths: Sequence[str] = (),
    intent: str = "",
    mode: Mode = "manual",
    role: Role[Any] = REVIEWER,
) -> Outcome:
    require_trust_to_read(context)
    target = context.look_up("target", lambda: find_target(context, revision, paths), Target)
    if target.old == target.new:
        return Outcome(f"Nothing to look at: no file differs in {target.name}.", {"findings": [], "fixed_files": []})
    change = appraise(context, target, intent, role)
    if mode == "return" or not target.checked_out:
        advice = ["It is not what is checked out, so nothing was fixed."] * (mode != "return" and bool(change.findings))
        outcome = _report(target, change, advice, [])
        critical = any(raised.finding.severity == "critical" for raised in change.findings)
        outcome.exit_code = int(critical or bool(change.waivers))
        return outcome
    if change.findings and mode == "manual":
        _let_user_pick(context, target, change)
    return _report(target, change, *(_fix(context, target, change) if change.open_findings else ([], [])))


def _let_user_pick(context: Context, target: Target, change: Change) -> None:
    ids, complaint = [raised.id for raised in change.findings], ""
    while True:
        answer = context.gate(_gate(target, change, complaint), target.new)
        picks = _picks(answer, ids)
        if not (unknown := [pick for pick in picks if pick not in ids]):
            break
        complaint = f"`{unknown[0]}` is not one of {', '.join(ids)}."
    for raised in change.findings:
        raised.status = "open" if raised.id in picks else "declined"
    if answer.action == "revise" and answer.text:
        change.request(answer.text)


def _picks(answer: Answer, ids: list[str]) -> list[str]:
    words = re.findall(r"[^\s,]+", answer.text.upper()) if answer.action == "answer" else answer.picks
    if answer.action == "approve" or words == ["ALL"]:
        return ids
    return [] if words == ["NONE"] else [f"F{word}" if word.isdigit() else word for word in words]


def _gate(target: Target, change: Change, complaint: str) -> Gate:
    tones: dict[str, Any] = {"critical": "bad", "warning": "warning", "suggestion": "plain"}
    sections = [
        *(Section(str(r), r.finding.detail.splitlines() or [""], tones[r.finding.severity]) for r in change.findings),
        Section("For you to verify", change.manual_checks, "warning"),
        Section("Notes", [*change.notes, *filter(None, [complaint])]),
    ]
    choices: Choices = {
        "approve": "fix them all",
        "answer": "fix only these, such as `F1 F3`, or `none`",
        "revise": "fix something else",
    }
    return Gate(
        "pick",
        f"{plural(len(change.findings), 'finding')} in {target.name}. Which should be fixed?",
        choices,
        sections=sections,
        suggestions=[raised.id for raised in change.findings],
        details={"findings": change.findings, "trees": [target.old, target.new]},
    )


def _fix(context: Context, target: Target, change: Change) -> tuple[list[str], list[str]]:
    """What to tell the user, and the files that the fixes touched."""
    require_trust(context, context.launch.project.commands)
    change.waivers |= prepare_checks(context)
    before = change.snapshots = context.step("take-over", lambda: _take_over(context, target), Snapshots)
    settle(context, change)
    patch = context.run.folder / "fixes.patch"

    def save() -> list[str]:
        with patch.open("wb") as file:
            context.workspace.stream_patch(before.candidate, change.snapshots.candidate, file.write, ["--binary"])
        return context.workspace.paths(before.candidate, change.snapshots.candidate)

    files = context.step("patch", save, list[str])
    lines = [f"{result.status}: {result.command}" for result in change.checks.values()]
    edited = [f"Edited, and not committed: {', '.join(files)}", f"The fixes alone are in {shlex.quote(str(patch))}"]
    return [*lines, *(edited if files else [])], files


def _take_over(context: Context, target: Target) -> Snapshots:
    """The user's uncommitted edits become the change, so that a fix may touch the very same lines."""
    context.claim_checkout()
    now, differing = context.tracker.look(), partial(context.workspace.paths, target.old)
    if set(differing(target.new)).isdisjoint(differing(now.current)):
        context.tracker.close()
        raise TopropeError("What was reviewed is no longer in your files.", "If you stashed it, pop it and resume.")
    return context.tracker.include(context.workspace.paths(now.base, now.current))


def _report(target: Target, change: Change, closing: list[str], fixed_files: list[str]) -> Outcome:
    count = plural(len(change.findings), "finding") if change.findings else "No findings"
    lines = [
        f"{count} in {target.name}." if change.reviewers else f"No agent reviewed {target.name}.",
        *(line for raised in change.findings for line in _described(raised)),
        *(f"For you to verify: {check}" for check in change.manual_checks),
        *(f"Waived {what}: {why}" for what, why in change.waivers.items()),
        *change.notes,
        *closing,
    ]
    facts = {"findings": change.findings, "reviewers": change.reviewers, "manual_checks": change.manual_checks}
    return Outcome("\n".join(lines), {"target": target.name, **facts, "fixed_files": fixed_files})


def _described(raised: Raised) -> list[str]:
    if raised.status in ("open", "suggested"):
        return ["", str(raised), *(f"  {line}" for line in raised.finding.detail.splitlines())]
    return [raised.with_status()]
