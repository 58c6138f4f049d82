"""Finds a built-in workflow by the name that its runs are stored under."""

from importlib import import_module

from toprope.engine.driver import Workflow


def workflow_named(name: str) -> Workflow:
    """Each is the function of that name in the module of that name."""
    workflow: Workflow = getattr(import_module(f"toprope.flows.{name}"), name)
    return workflow
