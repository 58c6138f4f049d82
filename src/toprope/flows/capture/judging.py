"""Asks whether a task will recur, and turns the answer into a suggestion that the project has not refused."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from toprope.base.text import clip, one_line
from toprope.engine.context import Context
from toprope.flows.capture.declines import Declines
from toprope.flows.capture.library import description_of, folder_for, skill_folders
from toprope.flows.capture.memory import Judgement, Memory
from toprope.flows.capture.tasks import Task
from toprope.flows.roles import role
from toprope.harness.prompts import data, paragraphs
from toprope.skills.fields import MAX_NAME
from toprope.skills.layout import MANIFEST, letters

JUDGE = role("skill-judge", Judgement)


class Suggestion(Struct):
    name: str
    reason: str
    folder: str
    updates: bool

    @property
    def question(self) -> str:
        return f"{'Update' if self.updates else 'Create'} skill {self.name}?"


def judge(context: Context, task: Task) -> Judgement:
    """A task that was judged before keeps its judgement."""
    memory = Memory(context.workspace.identity)
    earlier: Judgement | None = context.step("judged", lambda: memory.judgement(task.id), Judgement | None)
    if earlier:
        return earlier
    judgement = context.agent(JUDGE, paragraphs(what_exists(context), task.told(8_000))).value
    context.step("remember", lambda: memory.remember(task.id, judgement), None)
    return judgement


def what_exists(context: Context) -> str:
    def read() -> str:
        root = context.workspace.root
        return paragraphs(
            data("the project's skills", _listed(skill_folders(root))),
            data("the user's own skills, which cannot be updated", _listed(skill_folders(None))),
            data("declined names", "\n".join(Declines(root).names)),
        )

    return context.step("skills", read, str)


def suggestion_for(judgement: Judgement, root: Path) -> Suggestion | str:
    """Or else why there is none. The judge is told the same rules, and is not relied on to keep them."""
    name, reason = skill_name(judgement.name), one_line(judgement.reason, 300)
    if not (judgement.recurs and name):
        return f"No skill is suggested. {reason}".strip() + "\nTo write one anyway, add --name NAME."
    if declined := _same(name, Declines(root).names):
        return f"Skill {declined} was declined here. `toprope learn forget {declined}` allows it again."
    existing = _same(name, skill_folders(root))
    if not existing and (own := _same(name, skill_folders(None))):
        return f"Your own skill {own} covers this already."
    return named(existing or name, reason, root)


def named(name: str, reason: str, root: Path) -> Suggestion:
    folder = folder_for(name, root)
    return Suggestion(name, reason, str(folder), (folder / MANIFEST).is_file())


def skill_name(words: str) -> str:
    return letters(words)[:MAX_NAME].strip("-")


def _same(name: str, names: Iterable[str]) -> str | None:
    """Neither plurals nor the order of words make another skill."""

    def words(of: str) -> list[str]:
        return sorted(word.removesuffix("s") for word in letters(of).split("-"))

    return next((other for other in sorted(names, key=name.__ne__) if words(other) == words(name)), None)


def _listed(folders: dict[str, Path]) -> str:
    others = {name: folder for name, folder in folders.items() if not name.startswith("toprope-")}
    return clip("\n".join(f"{name}: {one_line(description_of(at), 200)}" for name, at in others.items()), 20_000)
