"""Records a solved problem where later runs will find it, and keeps the glossary."""

import os
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from toprope.base.secrets import SECRET_TEXT
from toprope.base.text import clip
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Outcome
from toprope.flows.changes.briefing import gather
from toprope.flows.changes.targets import Target, branch_work, find_target
from toprope.flows.planning.grounding import describe_learnings
from toprope.flows.planning.pages import Page, page_sections, read_page, slug, write_pages
from toprope.flows.roles import role
from toprope.flows.trust import require_trust_to_read
from toprope.harness.prompts import data, paragraphs
from toprope.project.learning_files import learning_text, with_term

TAKES_NONE = "This project takes no learnings: `knowledge.write` is false."


class Term(Struct):
    term: Annotated[str, Meta(min_length=1)]
    definition: Annotated[str, Meta(min_length=1)]


class Lesson(Struct):
    title: Annotated[str, Meta(description="States the lesson. Empty if there is none worth recording.")]
    body: str = ""
    category: str = ""
    tags: list[str] = []
    updates: Annotated[str, Meta(description="The path of the earlier learning that this replaces.")] | None = None
    terms: list[Term] = []


class Draft(Struct):
    pages: list[Page]
    remark: str = ""
    """Why there are no pages."""


CHRONICLER = role("chronicler", Lesson)


def compound(context: Context, text: str = "", mode: Literal["manual", "auto"] = "manual") -> Outcome:
    if not context.config.knowledge.write:
        return Outcome(TAKES_NONE, {"files": []})
    require_trust_to_read(context)
    work = context.step("recent", lambda: _recent_work(context, told=bool(text)), Target)
    story, diff = paragraphs(text, work.story), gather(context, work.old, work.new).diff
    if not (story or diff):
        return Outcome("There is no recent work to learn from. Say what was solved: toprope compound TEXT", {}, 2)
    while (draft := draft_learning(context, story, diff)).pages:
        if mode == "manual" and (answer := context.gate(_gate(draft), draft)).action == "revise":
            story = paragraphs(story, "The last draft:", draft.pages[0].text, f"The user asks: {answer.text}")
        elif write_pages(context, draft.pages):
            return Outcome("\n".join(map(str, draft.pages)), {"files": [page.path for page in draft.pages]})
        else:
            context.say("A page was edited since it was drafted, so it is drafted again.")
            mode = "manual"
    return Outcome(draft.remark, {"files": []})


def draft_learning(context: Context, story: str, diff: str = "") -> Draft:
    """Writes nothing: show the pages with `page_sections`, and pass them to `write_pages`."""
    if not context.config.knowledge.write:
        return Draft([], TAKES_NONE)
    context = context.child("learning")
    known = context.step("known", lambda: _known(context, story or diff), str)
    prompt = paragraphs(data("what happened", clip(story, 30_000)), data("diff", clip(diff, 30_000)), known)
    lesson = context.agent(CHRONICLER, prompt).value
    twin = context.step("twin", lambda: _twin(context, lesson), str | None)
    if twin and twin != lesson.updates:
        # It has not read what it would replace, so it is asked once more, with that in front of it.
        old = context.step("read", lambda: read_page(context.project_root, twin) or "", str)
        again = f"{twin} already covers this. Give its new text, keeping all that is still true."
        lesson = context.agent(CHRONICLER, paragraphs(prompt, again, data(twin, old))).value
    return context.step("draft", lambda: _draft(context, lesson, twin), Draft)


def _recent_work(context: Context, *, told: bool) -> Target:
    """With nothing else to go on, as after a merge, it is the last commit."""
    work = branch_work(context)
    has_commit = any(repository.position()[0] for repository in context.workspace.versioned.values())
    return find_target(context, "HEAD") if work.old == work.new and has_commit and not told else work


def _known(context: Context, query: str) -> str:
    artifacts = context.config.artifacts
    glossary = read_page(context.project_root, artifacts.concepts) or ""
    read_page(context.project_root, f"{artifacts.solutions}/learning.md")  # Refuses a folder outside the project.
    folders = (context.project_root / artifacts.solutions).glob("*/")
    return paragraphs(
        describe_learnings(context, [*context.config.knowledge.read, artifacts.solutions], query),
        data("categories in use", ", ".join(sorted(folder.name for folder in folders if folder.is_dir()))),
        data("glossary", clip(glossary, 12_000)),
    )


def _twin(context: Context, lesson: Lesson) -> str | None:
    """The learning that the lesson names, or else one of the same name in any category."""
    root, name = context.project_root, slug(lesson.title)
    paths = sorted(os.path.relpath(file, root) for file in (root / context.config.artifacts.solutions).rglob("*.md"))
    if lesson.updates in paths:
        return lesson.updates
    names = (name, slug(Path(lesson.updates).stem)) if lesson.updates else (name,)
    return next((path for path in paths if slug(Path(path).stem) in names), None) if lesson.title.strip() else None


def _draft(context: Context, lesson: Lesson, twin: str | None) -> Draft:
    root, artifacts, pages = context.project_root, context.config.artifacts, []
    if SECRET_TEXT.search(str(lesson)):
        return Draft([], "The draft held what looks like a secret, so it was dropped. `toprope log` shows it.")
    if lesson.title.strip() and lesson.body.strip():
        category = slug(lesson.category, "general")
        path = twin or os.path.normpath(f"{artifacts.solutions}/{category}/{slug(lesson.title)}.md")
        old = read_page(root, path)
        today = date.today().isoformat()
        pages.append(Page(path, old, learning_text(old, lesson.title, category, lesson.tags, lesson.body, today)))
    glossary = before = read_page(root, artifacts.concepts)
    for term in lesson.terms:
        glossary = with_term(glossary or "", term.term, term.definition)
    if glossary:
        pages.append(Page(artifacts.concepts, before, glossary))
    if changed := [page for page in pages if page.text != page.before]:
        return Draft(changed)
    return Draft([], f"{pages[0].path} says it already." if pages else "The work taught nothing worth recording.")


def _gate(draft: Draft) -> Gate:
    choices: Choices = {"approve": "write it", "revise": "ask for another draft"}
    return Gate("learning", "Record this?", choices, False, page_sections(draft.pages), details={"pages": draft.pages})
