"""The save gate. The user edits one file, in which all below the scissors is for reading only."""

import difflib
from pathlib import Path
from typing import Literal, cast

from msgspec import Struct

from toprope.base.paths import path_from
from toprope.base.text import printable, read_text
from toprope.engine.context import Context
from toprope.engine.gates import Awaiting, Choices, Gate, Section
from toprope.engine.journal import Step
from toprope.flows.capture.drafts import Draft
from toprope.flows.capture.library import pin_notes
from toprope.skills.layout import MANIFEST

SCISSORS = "<!-- >8 Save to keep the skill, or leave without saving to discard it. From here on, nothing is kept. -->"
Choice = Literal["save", "prove", "discard", "revise"]


class Review(Struct):
    choice: Choice
    text: str
    """As the user left it."""
    wish: str = ""
    stray: list[str] = []
    """Lines that they added below the scissors."""


def review(context: Context, draft: Draft, faults: list[str]) -> Review:
    file = draft.workshop / MANIFEST
    proof = [draft.proof.section(draft.text, bool(draft.replaces))] if draft.proof else []

    def ask(step: Step) -> Review:
        pinned = Section("Pinned", pin_notes(draft.destination, context.workspace.root), "warning")
        sections = [Section("Not saved", faults, "bad"), pinned, *proof, Section("Changes", _changes(draft))]
        below = printable("\n\n".join("\n".join([part.title, *part.lines]) for part in sections if part.lines))
        if not (step.state and file.exists()):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{draft.text}\n{SCISSORS}\n\n{below}\n", encoding="utf-8")
        if not (answer := step.answer):
            raise Awaiting(_gate(context, draft, sections, file))
        above, _, rest = read_text(file).partition(SCISSORS[:12])
        text, known = above.strip() + "\n", {"", *map(str.strip, below.splitlines())}
        stray = [line for line in rest.splitlines()[1:] if line.strip() not in known]
        if answer.action == "revise":
            return Review("revise", text, answer.text)
        return Review("save" if answer.action == "approve" else cast(Choice, answer.text), text, stray=stray)

    return context.awaited("save", ask, Review, (draft.files, draft.replaces))


def _gate(context: Context, draft: Draft, sections: list[Section], file: Path) -> Gate:
    path = path_from(context.workspace.root, draft.destination / MANIFEST)
    choices: Choices = {
        "approve": "save it, with any edits that you made to the draft's file",
        "revise": "have its author change it",
        "answer": "prove: measure it first; discard: keep nothing",
    }
    whole = [] if draft.replaces else draft.text.splitlines()
    return Gate(
        "skill-draft",
        f"Save {path}?",
        choices,
        sections=[Section("Draft", whole), *sections, Section("To edit it first", [str(file)])],
        options=["save", "prove", "discard"],
        details={"skill": draft.name, "path": path, "file": str(file), "proof": draft.proof and draft.proof.measures},
    )


def _changes(draft: Draft) -> list[str]:
    old, new = (draft.replaces or draft.text).splitlines(), draft.text.splitlines()
    return list(difflib.unified_diff(old, new, lineterm=""))[2:]
