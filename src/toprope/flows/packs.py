"""What the active pack gives to a run's roles."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.engine.context import Context
from toprope.flows.roles import REVIEWER, Review
from toprope.harness.job import Role
from toprope.harness.prompts import data, paragraphs
from toprope.project.consent import Consents
from toprope.project.packs import Pack, active_pack


class Guidance(Struct):
    knowledge: str = ""
    style: str = ""
    architecture: str = ""
    reviewers: dict[str, str] = {}


@dataclass(frozen=True)
class PackReviewer(Role[Review]):
    focus: str = ""

    @property
    def instructions(self) -> str:
        lead = "Another reviewer covers the rest. Look only for what this project's own brief asks for."
        return paragraphs(REVIEWER.instructions, lead, data("the project's brief", self.focus))


def pack_guidance(context: Context) -> Guidance:
    """One step for the whole run, whichever scope asks first, so no builder can rewrite the rules that judge it."""
    project = context.launch.project
    if not (project.packs or project.problems):
        return Guidance()
    step = context.journal.step("pack", "")
    if step.result is None:
        step.result = encode(_gather(context))
        context.journal.record(step, "done", step.result)
    return decode(step.result, type=Guidance)


def with_pack_reviewers(context: Context, panel: tuple[Role[Any], ...]) -> tuple[Role[Any], ...]:
    """They sit wherever the reviewer does."""
    extra = pack_guidance(context).reviewers.items() if REVIEWER in panel else ()
    return (*panel, *(PackReviewer(f"pack-{name}", Review, focus=focus) for name, focus in extra))


def _gather(context: Context) -> Guidance:
    project, directory = context.launch.project, Path(context.launch.directory)
    pack, problems = active_pack(project.packs, directory, Consents(context.workspace.identity, "command").given())
    for problem in (*project.problems, *problems):
        context.progress.say(problem)
    if not pack:
        return Guidance()
    context.progress.say(f"Using the pack {pack.name}, from {pack.file}.")
    for name in (name for name, focus in pack.reviewers.items() if not focus):
        context.progress.say(f"Its reviewer {name} is left out: there is no .claude/agents/{name}.md.")
    style, architecture = (_output(context, pack, line) for line in (pack.style_command, pack.architecture_command))
    return Guidance(pack.knowledge, style, architecture, {name: text for name, text in pack.reviewers.items() if text})


def _output(context: Context, pack: Pack, line: str) -> str:
    if not line:
        return ""
    if not (done := pack.run(line, Path(context.launch.directory))).ok:
        context.progress.say(pack.failure(line, done))
    return done.stdout if done.ok else ""
