"""From a brief, or a plan's next phase, to a checked, reviewed, approved commit."""

from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.changes.branching import BranchMode, begin_on_branch
from toprope.flows.changes.change import FULL, QUICK, Task
from toprope.flows.changes.committing import approve_and_commit, committed_outcome
from toprope.flows.changes.cycle import cycle
from toprope.flows.trust import require_trust


def work(
    context: Context,
    brief: str,
    branch: BranchMode = "infer",
    quick: bool = False,
    earlier: str = "",
    path: str | None = None,
) -> Outcome:
    """`earlier` is an earlier result, and `path` its file, if it is a plan with one."""
    policy = QUICK if quick else FULL
    if earlier:
        from toprope.flows.planning.phases import next_phase  # A plain brief does not pay for reading plans.

        return next_phase(context, brief, earlier, path, branch, policy)
    require_trust(context, context.launch.project.commands)
    begin_on_branch(context, brief, branch)
    change = cycle(context, Task(brief), policy)
    return committed_outcome(change, approve_and_commit(context, change))
