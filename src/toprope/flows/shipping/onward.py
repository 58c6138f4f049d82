"""The step from a flow's commits to `ship`."""

from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.ship import ship


def go_on_to_ship(context: Context, committed: Outcome, plan: str | None = None) -> Outcome:
    """Work that has nowhere to go is finished, not blocked."""
    repositories = context.workspace.versioned.values()
    if not repositories:
        return committed
    if not context.step("remotes", lambda: any(repository.remotes() for repository in repositories), bool):
        advice = "There is no remote to ship to. `toprope ship --local` brings it into its base."
        return Outcome(f"{committed.text}\n{advice}", committed.data)
    context.say(committed.text)
    shipped = ship(context.child("ship"), plan=plan)
    return Outcome(f"{committed.text}\n{shipped.text}", committed.data | shipped.data, shipped.exit_code)
