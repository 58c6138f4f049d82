"""Every phase, each with its gate, and then the pull request."""

from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.changes.branching import BranchMode
from toprope.flows.changes.change import FULL
from toprope.flows.planning.phases import PhaseLoop, as_one_phase, open_plan
from toprope.flows.shipping.onward import go_on_to_ship


def lfg(
    context: Context,
    brief: str,
    branch: BranchMode,
    earlier: str = "",
    path: str | None = None,
    jobs: int = 1,
    whole: bool = False,
) -> Outcome:
    """With `whole`, all the phases are one change."""
    plan = open_plan(context, brief, earlier, path, branch)
    built = PhaseLoop(context, as_one_phase(plan) if whole else plan, path, FULL, jobs).run()
    return go_on_to_ship(context, built, path)
