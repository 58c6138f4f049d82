"""A project's own steps around a pull request. Each is a skill of the project's, run as one agent job."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from toprope.base.errors import TopropeError
from toprope.base.text import read_text
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Section
from toprope.flows.changes.change import QUICK, Change, Task
from toprope.flows.changes.committing import Record, approve_and_commit, commit_unasked
from toprope.flows.changes.greening import make_green, prepare_checks
from toprope.flows.roles import role
from toprope.flows.trust import require_trust
from toprope.harness.places import SHARED_SKILLS
from toprope.harness.prompts import data, paragraphs
from toprope.project.config import Config, keys_for_branch
from toprope.vcs.diff import FileChange
from toprope.vcs.workspace import Snapshots

Point = Literal["before_create", "after_create", "before_merge", "after_merge"]


class Hook(Struct):
    point: Point
    entry: str
    """The skill's name, then its arguments."""
    folder: str
    instructions: str

    def __str__(self) -> str:
        return f"{self.point}: {self.entry}"


class Report(Struct):
    status: Literal["done", "blocked"]
    summary: Annotated[str, Meta(description="What you did, or what stops you.")]
    commit_message: Annotated[str, Meta(description="Only if you changed files.")] = ""


HOOK = role("hook", Report, writes=True)


def find_hooks(context: Context, branch: str, *points: Point) -> list[Hook]:
    """Blocks while a skill is missing, so call it before anything is pushed."""
    if not (entries := [(point, entry) for point in points for entry in _entries(context.config, branch, point)]):
        return []
    require_trust(context, context.launch.project.commands)
    return context.step("hooks", lambda: [_read(context, *entry) for entry in entries], list[Hook])


def run_hooks(context: Context, hooks: list[Hook], point: Point, facts: str) -> list[Record]:
    """In order. Gives the commits that they added."""
    return [record for hook in hooks if hook.point == point for record in _run(context.child(point), hook, facts)]


def _entries(config: Config, branch: str, point: Point) -> list[str]:
    """Each point is looked up on its own, so a branch can override one and keep the rest."""
    table = config.hooks.pr
    lists = (getattr(table[key], point) for key in keys_for_branch(table, branch))
    return [entry.strip() for entry in next((found for found in lists if found is not None), []) if entry.strip()]


def _read(context: Context, point: Point, entry: str) -> Hook:
    name, roots = entry.split()[0], (context.project_root, context.workspace.root, Path(context.launch.project.root))
    files = [root / SHARED_SKILLS / name / "SKILL.md" for root in roots]
    if "/" in name or name.startswith(".") or not (file := next(filter(Path.is_file, files), None)):
        hint = "Add the skill and resume, or take the hook out of the config and start again."
        raise TopropeError(
            f"The {point} hook names the skill `{name}`, and {roots[0] / SHARED_SKILLS} has none such.", hint
        )
    return Hook(point, entry, str(file.parent), read_text(file))


def _run(context: Context, hook: Hook, facts: str) -> list[Record]:
    may_edit = hook.point == "before_create"
    prompt = paragraphs(
        f"This is the {hook.point} hook. {'You may edit files.' if may_edit else 'Change no file of the project.'}",
        data("arguments", "".join(hook.entry.split(None, 1)[1:])),
        data("what is being shipped", facts),
        f"The skill, whose files are in {hook.folder}:\n\n{hook.instructions}",
    )
    context.step("begin", context.tracker.begin, Snapshots)
    while (report := context.agent(HOOK, prompt).value).status == "blocked":
        if _block(context, f"The hook `{hook}` is blocked.", report.summary.splitlines(), "run it again"):
            report.summary = "waived"
            break
    context.say(f"{hook}: {report.summary}")
    snapshots = context.look()
    if may_edit and not snapshots.empty:
        message = report.commit_message.strip() or f"Run {hook.entry}"
        change = Change(Task(f"What the hook `{hook}` does."), QUICK, snapshots, message, report.summary)
        return _check_and_commit(context, change, hook)
    while not snapshots.empty and not _block_edits(context, hook, snapshots):
        snapshots = context.look()
    context.step("close", context.tracker.close, None)
    return []


def _check_and_commit(context: Context, change: Change, hook: Hook) -> list[Record]:
    written, change.waivers = change.snapshots.candidate, prepare_checks(context)
    change.evidence["Hook"] = [hook.entry]
    make_green(context, change, final=True)
    # The user agreed to the hook. A repair on top of it is something that they have not seen.
    return (commit_unasked if change.snapshots.candidate == written else approve_and_commit)(context, change)


def _block_edits(context: Context, hook: Hook, snapshots: Snapshots) -> bool:
    title = f"The hook `{hook}` changed files, and only before_create may. They are not committed."
    files = context.step(
        "files", lambda: context.workspace.files(snapshots.base, snapshots.candidate), list[FileChange]
    )
    return _block(context, title, [str(file) for file in files], "look again, once they are put back")


def _block(context: Context, title: str, lines: list[str], retry: str) -> bool:
    """True if the user waives it."""
    choices: Choices = {"resume": retry, "waive": "go on all the same"}
    return context.gate(Gate("hook", title, choices, True, [Section("", lines)])).action == "waive"
