"""Has a draft written, and sends it back until it is fit to be seen."""

import itertools
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from toprope.base.secrets import without_secrets
from toprope.base.text import clip, read_text
from toprope.engine.context import Context
from toprope.engine.gates import Gate, Section
from toprope.flows.capture.drafts import Draft
from toprope.flows.capture.library import skill_folders
from toprope.flows.capture.redaction import Redactor
from toprope.flows.roles import role
from toprope.harness.prompts import DATA_RULE, data, paragraphs
from toprope.skills.guidance import guide
from toprope.skills.layout import MANIFEST

TRIES = 3
EXAMPLES = 3
RECAP_LINES = 8
RECAP = (
    f"a recap of the original task in at most {RECAP_LINES} lines, in the language of its request: what is done,"
    " what is not done or needs the user, and the next step. It does not describe the skill"
)
USERS_GUIDE = "writing-great-skills"


class Written(Struct):
    skill: Annotated[str, Meta(description="The whole of SKILL.md.")]
    recap: Annotated[str, Meta(description=f"Give {RECAP}.")] = ""


AUTHOR = role("skill-author", Written)


def write(context: Context, draft: Draft, *, in_chat: bool, wish: str = "") -> None:
    """`in_chat` hands the writing to the agent that did the task, in the user's own session."""
    context = context.child("author")
    brief = context.step("brief", lambda: _brief(draft, context.workspace.root), str)
    follow_up = _again(draft, f"The user asks for this change:\n{wish}") if wish else ""
    for tries in itertools.count(1):
        if not (in_chat and _ask_chat(context, draft, brief, follow_up)):
            in_chat = False
            _ask_job(context, draft, brief, follow_up)
        faults: list[str] = context.step(
            "faults", lambda: _faults(draft, context.workspace.root), list[str], draft.text
        )
        if not faults:
            return
        if tries % TRIES == 0:
            title = f"The draft of {draft.name} is still invalid after {tries} tries."
            context.gate(Gate("invalid", title, {"resume": "try again"}, True, [Section("", faults)]))
        follow_up = _again(
            draft, paragraphs("Your draft cannot be used. Mend these:", data("faults", "\n".join(faults)))
        )


def recap_request(draft: Draft) -> str:
    task = draft.tasks[0]
    told = [data("request", clip(task.request, 2000)), data("files changed", "\n".join(task.files))]
    return paragraphs(f"The skill is saved. Reply only with {RECAP}.", *told, data("your answer then", task.answer))


def _ask_job(context: Context, draft: Draft, brief: str, follow_up: str) -> None:
    response = context.agent(AUTHOR, brief, follow_up=follow_up, session=draft.session)
    draft.text, draft.session = response.value.skill.strip() + "\n", response.session
    lines = [line for line in without_secrets(response.value.recap).splitlines() if line.strip()]
    draft.recap = "\n".join(lines[:RECAP_LINES])


def _ask_chat(context: Context, draft: Draft, brief: str, follow_up: str) -> bool:
    hand_over = "Hand over the whole of SKILL.md with the propose_skill tool. Write no file yourself."
    opening = [] if follow_up else [AUTHOR.instructions, DATA_RULE, brief]
    gate = Gate(
        "skill-brief",
        f"The agent in your chat is writing {draft.name}.",
        {"answer": "hand over SKILL.md, with --file", "approve": "have a job of Toprope's write it instead"},
        details={"brief": paragraphs(*opening, follow_up, hand_over), "file": str(context.run.folder / "proposal.md")},
    )
    answer = context.gate(gate)
    draft.text = answer.text.strip() + "\n"
    return answer.action == "answer"


def _brief(draft: Draft, root: Path) -> str:
    verb, bundled, examples = "Update" if draft.replaces else "Write", guide("skill"), draft.tasks[:EXAMPLES]
    return paragraphs(
        f"{verb} the skill `{draft.name}`.",
        bundled.instructions,
        data("the skill as it is now", without_secrets(draft.replaces or "")) or f"Its shape:\n{bundled.template}",
        _users_guide(root),
        data("why it is worth keeping", draft.suggestion.reason),
        *(task.told(32_000 // len(examples)) for task in examples),
    )


def _users_guide(root: Path) -> str:
    if not (folder := (skill_folders(root) | skill_folders(None)).get(USERS_GUIDE)):
        return ""
    glossary = f" Its terms are in {folder / 'GLOSSARY.md'}." if (folder / "GLOSSARY.md").is_file() else ""
    return f"Follow the user's guide too.{glossary}\n{data(USERS_GUIDE, read_text(folder / MANIFEST))}"


def _again(draft: Draft, why: str) -> str:
    """Only the lines that leak nothing go back into a prompt."""
    root = draft.destination
    kept = ["(withheld)" if draft.leaks(line, root) else line for line in draft.text.splitlines()]
    return paragraphs(why, data("the draft", without_secrets("\n".join(kept))))


def _faults(draft: Draft, root: Path) -> list[str]:
    clean = Redactor(root, [draft.text])
    return draft.leaks(draft.text, root) or [clean(fault) for fault in draft.faults(strict=True)]
