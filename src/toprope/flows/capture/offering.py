"""Takes one suggestion from the question to a saved skill, or to its end on the way."""

from toprope.base.paths import path_from
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Outcome, Section
from toprope.flows.capture.authoring import RECAP_LINES, recap_request, write
from toprope.flows.capture.declines import Declines
from toprope.flows.capture.drafts import Draft
from toprope.flows.capture.judging import Suggestion
from toprope.flows.capture.memory import Judgement, Memory
from toprope.flows.capture.proving import prove
from toprope.flows.capture.reviewing import review
from toprope.flows.capture.saving import save
from toprope.flows.capture.tasks import Task
from toprope.harness.prompts import paragraphs
from toprope.skills.layout import MANIFEST


def offer(context: Context, suggestion: Suggestion, tasks: list[Task], *, proving: bool, in_chat: bool) -> Outcome:
    answer = context.gate(_question(suggestion, tasks), suggestion.name)
    if answer.text == "no":
        return context.step("decline", lambda: _decline(context, suggestion.name), Outcome)
    return develop(context, suggestion, tasks, proving=proving or answer.text == "prove", in_chat=in_chat)


def develop(context: Context, suggestion: Suggestion, tasks: list[Task], *, proving: bool, in_chat: bool) -> Outcome:
    draft = Draft.begin(context, suggestion, tasks)
    write(context, draft, in_chat=in_chat)
    draft.proof = prove(context, draft) if proving else None
    faults: list[str] = []
    while True:
        said = review(context, draft, faults)
        draft.text = said.text
        if said.choice == "discard":
            text = f"Discarded. Nothing was written to the project. The draft is still in {draft.workshop / MANIFEST}."
            return Outcome(text, {"skill": draft.name, "status": "discarded"})
        if said.choice == "revise":
            write(context, draft, in_chat=False, wish=said.wish)
        stray = [f"This was below the >8 line, where nothing is kept: {line}" for line in said.stray]
        if faults := context.step("faults", draft.faults, list[str], draft.text) + stray:
            continue
        if said.choice == "prove":
            draft.proof = prove(context, draft)
        elif said.choice == "save":
            if block := context.step("write", lambda: _save_unless_changed(context, draft), str | None):
                return _saved(context, draft, block, in_chat)
            draft.replaces = context.step("installed", draft.installed, str | None)
            faults = ["The skill in the project has changed meanwhile. The changes below are against it as it is now."]


def _question(suggestion: Suggestion, tasks: list[Task]) -> Gate:
    choices: Choices = {
        "approve": "write a draft, which you see before it is saved",
        "answer": "prove: write a draft and measure it; no: never suggest this name here again",
    }
    return Gate(
        "skill-suggestion",
        suggestion.question,
        choices,
        sections=[Section("", [suggestion.reason]), Section("From", [f"{t.title}  ({t.source})" for t in tasks[:5]])],
        options=["yes", "prove", "no"],
        details={"skill": suggestion.name, "update": suggestion.updates},
    )


def _decline(context: Context, name: str) -> Outcome:
    declines = Declines(context.workspace.root)
    declines.add(name)
    text = (
        f"{name} will not be suggested here again. That is kept in {path_from(context.workspace.root, declines.file)}."
    )
    return Outcome(text, {"skill": name, "status": "declined"})


def _save_unless_changed(context: Context, draft: Draft) -> str | None:
    if draft.installed() not in (draft.replaces, draft.text):
        return None
    block, memory = save(draft, context.workspace.root, context.run.id), Memory(context.workspace.identity)
    if draft.proof and draft.proof.text == draft.text:
        draft.proof.keep_verdict(draft.destination, updates=bool(draft.replaces))
    for task in draft.tasks:
        memory.remember(task.id, Judgement(False, reason=f"Skill {draft.name} was already written from this task."))
    return block


def _saved(context: Context, draft: Draft, block: str, in_chat: bool) -> Outcome:
    facts = {
        "skill": draft.name,
        "status": "updated" if draft.replaces else "created",
        "path": path_from(context.workspace.root, draft.destination / MANIFEST),
        "recap": draft.recap,
        "block": block,
    }
    for_chat = {"brief": recap_request(draft), "recap_lines": RECAP_LINES}
    return Outcome(paragraphs(draft.recap, block), facts | (for_chat if in_chat else {}))
