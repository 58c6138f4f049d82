"""Has cases written for a draft and, once the user agrees, measures it on them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from toprope.base.errors import TopropeError
from toprope.base.text import plural, read_text
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Section
from toprope.flows.capture.cases import CASE_AUTHOR, Cases, case_files, spec_text
from toprope.flows.capture.drafts import Draft
from toprope.flows.capture.proof import REPLAY, TRIALS, VARIATION, Proof
from toprope.flows.capture.sources import starting_commit
from toprope.flows.capture.trials import Measured, measure, rejections
from toprope.harness.prompts import data, paragraphs
from toprope.skills.layout import MANIFEST, SPEC
from toprope.skills.spec import read_spec
from toprope.skills.stamp import stamp

T = TypeVar("T")

TRIES = 3
Screened = tuple[dict[str, str], list[str]]
"""The files that are fit to keep, and why the others are not."""


def prove(context: Context, draft: Draft) -> Proof:
    """Whatever goes wrong here is told at the save gate, so the draft is never stuck behind it."""
    context = context.child("prove")
    evidence, rejected = (draft.evidence, []) if draft.evidence else _write_cases(context, draft)
    if not any(Path(path).name.startswith(VARIATION) for path in evidence):
        return Proof(draft.text, notes=["Not measured: there is no usable variation.", *rejected])
    if context.gate(_consent(evidence, rejected, draft), evidence).text == "no":
        return Proof(draft.text, notes=["Not measured: you declined the cases."])
    draft.evidence = evidence
    draft.text = context.step("stamp", partial(_stamped, draft), str)
    found = context.awaited("trials", partial(_or_why_not, measure, context, draft), Measured | str)
    return Proof(draft.text, notes=[f"Not measured: {found}"]) if isinstance(found, str) else Proof(draft.text, *found)


def _write_cases(context: Context, draft: Draft) -> Screened:
    session, follow_up = None, ""
    for _ in range(TRIES):
        response = context.agent(CASE_AUTHOR, draft.tasks[0].told(16_000), follow_up=follow_up, session=session)
        screened = context.step("screen", partial(_or_why_not, _screen, context, draft, response.value), Screened | str)
        if isinstance(screened, str):
            return {}, [screened]
        evidence, rejected = screened
        if not rejected:
            break
        session = response.session
        follow_up = paragraphs("Give all the cases again. These were rejected:", data("why", "\n".join(rejected)))
    return evidence, rejected


def _screen(context: Context, draft: Draft, cases: Cases) -> Screened:
    root, task, repository = context.workspace.root, draft.tasks[0], context.workspace.repositories.get("")
    commits = (starting_commit(task, repository), repository.position()[0]) if repository else (None, None)
    old = read_spec(draft.destination) if (existing := draft.installed(SPEC)) else None
    files = {SPEC: spec_text(cases, draft.name, existing, old.ids if old else [])} | case_files(cases, task, *commits)
    candidate = replace(draft, evidence=files)
    leaks = [f"{path}: {leak}" for path, text in files.items() for leak in draft.leaks(text, root)]
    if faults := leaks or candidate.faults():
        return {}, faults
    rejected = rejections(context, candidate)
    kept = {path: text for path, text in files.items() if Path(path).stem not in rejected}
    return kept, [f"{case}: {why}." for case, why in rejected.items()]


def _consent(evidence: dict[str, str], rejected: list[str], draft: Draft) -> Gate:
    cases = {Path(path).stem: text for path, text in evidence.items() if path != SPEC}
    runs, judgings = 2 * TRIALS * len(cases), 2 * TRIALS * sum(text.count("\n- judge:") for text in cases.values())
    other = "the old version" if draft.replaces else "no skill"
    notes = [f"Each case runs {TRIALS} times with the draft, and {TRIALS} times with {other}."]
    notes += [f"`judge` checks take up to {judgings} model calls more."] * bool(judgings)
    if not any(case.startswith(REPLAY) for case in cases):
        notes.append("There is no replay, which needs the task's starting commit and a request that can be repeated.")
    listed = [Section(case, text.splitlines()) for case, text in cases.items()]
    choices: Choices = {"approve": "run them", "answer": "no: go back to the draft"}
    return Gate(
        "skill-cases",
        f"Measure {draft.name} on {plural(len(cases), 'case')}? That takes {runs} agent runs.",
        choices,
        sections=[Section("", notes), *listed, Section("Rejected", rejected, "warning")],
        options=["yes", "no"],
        details={"cases": list(cases), "runs": runs},
    )


def _stamped(draft: Draft) -> str:
    stamp(folder := draft.stage())
    return read_text(folder / MANIFEST)


def _or_why_not(action: Callable[..., T], *arguments: object) -> T | str:
    try:
        return action(*arguments)
    except TopropeError as error:
        return error.message
