"""`learn`'s gates at a terminal: a question, and the editor."""

from pathlib import Path

import click

from toprope.cli.keyboard import typed_choice
from toprope.engine.gates import Answer, Gate

_MENUS = {
    "skill-suggestion": {"y": "yes, write a draft", "p": "and prove it before saving", "n": "no, never", "q": "later"},
    "skill-cases": {"y": "yes, run them", "n": "no, back to the draft", "q": "later"},
}


def _question(gate: Gate) -> Answer | None:
    keys = {option[0]: option for option in gate.options}
    typed = typed_choice(_MENUS[gate.kind], gate.option_named)
    return None if typed == "q" else Answer("answer", keys.get(typed, typed), via="terminal")


def _draft(gate: Gate) -> Answer | None:
    file = Path(gate.details["file"])
    edited = click.edit(file.read_text(encoding="utf-8"), extension=".md")
    if edited is not None:
        file.write_text(edited, encoding="utf-8")
    return Answer("answer", "discard" if edited is None else "save", via="terminal")


PROMPTS = {"skill-suggestion": _question, "skill-cases": _question, "skill-draft": _draft}
