"""From a task or a spec to a reviewed plan that the user has approved, and on to whatever they pick."""

import shlex
from functools import partial
from os.path import relpath

from toprope.base.paths import path_from
from toprope.base.text import plural
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Outcome, Section
from toprope.flows.changes.branching import BranchMode
from toprope.flows.lfg import lfg
from toprope.flows.planning.documents import keep, write_document
from toprope.flows.planning.phases import trust_lines
from toprope.flows.planning.plan_draft import Draft
from toprope.flows.planning.thinking import Interview, Matter, Turn, describe_critique, look_into
from toprope.flows.roles import Finding, Review, role
from toprope.flows.scout import Breadth
from toprope.flows.trust import require_trust_to_read
from toprope.flows.work import work
from toprope.harness.prompts import data, paragraphs
from toprope.project.consent import Consents
from toprope.project.plans.model import Phase, Plan
from toprope.project.plans.reading import PlanText

PLANNER = role("planner", Turn[Draft])
PLAN_REVIEWER = role("plan-reviewer", Review)

WRITE, WORK, SHIP, STOP = "write the plan", "start working", "implement and ship", "stop here"


def plan(
    context: Context, task: str, earlier: str = "", breadth: Breadth = "quick", branch: BranchMode = "infer"
) -> Outcome:
    require_trust_to_read(context)
    text, approved = _agree(context, look_into(context, task, earlier, breadth))
    onward = [WORK, SHIP, STOP] if context.workspace.versioned else [WORK, STOP]
    path, pick = None, _pick(context, "Settled. Pick one:", [WRITE, *onward])
    if pick == WRITE:
        path = context.step("write", lambda: _write(context, approved.title, text), str)
        keep(context, text, path)
        pick = _pick(context, f"Wrote {path}. Pick one:", onward)
    if pick == STOP:
        name = shlex.quote(relpath(context.workspace.root / path, context.launch.directory) if path else context.run.id)
        others = "In place of `work`, `lfg` goes on to ship, and `implement` has no gate."
        hint = f"Build it with: toprope work {name}\n{others}"
        return Outcome(hint, {"plan": approved, "path": path})
    context.step("claim", context.claim_checkout, None)
    if pick == WORK:
        return work(context.child("work"), "", branch, earlier=text, path=path)
    return lfg(context.child("lfg"), "", branch, text, path, whole=not path)


def _agree(context: Context, matter: Matter) -> tuple[str, Plan]:
    """The plan that the user approves. They saw its commands, so those are trusted."""
    planner, request = Interview(context, PLANNER, matter), ""
    while True:
        draft, findings = _reviewed(context, planner, request)
        text = draft.markdown(paragraphs(matter.spec, matter.scout))
        read = PlanText(text, "the plan").plan
        keep(context, text)
        commands = list(dict.fromkeys([*context.launch.project.commands, *trust_lines(read)]))
        answer = context.gate(_gate(draft, read, findings, commands, text), text)
        if answer.action == "approve":
            context.step("consent", partial(Consents(context.workspace.identity, "command").give, commands), None)
            return text, read
        wish = data("the user's request", answer.text)
        matter.exchanges = paragraphs(matter.exchanges, wish)
        request = paragraphs(data("your plan", draft.markdown()), wish, "Change the plan as the user asks.")


def _reviewed(context: Context, planner: Interview[Draft], request: str) -> tuple[Draft, list[Finding]]:
    """The planner gets one chance to close the holes. The findings are about the draft that is given back."""

    def attack(draft: Draft) -> list[Finding]:
        prompt = paragraphs(planner.matter.prompt, data("plan", draft.markdown()))
        return context.agent(PLAN_REVIEWER, prompt).value.findings

    findings = attack(draft := planner.result(request))
    if holes := [finding for finding in findings if finding.severity != "suggestion"]:
        critique = data("the plan reviewer's findings", "\n\n".join(describe_critique(holes)))
        draft = planner.result(paragraphs(data("your plan", draft.markdown()), critique, "Close those that are real."))
        findings = attack(draft)
    return draft, findings


def _gate(draft: Draft, read: Plan, findings: list[Finding], commands: list[str], text: str) -> Gate:
    phases = zip(draft.phases, read.phases, strict=True)
    sections = [
        Section(read.title, [draft.intent]),
        Section("Decisions", draft.decisions),
        Section("Constraints", draft.constraints),
        *(Section(str(phase), [drafted.goal, *_phase_lines(drafted.work, phase)]) for drafted, phase in phases),
        Section("Plan review", describe_critique(findings) or ["No holes found."], "warning" if findings else "good"),
        Section("Toprope will run these, as you", commands, "warning"),
    ]
    choices: Choices = {"approve": "accept the plan, and trust its commands", "revise": "ask for a change"}
    details = {"phases": read.phases, "commands": commands, "findings": findings, "document": text}
    title = f"Approve this plan? {plural(len(read.phases), 'phase')}"
    return Gate("plan", title, choices, sections=sections, details=details)


def _phase_lines(work: list[str], phase: Phase) -> list[str]:
    needs = [] if phase.depends_on is None else [", ".join(phase.depends_on) or "no other phase"]
    rows = {"needs": needs, "work": work, "done when": phase.criteria, "you check": list(phase.qa.values())}
    return [f"{label * (not index):<10} {item}" for label, items in rows.items() for index, item in enumerate(items)]


def _pick(context: Context, title: str, options: list[str]) -> str:
    unwritten = ["Without a file, the whole plan is built as one change."] * (WRITE in options)
    return context.gate(
        Gate("picker", title, {"answer": "pick one"}, False, [Section("", unwritten)], options=options)
    ).text


def _write(context: Context, title: str, text: str) -> str:
    file = write_document(context.project_root / context.config.artifacts.plans, title, text)
    return path_from(context.workspace.root, file.resolve())
