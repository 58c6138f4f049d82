"""Judges a task that has just ended, unasked, if this user has switched that on."""

import time
from pathlib import Path

from msgspec import to_builtins

from toprope.engine.driver import Driver, Request
from toprope.engine.launch import Overrides
from toprope.engine.progress import Progress
from toprope.engine.runs import SUGGEST, Run
from toprope.flows.capture.declines import Declines
from toprope.flows.capture.memory import NOT_JUDGED, Memory
from toprope.flows.capture.sources import is_users
from toprope.flows.capture.tasks import is_finished_task, meets_bar, task_of
from toprope.flows.registry import workflow_named
from toprope.harness.transcripts.finding import open_transcript
from toprope.harness.transcripts.reader import Transcript
from toprope.harness.transcripts.turns import Turn, turns
from toprope.vcs.workspace import Workspace

FLUSH_SECONDS = (0.2, 0.5, 1, 2)


def suggest_from(file: Path, directory: Path, model: str | None = None) -> Run | None:
    """The run, if it waits with a suggestion."""
    workspace = Workspace.at(directory)
    memory = Memory(workspace.identity)
    if memory.daily_cap is None or Declines(workspace.root).switched_off_by:
        return None
    transcript = open_transcript(file)
    if not is_users(transcript):
        return None
    if not ((turn := _turn_just_ended(transcript)) and is_finished_task(turn) and meets_bar(turn)):
        return None
    task = task_of(turn, transcript.name, workspace.root)
    if not memory.claim(task.id):
        return None
    harness = transcript.reader.harness
    arguments = {"task": to_builtins(task), "in_chat": harness == "pi"}
    driver = Driver.create(Request(SUGGEST, task.title, arguments, writes=False), directory, Overrides())
    return _drive(driver, f"{harness}:{model}" if model else harness)


def _turn_just_ended(transcript: Transcript) -> Turn | None:
    """A hook can fire before the answer is on disk, and the user can type on before this looks."""
    first = turn = next(turns(transcript.events_backwards()), None)
    for seconds in FLUSH_SECONDS:
        if not (first and turn and turn.answer is None):
            break
        time.sleep(seconds)
        turn = next((found for found in turns(transcript.events_backwards()) if found.at == first.at), None)
    return turn


def _drive(driver: Driver, chats_agent: str) -> Run | None:
    """Nobody asked for this run, so any stop but a suggestion ends it."""
    run, config = driver.run, driver.launch.project.config
    if config.harness in (None, "host"):
        config.harness = chats_agent
        driver.launch.save(run.id)
    try:
        driver.drive(workflow_named(SUGGEST), Progress())
    finally:
        gate = run.summary.gate
        if run.state != "done" and not (gate and gate.kind == "skill-suggestion"):
            driver.cancel(f"{NOT_JUDGED} {run.summary.reason}")
        driver.release()
    return run if run.state == "waiting" else None
