"""`skill eval`."""

from pathlib import Path
from typing import Any, get_args

import click

from toprope.cli.output import json_option
from toprope.project.config import Effort

_FILE = click.Path(path_type=Path, dir_okay=False)


def _lift(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        lift = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        lift = 2
    if not -1 <= lift <= 1:
        raise click.BadParameter(f"`{text}` is no lift. Write twenty points as 20% or as 0.2.")
    return lift


@click.command("eval", epilog="Example: toprope skill eval --baseline --trials 5 --html report.html")
@click.argument("path", default=".", type=click.Path(path_type=Path))
@click.option("--case", metavar="ID", help="Run only this case.")
@click.option("--behavior", metavar="ID", help="Run only this behavior's cases.")
@click.option("--dry", is_flag=True, help="Start no agent: find the cases that are broken, or pass without one.")
@click.option("--triggers", is_flag=True, help="Test for which prompts the harness loads the skill.")
@click.option("--trigger-file", type=_FILE, metavar="FILE", help="The same, with the prompts listed in this file.")
@click.option("--trials", type=click.IntRange(1, 100_000), metavar="N", help="Trials for each case and arm.")
@click.option("--baseline", is_flag=True, help="Run each case without the skill too, and report the lift.")
@click.option("--against", metavar="REF", help="Compare with the skill at a git revision, or in another folder.")
@click.option("--until-decided", is_flag=True, help="Add trials until there is a verdict, up to --trials (10).")
@click.option("--min-lift", callback=_lift, metavar="LIFT", help="Exit by whether the lift reaches this, such as 20%.")
@click.option("--max-usd", type=click.FloatRange(0, min_open=True), metavar="USD", help="Stop at this cost.")
@click.option("--fresh", is_flag=True, help="Reuse no saved trial.")
@click.option("--harness", metavar="NAME[:MODEL]", help="The agent CLI. By default, the one in the config.")
@click.option("--effort", type=click.Choice(get_args(Effort), case_sensitive=False), help="By default, low.")
@click.option("--concurrency", type=click.IntRange(1, 64), metavar="N", help="Trials at once. By default, 4.")
@click.option("--sandbox", type=click.Choice(["native", "docker", "none"], case_sensitive=False), help="Confinement.")
@click.option("--cluster", metavar="ADDRESS", help="Run the trials on this Dask scheduler's workers.")
@click.option("--trust", is_flag=True, help="Trust `sandbox.mount_auth` and the config's agent command.")
@click.option("--keep-workspaces", is_flag=True, help="Keep each trial's files.")
@click.option(
    "--out", type=click.Path(path_type=Path, file_okay=False), metavar="DIR", help="Save results, and resume."
)
@click.option("--html", type=_FILE, metavar="FILE", help="Write the results as one web page.")
@click.option("--junit", type=_FILE, metavar="FILE", help="Write a JUnit report.")
@click.option("--report", type=_FILE, metavar="FILE", help="Write a Vitest JSON report.")
@click.option("--verbose", is_flag=True, help="Print the transcripts of trials with the skill that did not pass.")
@json_option
def eval(**given: Any) -> int:
    """Run a skill's cases, and measure what it adds."""
    from toprope.cli.skill.evaluating import Request, run

    return run(Request.of(given))
