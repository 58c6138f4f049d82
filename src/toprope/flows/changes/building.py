"""The builder's job, with the questions that it may ask, and the blocks for a change that cannot be judged yet."""

from toprope.base.text import last_lines
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Section
from toprope.flows.changes.briefing import describe_task, rules_for
from toprope.flows.changes.change import Change
from toprope.flows.roles import BUILDER, Build
from toprope.harness.prompts import data, paragraphs
from toprope.vcs.workspace import Snapshots

_ALLOW = {"access.network": "--network", "access.write": "--write PATH"}


def build(context: Context, change: Change, instruction: str = "") -> Build:
    """Without an instruction, this is the first build. With one, the builder goes on from the change so far."""
    so_far = paragraphs(
        "The change is under way, uncommitted, in the working tree.",
        data("commit message so far", change.message),
        instruction,
    )
    prompt = paragraphs(describe_task(change.task), _surroundings(context, change), so_far if instruction else "")
    answers, session = "", None
    while True:
        with change.paperwork.guarded(context, change):
            response = context.agent(BUILDER, prompt, follow_up=answers, session=session)
        for setting in response.refused:
            change.note(
                f"The sandbox may have refused the builder something. `{setting}` or {_ALLOW[setting]} allows it."
            )
        if not (question := (response.value.question or "").strip()):
            break
        sections = [Section("", question.splitlines()), Section("Notes", change.notes)]
        answer = context.gate(Gate("question", "The builder has a question.", {"answer": "reply"}, sections=sections))
        answers = paragraphs(answers, data("your question", question), data("the user's answer", answer.text))
        change.task.intent += f"\n\nAsked: {question}\nThe user answers: {answer.text}"
        session = response.session
    built = response.value
    change.message = built.commit_message.strip() or change.message or context.run.title
    change.summary = change.summary or built.summary
    change.snapshots = context.step("edits", lambda: context.tracker.recorded() or context.tracker.look(), Snapshots)
    return built


def rework(context: Context, change: Change, request: str) -> None:
    """For a request made at a block, before there is anything to verify. It joins the intent that is reviewed."""
    change.task.intent += f"\n\nThe user adds: {request}"
    build(context, change, paragraphs("Do what the user now asks.", data("request", request)))


def include(context: Context, change: Change, paths: list[str]) -> None:
    if paths:
        change.snapshots = context.step("include", lambda: context.tracker.include(paths), Snapshots, paths)


def require_clear_change(context: Context, change: Change) -> None:
    """Blocks for as long as the change is empty, or tangled with the user's own edits."""
    while (conflicts := change.snapshots.paths("conflicts")) or (
        not change.policy.may_be_empty and change.paperwork.lacks_work(context, change.snapshots)
    ):
        answer = context.gate(_conflict_block(change, conflicts) if conflicts else _empty_block(change))
        include(context, change, conflicts if answer.action == "approve" else answer.include)
        if answer.action == "revise" and answer.text:
            rework(context, change, answer.text)
        change.snapshots = context.look()


def _surroundings(context: Context, change: Change) -> str:
    def read() -> str:
        repositories = context.workspace.repositories.values()
        return paragraphs(
            data("project rules", rules_for(context)),
            data("recent commit subjects", "\n".join(repository.recent_subjects() for repository in repositories)),
        )

    commands = "\n".join(check.run for check in (*context.launch.project.checks, *change.task.checks))
    return paragraphs(context.step("conventions", read, str), data("checks that will be run", commands))


def _conflict_block(change: Change, conflicts: list[str]) -> Gate:
    choices: Choices = {
        "approve": "include your edits to these files in the change, to be checked, reviewed and shown with it",
        "revise": "have the builder work around them",
        "resume": "look again, once you have pulled them apart",
    }
    title = "The change overlaps your own uncommitted edits, so it cannot be committed without them."
    sections = [Section("Files", conflicts), Section("Notes", [*change.snapshots.notes])]
    return Gate("conflict", title, choices, True, sections, files=conflicts, includable=conflicts)


def _empty_block(change: Change) -> Gate:
    left_out = change.snapshots.paths("left_out")
    notes = [*change.notes, *change.snapshots.notes]
    sections = [
        Section("The builder said", last_lines(change.summary, 20)),
        Section("Notes", notes),
        Section("Left out", left_out),
    ]
    choices: Choices = {"revise": "tell the builder more", "resume": "look again"}
    gone = "Nothing of the change is left to commit. If you stashed it, pop it and resume. If you committed it, cancel."
    title = gone if change.snapshots.paths("retouched") else "The builder changed nothing."
    return Gate("empty", title, choices, True, sections, includable=left_out)
