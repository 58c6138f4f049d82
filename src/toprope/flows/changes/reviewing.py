"""The panel's review of a change, and the verifier's of a fix."""

from functools import partial

from toprope.base.text import plural
from toprope.engine.context import Context
from toprope.flows.changes.briefing import describe_findings, gather, review_prompt
from toprope.flows.changes.change import Change, Raised
from toprope.flows.packs import with_pack_reviewers
from toprope.flows.roles import VERIFIER, Build, Finding, Validation
from toprope.harness.prompts import data, paragraphs
from toprope.vcs.workspace import Snapshot


def review(context: Context, change: Change) -> None:
    """Every role of the panel at once, each in a fresh context."""
    candidate = change.snapshots.candidate
    materials = gather(context, change.snapshots.base, candidate, without=change.paperwork.paths)
    prompt = review_prompt(change, materials)
    ask = {
        role.name: partial(Context.waivable_agent, role=role, prompt=prompt, subject=candidate)
        for role in with_pack_reviewers(context, change.policy.panel)
    }
    responses = context.child("review").parallel(ask)
    change.reviewed, change.manual_checks = candidate, []
    for stale in change.suggestions:
        stale.status = "declined"
    for name, response in responses.items():
        if isinstance(response, str):
            change.waivers[f"the {name}"] = response
            change.reviewers.pop(name, None)
            continue
        change.reviewers[name] = response.agent
        for finding in response.value.findings:
            change.raise_finding(name, finding)
        if isinstance(response.value, Validation):
            _take_criteria(change, name, response.value)
    if materials.cut:
        change.note(f"The diff is long: reviewers were handed only the start of {plural(len(materials.cut), 'file')}.")
    change.snapshots = context.look()


def verify(context: Context, change: Change, findings: list[Raised], before_fix: Snapshot, fix: Build) -> None:
    """The verifier sees the findings and the fix, and nothing of the intent. A finding that it skips stays open."""
    candidate = change.snapshots.candidate
    disputes = {dispute.id: dispute.evidence for dispute in fix.disputes}
    prompt = paragraphs(
        describe_findings(findings),
        data("the builder's disputes", "\n".join(f"{id}: {evidence}" for id, evidence in disputes.items())),
        data("diff of the fix", gather(context, before_fix, candidate).diff or "The builder changed nothing."),
    )
    response = context.waivable_agent(VERIFIER, prompt, (before_fix, candidate))
    if isinstance(response, str):
        change.waivers["the verifier"] = response
        for raised in findings:
            raised.status = "unverified"
    else:
        change.reviewers[VERIFIER.name] = response.agent
        verdicts = {verdict.id.strip().upper(): verdict for verdict in response.value.verdicts}
        for raised in findings:
            verdict = verdicts.get(raised.id)
            raised.evidence = verdict.evidence if verdict else ""
            if verdict and verdict.resolved:
                raised.status = "refuted" if raised.id in disputes or candidate == before_fix else "fixed"
            elif not raised.blocking:
                raised.status = "declined"
        for finding in response.value.findings:
            change.raise_finding(VERIFIER.name, finding)
    if change.reviewed == before_fix:
        change.reviewed = candidate
    change.snapshots = context.look()


def _take_criteria(change: Change, name: str, validation: Validation) -> None:
    for criterion in validation.criteria:
        if criterion.manual:
            change.manual_checks.append(f"{criterion.criterion}: {criterion.evidence}".removesuffix(": "))
        elif not criterion.met:
            change.raise_finding(name, Finding("warning", f"Not met: {criterion.criterion}", criterion.evidence))
