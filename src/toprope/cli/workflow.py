"""`workflow`."""

from pathlib import Path
from typing import Any

import click
from msgspec import DecodeError, to_builtins
from msgspec.json import decode

from toprope.base.errors import UsageError
from toprope.cli.driving import start
from toprope.cli.options import Driving, driving_options, given_text
from toprope.cli.output import at_terminal, echo, json_option, print_json
from toprope.cli.places import choose, chosen_branch, chosen_repository, folder_for, place_option, repository_option
from toprope.cli.show import columns
from toprope.engine.driver import Request, refuse_agents
from toprope.flows.changes.branching import branch_names
from toprope.flows.custom.finding import Found, find_workflows, plain_name
from toprope.flows.custom.typescript import require_bun
from toprope.sandboxes.clones import find_repository
from toprope.vcs.repository import Repository
from toprope.vcs.worktrees import list_worktrees


@click.group(epilog="Example: toprope workflow run review-changes")
def workflow() -> None:
    """Run your own workflows, in Python or Skipper's TypeScript."""


@workflow.command(name="list", epilog="Example: toprope workflow list --repository click")
@repository_option
@place_option
@json_option
def list_(repository: str | None, branch: str | None, as_json: bool) -> None:
    """List the workflows that can run here, without running any."""
    found = find_repository(repository) if repository else Repository.find(Path.cwd())
    if found and branch:
        if not (folders := [tree.path for tree in list_worktrees(found.git) if tree.branch == branch]):
            raise UsageError(f"`{branch}` is not checked out.", f"Make its sandbox: toprope sandbox add {branch}")
        found = Repository.at(folders[0])
    workflows = find_workflows(found).values()
    if as_json:
        print_json({"workflows": [to_builtins(one) | {"summary": one.summary} for one in workflows]})
    else:
        echo("\n".join(columns([[one.name, one.source, one.summary] for one in workflows])))


@workflow.command(epilog="""Example: toprope workflow run issue-triage --input '{"issue": 123}'""")
@click.argument("name", metavar="[NAME]", required=False)
@click.option("--input", "text", metavar="JSON", help="The workflow's arguments.")
@click.option("--file", metavar="PATH", help="Read the input from a file, or with - from stdin.")
@repository_option
@place_option
@driving_options
def run(
    name: str | None, text: str | None, file: str | None, repository: str | None, branch: str | None, driving: Driving
) -> int:
    """Run a workflow. At a terminal, pickers ask for the repository, the branch and the workflow."""
    refuse_agents()
    given = _parsed(given_text([text] if text else [], file))
    found = chosen_repository(repository)
    if not branch and at_terminal() and not Path.cwd().is_relative_to(found.root):
        branch = chosen_branch(found)
    if name and branch and branch not in branch_names(found):
        _chosen_workflow(name, find_workflows(found))  # A mistyped name gets no new branch.
    folder = folder_for(found, branch)
    chosen = _chosen_workflow(name, find_workflows(Repository.at(folder)))
    if chosen.path.endswith(".ts"):
        require_bun()
    arguments = {"found": to_builtins(chosen), "shown": chosen.needing_trust(), "input": given}
    return start(Request("workflow", chosen.name, arguments, writes=False), driving, folder)


def _parsed(text: str) -> Any:
    try:
        return decode(text) if text else None
    except (DecodeError, RecursionError) as error:
        raise UsageError(f"The input is not JSON: {error}.", """Example: --input '{"issue": 123}'""") from None


def _chosen_workflow(name: str | None, workflows: dict[str, Found]) -> Found:
    remarks = {one.name: f"{one.source}  {one.summary}" for one in workflows.values()}
    wanted = plain_name(name or choose("workflow", remarks, "Name one"))
    if not (found := workflows.get(wanted) or workflows.get(wanted.removesuffix(".py").removesuffix(".ts"))):
        hint = "Workflows go in .toprope/workflows/ or ~/.config/toprope/workflows/."
        raise UsageError(f"There is no workflow `{name}`. There are: {', '.join(remarks)}.", hint)
    return found
