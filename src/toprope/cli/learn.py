"""`learn`."""

import re
from pathlib import Path

import click
from msgspec import to_builtins

from toprope.base.errors import UsageError
from toprope.cli import learn_settings
from toprope.cli.driving import carry_on, start
from toprope.cli.options import Driving, driving_options
from toprope.cli.output import echo, print_json
from toprope.engine.driver import Driver, Request, refuse_agents
from toprope.engine.gates import Answer
from toprope.engine.runs import SUGGEST, UNFINISHED, Run, get_run, select_runs
from toprope.flows.capture import sources
from toprope.flows.capture.declines import Declines
from toprope.flows.capture.judging import skill_name
from toprope.flows.capture.tasks import below_bar, meets_bar
from toprope.harness.transcripts.finding import open_transcript
from toprope.vcs.workspace import Workspace

ROLES = ("skill-judge", "skill-author")
OWN_WORKFLOWS = ("learn", SUGGEST)


@click.command(epilog="Example: toprope learn --prove")
@click.argument("words", metavar="[RUN|TRANSCRIPT]", nargs=-1)
@click.option("--prove", is_flag=True, help="Measure the draft against no skill, or the old version, before saving.")
@click.option("--history", is_flag=True, help="Look over this project's past tasks for what recurs.")
@click.option("--name", metavar="NAME", help="Write this skill from the task, without asking a judge.")
@click.option("--daily-cap", type=click.IntRange(1, 1000), metavar="N", help="With `on`: tasks to judge a day.")
@click.option("--no-hooks", is_flag=True, help="With `on` or `off`: leave Claude Code's and Codex's settings alone.")
@driving_options
def learn(
    words: tuple[str, ...],
    prove: bool,
    history: bool,
    name: str | None,
    daily_cap: int | None,
    no_hooks: bool,
    driving: Driving,
) -> int:
    """Turn a finished task into a skill.

    Takes up a suggestion that is waiting, or else the latest finished task in this project.

    \b
    learn on|off|status   Suggestions at the end of an agent's turn
    learn forget NAME     Allow a declined name again
    learn restore NAME    Bring back the version that an update replaced
    """
    refuse_agents()
    workspace, verb = Workspace.at(Path.cwd()), words[0].lower() if words else ""
    if daily_cap and verb != "on":
        raise UsageError("--daily-cap goes with `on`.", f"Type: toprope learn on --daily-cap {daily_cap}")
    if verb in learn_settings.VERBS:
        learn_settings.carry_out(verb, words[1:], workspace, daily_cap, not no_hooks, driving.as_json)
        return 0
    if len(words) > 1 or (history and (words or name)):
        raise UsageError("`learn` takes one run, one transcript, or --history.", "See `toprope learn --help`.")
    if name is not None and not skill_name(name):
        raise UsageError(f"`{name}` cannot name a skill.", "Use lower-case letters, digits and hyphens.")
    Declines(workspace.root)  # A file that cannot be read is refused before any run starts.
    if history:
        return start(Request("learn", "past tasks", {"task": None, "prove": prove}, False, ROLES), driving)
    found = _named(words[0]) if words else (not name and _waiting(workspace.root)) or sources.latest_in(workspace.root)
    if isinstance(found, Run):
        return _take_up(found, prove, driving)
    if not (name or meets_bar(found.turn)):
        return _say_nothing_to_learn(below_bar(found.turn), driving.as_json)
    task = found.task(workspace.root)
    arguments = {"task": to_builtins(task), "name": name and skill_name(name), "prove": prove}
    return start(Request("learn", task.title, arguments, False, ROLES), driving)


def _named(word: str) -> sources.Finished | Run:
    if (path := Path(word).expanduser()).is_file():
        if finished := sources.best(sources.of_transcript(open_transcript(path))):
            return finished
        raise UsageError(f"{path} holds no finished task.", "Let the agent finish its answer, then try again.")
    if not re.fullmatch("[0-9a-fA-F]{1,8}", word):
        verbs = ", ".join(learn_settings.VERBS)
        raise UsageError(f"`{word}` is not a run, a transcript file, or one of {verbs}.", "See `toprope learn --help`.")
    run = get_run(word)
    return run if run.workflow in OWN_WORKFLOWS else sources.of_run(run)


def _waiting(root: Path) -> Run | None:
    where = f"state in {UNFINISHED} and +checkout = ? and workflow in {OWN_WORKFLOWS}"
    return next(iter(select_runs(where, str(root), limit=1)), None)


def _take_up(run: Run, prove: bool, driving: Driving) -> int:
    driver = Driver.take(run)
    if prove and run.summary.gate and run.summary.gate.kind == "skill-suggestion" and driver.launch.arguments["task"]:
        driver.launch.arguments["prove"] = True
    driver.proceed(Answer("resume"), driving.overrides)
    return carry_on(driver, driving)


def _say_nothing_to_learn(why: str, as_json: bool) -> int:
    if as_json:
        print_json({"run": None, "state": "done", "result": {"text": why, "skill": None, "status": "none"}})
    else:
        echo(why)
    return 0
