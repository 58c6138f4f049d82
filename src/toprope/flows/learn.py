"""From finished work to a skill."""

from functools import partial
from typing import Any

from msgspec import convert

from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.capture.history import recurring
from toprope.flows.capture.judging import Suggestion, judge, named, suggestion_for
from toprope.flows.capture.offering import develop, offer
from toprope.flows.capture.tasks import Task
from toprope.flows.trust import agent_commands, require_trust
from toprope.harness.prompts import paragraphs


def learn(context: Context, task: dict[str, Any] | None, name: str | None = None, prove: bool = False) -> Outcome:
    """With no task, it looks over the project's history. Given a name, it asks no judge."""
    require_trust(context, agent_commands(context))
    if not task:
        return _from_history(context, prove)
    done, root = convert(task, Task), context.workspace.root
    if name:
        suggestion = context.step("suggest", lambda: named(name, "", root), Suggestion)
        return develop(context, suggestion, [done], proving=prove, in_chat=False)
    found = context.step("suggest", partial(suggestion_for, judge(context, done), root), Suggestion | str)
    return nothing(found) if isinstance(found, str) else offer(context, found, [done], proving=prove, in_chat=False)


def nothing(why: str) -> Outcome:
    return Outcome(why, {"skill": None, "status": "none"})


def _from_history(context: Context, prove: bool) -> Outcome:
    outcomes = []
    for judgement, tasks in recurring(context):
        child = context.child("skill")
        found = child.step("suggest", partial(suggestion_for, judgement, context.workspace.root), Suggestion | str)
        if isinstance(found, Suggestion):
            outcomes.append(offer(child, found, tasks, proving=prove, in_chat=False))
    text = paragraphs(*(outcome.data.get("block", outcome.text) for outcome in outcomes))
    return Outcome(text or "No procedure recurs in this project's past tasks.", {"skills": [o.data for o in outcomes]})
