"""Looks over a project's past tasks, many to a call, for procedures that came up more than once."""

from collections import defaultdict
from itertools import islice

from msgspec import Struct

from toprope.base.text import plural
from toprope.engine.context import Context
from toprope.engine.gates import Gate, Section
from toprope.flows.capture.judging import skill_name, what_exists
from toprope.flows.capture.memory import Judgement, Memory
from toprope.flows.capture.sources import all_in
from toprope.flows.capture.tasks import Task
from toprope.flows.roles import role
from toprope.harness.prompts import data, paragraphs

MAX_TASKS = 200
TASKS_PER_CALL = 20


class Numbered(Judgement, kw_only=True):
    task: int


class Judgements(Struct):
    judgements: list[Numbered]


JUDGE = role("skill-judge", Judgements)


def recurring(context: Context) -> list[tuple[Judgement, list[Task]]]:
    """The most frequent first, each with its tasks."""
    memory = Memory(context.workspace.identity)
    tasks: list[Task] = context.step("tasks", lambda: _past_tasks(context), list[Task])
    known: dict[str, Judgement] = context.step(
        "judged",
        lambda: {task.id: found for task in tasks if (found := memory.judgement(task.id))},
        dict[str, Judgement],
    )
    fresh = [task for task in tasks if task.id not in known]
    if batches := [fresh[start : start + TASKS_PER_CALL] for start in range(0, len(fresh), TASKS_PER_CALL)]:
        context.gate(_cost(len(fresh), len(known), len(batches)))
    for batch in batches:
        known |= _judge(context, memory, batch, known)
    groups = defaultdict(list)
    for task in tasks:
        if (judgement := known.get(task.id)) and judgement.recurs:
            groups[skill_name(judgement.name)].append(task)
    return [
        (Judgement(True, name, f"Done {len(group)} times. {known[group[0].id].reason}"), group)
        for name, group in sorted(groups.items(), key=lambda item: -len(item[1]))
        if len(group) > 1
    ]


def _past_tasks(context: Context) -> list[Task]:
    root = context.workspace.root
    with context.progress.activity("transcripts") as activity:
        tasks = [found.task(root) for found in islice(all_in(root), MAX_TASKS)]
        activity.result, activity.ok = "read", True
    return list({task.id: task for task in tasks}.values())


def _cost(fresh: int, known: int, calls: int) -> Gate:
    title = f"Look over {plural(fresh, 'past task')}? That takes {plural(calls, 'model call')}."
    notes = [f"Judged before, and counted with no call: {known}."] * bool(known)
    notes += [f"Only the latest {MAX_TASKS} tasks are taken."] * (fresh + known == MAX_TASKS)
    details = {"tasks": fresh, "calls": calls}
    return Gate("history", title, {"approve": "make the calls"}, sections=[Section("", notes)], details=details)


def _judge(context: Context, memory: Memory, batch: list[Task], known: dict[str, Judgement]) -> dict[str, Judgement]:
    prompt = paragraphs(
        "Judge each numbered task. Give tasks that follow one procedure the same name.",
        what_exists(context),
        data("names given so far", "\n".join(sorted({found.name for found in known.values() if found.recurs}))),
        *(f"Task {number}\n{task.told(2_000)}" for number, task in enumerate(batch, 1)),
    )
    given = {found.task: found for found in context.agent(JUDGE, prompt).value.judgements}
    judged: dict[str, Judgement] = {task.id: given[number] for number, task in enumerate(batch, 1) if number in given}

    def remember() -> None:
        for task, judgement in judged.items():
            memory.remember(task, judgement)

    context.step("remember", remember, None)
    return judged
