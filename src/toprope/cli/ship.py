"""`ship` and `babysit`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from toprope.base.errors import UsageError
from toprope.base.locks import slot
from toprope.base.text import digest
from toprope.cli.driving import carry_on, start
from toprope.cli.options import Driving, driving_options
from toprope.cli.output import echo
from toprope.cli.show import show_run
from toprope.cli.words import TokenCommand
from toprope.engine.driver import Driver, Request
from toprope.engine.launch import Launch
from toprope.engine.runs import Run
from toprope.flows.shipping.orders import babysitter_of, will_merge
from toprope.project.topology import workspace_at
from toprope.vcs.gh import read_pull_request
from toprope.vcs.workspace import require_git


def _choice(name: str, words: tuple[str, ...], help: str, **more: Any) -> Callable[[Any], Any]:
    return click.option(name, type=click.Choice(words, case_sensitive=False), help=help, **more)


merge_option = _choice("--merge", ("on", "off"), "Merge once it is green, whatever `pr.merge` says.")
delete_option = _choice("--delete-branch", ("on", "off"), "Delete the branch on GitHub after the merge.")
plan_option = click.option("--plan", metavar="PATH", help="The plan that the work followed, which hooks are told.")


@click.command(cls=TokenCommand, epilog="Example: toprope ship mode:auto merge:on")
@_choice("--mode", ("manual", "auto"), "With auto, ship without waiting at the gate.", default="manual")
@click.option("--local", is_flag=True, help="Fast-forward the base branch here, and push nothing.")
@click.option("--draft", is_flag=True, help="Open the pull request as a draft.")
@click.option("--babysit/--no-babysit", default=None, help="Watch the pull request, whatever `pr.babysit` says.")
@merge_option
@delete_option
@plan_option
@driving_options
def ship(driving: Driving, **arguments: Any) -> int:
    """Push the branch and open its pull request, once you approve."""
    if arguments["merge"] == "on" and (arguments["local"] or arguments["babysit"] is False):
        raise UsageError("Merging is done by babysitting a pull request.", "Leave out --local or --no-babysit.")
    workspace = workspace_at(Path.cwd())
    require_git(workspace)
    if not (arguments["local"] or any(repository.remotes() for repository in workspace.versioned.values())):
        hint = "Add one with `git remote add origin URL`. Or `toprope ship --local` brings the branch into its base."
        raise UsageError("There is no remote to ship to.", hint)
    branch = next(iter(workspace.versioned.values())).position()[1]
    return start(Request("ship", branch or "HEAD", arguments, writes=True), driving)


@click.command(cls=TokenCommand, epilog="Example: toprope babysit 12 merge:on")
@click.argument("words", metavar="[PR] [checkpoint]", nargs=-1)
@_choice("--mode", ("manual", "auto"), "With auto, push fixes without waiting at the code gate.", default="manual")
@merge_option
@delete_option
@click.option("--checkpoint", is_flag=True, help="Look once, deal with what is there, and stop.")
@click.option(
    "--hours",
    type=click.FloatRange(0, 1e4, min_open=True),
    default=24,
    metavar="N",
    show_default=True,
    help="The longest single wait.",
)
@click.option("--foreground", is_flag=True, help="Watch in this terminal.")
@plan_option
@driving_options
def babysit(
    words: tuple[str, ...], checkpoint: bool, hours: float, foreground: bool, driving: Driving, **rest: Any
) -> int:
    """Watch a pull request in the background: fix what fails, answer reviews, and merge if told to."""
    named = [word for word in words if word.lower() != "checkpoint"]
    if len(named) > 1:
        raise UsageError(f"One pull request is wanted, and {len(named)} were named: {' '.join(named)}")
    workspace = workspace_at(Path.cwd())
    require_git(workspace)
    if "" not in workspace.versioned:
        raise UsageError("A pull request belongs to one repository.", "Go into that one, and babysit there.")
    url, once = read_pull_request(workspace.root, *named).url, checkpoint or len(named) < len(words)
    arguments = {"url": url, "hours": 0 if once else hours}
    arguments |= {"background": not (once or foreground), **rest}
    request = Request("babysit", url, arguments, writes=False)
    with slot(f"babysit-{digest(url)}", 1):
        earlier = babysitter_of(url)
        driver = _take_over(earlier, arguments) if earlier else Driver.create(request, Path.cwd(), driving.overrides)
    if isinstance(driver, Run):
        show_run(driver, driving.as_json)
        return 0
    return carry_on(driver, driving)


def _take_over(run: Run, arguments: dict[str, Any]) -> Driver | Run:
    """A run whose process has died is taken up again. Any other is left to itself."""
    given = Launch.of(run.id).arguments | {"merge": "on" if will_merge(run) else "off"}
    for name in ("mode", "merge", "delete_branch"):
        if arguments[name] not in (None, "manual", given.get(name)):
            raise UsageError(
                f"Run {run.id} babysits this pull request already, without {name.replace('_', '-')}:{arguments[name]}.",
                f"End it with `toprope cancel {run.id}`, then try again.",
            )
    echo(f"Run {run.id} babysits this pull request already.", err=True)
    return Driver.take(run) if run.state == "running" and run.lock.holder() is None else run
