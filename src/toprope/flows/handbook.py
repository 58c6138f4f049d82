"""A plain-language page on how one part of the project works, with Mermaid diagrams."""

import os
import re
from typing import Annotated

from msgspec import Meta, Struct

from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Outcome
from toprope.flows.planning.grounding import grounding
from toprope.flows.planning.pages import Page, page_sections, read_page, slug, write_pages
from toprope.flows.roles import role
from toprope.flows.trust import require_trust_to_read
from toprope.harness.prompts import data, paragraphs

_DIAGRAM = re.compile(r"^```mermaid[ \t]*\n(?:%%[^\n]*\n)*\s*(\w*).*?^```[ \t]*$", re.MULTILINE | re.DOTALL)
_KINDS = ("flowchart", "graph", "sequenceDiagram", "stateDiagram", "erDiagram", "classDiagram", "timeline", "journey")


class Explanation(Struct):
    page: Annotated[str, Meta(description="The whole page in Markdown, from its title on.")]

    def __post_init__(self) -> None:
        if not any(kind in _KINDS for kind in _DIAGRAM.findall(self.page)):
            raise ValueError(f"the page needs a ```mermaid block that starts with one of: {', '.join(_KINDS)}")


EXPLAINER = role("explainer", Explanation)


def handbook(context: Context, topic: str, earlier: str = "") -> Outcome:
    """A new page is written at once. One that would replace another waits for the user."""
    require_trust_to_read(context)
    path = os.path.normpath(f"{context.config.artifacts.handbooks}/{slug(topic)}.md")
    prompt = paragraphs(data("topic", topic), data("already known", earlier), grounding(context, topic))
    while True:
        old = context.step("read", lambda: read_page(context.project_root, path), str | None)
        text = context.agent(EXPLAINER, paragraphs(prompt, data("the page as it stands", old or ""))).value.page
        page = Page(path, old, text.strip() + "\n")
        if old not in (None, page.text) and (answer := context.gate(_gate(page), page)).action == "revise":
            prompt = paragraphs(prompt, data("your last draft", text), data("the user asks", answer.text))
        elif write_pages(context, [page]):
            return Outcome(str(page), {"files": [path]})


def _gate(page: Page) -> Gate:
    choices: Choices = {"approve": "replace it", "revise": "ask for another draft"}
    return Gate("handbook", f"Replace {page.path}?", choices, False, page_sections([page]))
