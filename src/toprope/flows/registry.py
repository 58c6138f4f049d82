"""Finds a built-in workflow by the name that its runs are stored under."""

from importlib import import_module
from typing import Any

from toprope.engine.context import Context
from toprope.engine.driver import Workflow
from toprope.engine.gates import Outcome
from toprope.flows.sandboxing import settle_in

PRINTING = ("run", "workflow")
"""These print their result as they go."""


def workflow_named(name: str) -> Workflow:
    """Each is the function of that name in the module of that name."""
    workflow: Workflow = getattr(import_module(f"toprope.flows.{name}"), name)

    def settled_in(context: Context, /, **arguments: Any) -> Outcome | None:
        settle_in(context)
        return workflow(context, **arguments)

    return settled_in
