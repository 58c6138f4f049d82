"""`learn`, begun by the end of a turn and not by the user. Commands mean such a run only if it is named."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec import convert

from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.engine.runs import suggestions_here
from toprope.flows.capture.judging import Suggestion, judge, suggestion_for
from toprope.flows.capture.memory import Judgement
from toprope.flows.capture.offering import offer
from toprope.flows.capture.tasks import Task
from toprope.flows.learn import nothing
from toprope.flows.trust import agent_commands, require_trust


def suggest(context: Context, task: dict[str, Any], in_chat: bool, prove: bool = False) -> Outcome:
    require_trust(context, agent_commands(context))
    done = convert(task, Task)
    found = context.step("suggest", partial(_if_new, judge(context, done), context.workspace.root), Suggestion | str)
    return nothing(found) if isinstance(found, str) else offer(context, found, [done], proving=prove, in_chat=in_chat)


def _if_new(judgement: Judgement, root: Path) -> Suggestion | str:
    found = suggestion_for(judgement, root)
    waiting = [run.summary.gate.details.get("skill") for run in suggestions_here(root) if run.summary.gate]
    return (
        "The same suggestion is waiting already." if isinstance(found, Suggestion) and found.name in waiting else found
    )
