"""The light path: every phase built, reviewed and committed, with no stop unless a reviewer calls for one."""

from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.changes.branching import BranchMode
from toprope.flows.changes.change import Policy
from toprope.flows.planning.phases import PhaseLoop, open_plan
from toprope.flows.roles import REVIEWER, VALIDATOR

LIGHT = Policy((REVIEWER, VALIDATOR), fix_passes=1, unattended=True)


def implement(
    context: Context, brief: str, branch: BranchMode, earlier: str = "", path: str | None = None, jobs: int = 1
) -> Outcome:
    return PhaseLoop(context, open_plan(context, brief, earlier, path, branch), path, LIGHT, jobs).run()
