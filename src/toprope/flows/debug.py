"""From a bug report to a diagnosis and, if the user says so, to a proven fix and its pull request."""

from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Outcome, Section
from toprope.flows.changes.branching import BranchMode
from toprope.flows.handoff import hand_off
from toprope.flows.plan import plan
from toprope.flows.planning.diagnosis import DEBUGGER, Diagnosis
from toprope.flows.planning.documents import keep
from toprope.flows.planning.plan_draft import flat
from toprope.flows.planning.thinking import Interview, Matter, look_into
from toprope.flows.scout import faults_in
from toprope.flows.shipping.onward import go_on_to_ship
from toprope.flows.trust import require_trust_to_read
from toprope.flows.work import work
from toprope.harness.prompts import data, paragraphs
from toprope.project.consent import Consents

FIX, PLAN, HAND_OFF, STOP = "fix now", "write a plan", "hand off", "stop"


def debug(context: Context, report: str, earlier: str = "", branch: BranchMode = "infer") -> Outcome:
    require_trust_to_read(context)
    matter = look_into(context, report, earlier, "medium")
    diagnosis, choice = _diagnose(context, matter)
    document = _document(matter, diagnosis)
    if choice == FIX:
        return _fix(context, diagnosis, document, branch)
    if choice == PLAN:
        return plan(context.child("plan"), diagnosis.title, document, branch=branch)
    if choice == HAND_OFF:
        return hand_off(context, document)
    onward = f"Nothing was changed. `toprope work {context.run.id}` or `toprope plan {context.run.id}` goes on."
    return Outcome(paragraphs(diagnosis.markdown(), onward), {"diagnosis": diagnosis})


def _diagnose(context: Context, matter: Matter) -> tuple[Diagnosis, str]:
    """The diagnosis, and what the user chose to do about it."""
    debugger, request = Interview(context, DEBUGGER, matter), ""
    while True:
        diagnosis = debugger.result(request)
        keep(context, _document(matter, diagnosis))
        answer = context.gate(_fix_gate(context, diagnosis), diagnosis)
        if answer.action != "revise":
            return diagnosis, answer.text if answer.action == "answer" else FIX
        doubt = data("the user's reply", answer.text)
        matter.exchanges = paragraphs(matter.exchanges, doubt)
        request = paragraphs(data("your diagnosis", diagnosis.markdown()), doubt, "Look again, and diagnose anew.")


def _document(matter: Matter, diagnosis: Diagnosis) -> str:
    """What led up to it is quoted, so that no heading there is taken for a plan or a diagnosis."""
    known = paragraphs(matter.task, matter.earlier.replace(matter.spec, "").replace(matter.scout, ""), matter.exchanges)
    quoted = "\n".join(f"> {line}".rstrip() for line in known.splitlines())
    return paragraphs(f"# {flat(diagnosis.title)}", quoted, diagnosis.markdown(), matter.spec, matter.scout)


def _fix_gate(context: Context, diagnosis: Diagnosis) -> Gate:
    cited = [(link.file, link.line) for link in diagnosis.chain if link.file]
    faults = context.step("citations", lambda: faults_in(context.workspace.root, cited), list[str])
    commands = _commands(context, diagnosis)
    sections = [
        Section("Causal chain", [f"{number}. {link}" for number, link in enumerate(diagnosis.chain, 1)]),
        Section("Cited, but not found", faults, "bad"),
        Section("The debugger's account", [diagnosis.reproduction or "It did not reproduce the bug."]),
        Section("Proposed fix", diagnosis.fix.splitlines()),
        Section("Risks", diagnosis.risks or ["None named."], "warning"),
        Section("Regression test", list(filter(None, [diagnosis.test, *diagnosis.test_files])) or ["None proposed."]),
        Section("To fix it, Toprope will run these, as you", commands, "warning"),
    ]
    choices: Choices = {"approve": FIX, "answer": "pick an option", "revise": "challenge the diagnosis"}
    title = f"{flat(diagnosis.title)} ({diagnosis.confidence} confidence). What now?"
    details = {"diagnosis": diagnosis, "commands": commands}
    return Gate("fix", title, choices, sections=sections, options=[FIX, PLAN, HAND_OFF, STOP], details=details)


def _commands(context: Context, diagnosis: Diagnosis) -> list[str]:
    own = [f"check: {diagnosis.command}"] if diagnosis.command else []
    return list(dict.fromkeys([*own, *context.launch.project.commands]))


def _fix(context: Context, diagnosis: Diagnosis, document: str, branch: BranchMode) -> Outcome:
    consents = Consents(context.workspace.identity, "command")
    context.step("consent", lambda: consents.give(_commands(context, diagnosis)), None)
    context.step("claim", context.claim_checkout, None)
    return go_on_to_ship(context, work(context.child("work"), "", branch, earlier=document))
