"""What a workflow needs, whether it is built in or your own."""

from toprope.base.errors import TopropeError
from toprope.engine.context import Context
from toprope.engine.gates import Answer, Gate, Outcome, Section
from toprope.flows.changes.branching import begin_on_branch
from toprope.flows.changes.change import FULL, QUICK, Change, Policy, Task
from toprope.flows.changes.committing import approve_and_commit
from toprope.flows.changes.cycle import cycle as _cycle
from toprope.flows.sandboxing import in_sandbox
from toprope.flows.trust import require_trust
from toprope.harness.job import Role
from toprope.harness.prompts import data

__all__ = [
    "FULL",
    "QUICK",
    "Answer",
    "Change",
    "Context",
    "Gate",
    "Outcome",
    "Policy",
    "Role",
    "Section",
    "Task",
    "TopropeError",
    "approve_and_commit",
    "begin_on_branch",
    "cycle",
    "data",
    "in_sandbox",
]


def cycle(context: Context, task: Task, policy: Policy = FULL) -> Change:
    """Builds, checks, reviews and fixes. The repository's checks run only once the user trusts them."""
    require_trust(context, context.launch.project.commands)
    return _cycle(context, task, policy)
