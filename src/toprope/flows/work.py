"""From a brief to a checked, reviewed, approved commit."""

from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.branching import BranchMode, begin_on_branch
from toprope.flows.change import FULL, QUICK, Task
from toprope.flows.committing import approve_and_commit, committed_outcome
from toprope.flows.cycle import cycle
from toprope.flows.trust import require_trust


def work(context: Context, brief: str, branch: BranchMode = "infer", quick: bool = False) -> Outcome:
    require_trust(context, context.launch.project.commands)
    begin_on_branch(context, brief, branch)
    change = cycle(context, Task(brief), QUICK if quick else FULL)
    return committed_outcome(change, approve_and_commit(context, change))
