"""Finds finished tasks: in agents' transcripts, and in Toprope's own runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from toprope.base.database import database
from toprope.base.errors import UsageError
from toprope.engine.journal import Journal
from toprope.engine.launch import Launch
from toprope.engine.pruning import KEPT_DAYS, is_pruned
from toprope.engine.runs import Run, select_runs
from toprope.flows.capture.tasks import Task, is_finished_task, meets_bar, task_of
from toprope.flows.changes.committing import records_of_run
from toprope.harness.transcripts.finding import transcripts_in
from toprope.harness.transcripts.jobs import job_events_backwards
from toprope.harness.transcripts.reader import Transcript
from toprope.harness.transcripts.turns import Turn, turns
from toprope.vcs.repository import Repository

WORKING_ROLES = ("builder", "debugger", "prompt", "hook")


class Finished(NamedTuple):
    turn: Turn
    source: str
    ended: float
    commit: str | None = None

    def task(self, root: Path) -> Task:
        return task_of(self.turn, self.source, root, self.commit)


def of_transcript(transcript: Transcript) -> Iterator[Finished]:
    """Latest first."""
    changed, finished = transcript.path.stat().st_mtime, filter(is_finished_task, turns(transcript.events_backwards()))
    return (Finished(turn, transcript.name, changed) for turn in finished)


def of_run(run: Run) -> Finished:
    if run.state != "done":
        raise UsageError(f"Run {run.id} is {run.state}, and only finished work is learned from.", "Finish it first.")
    if is_pruned(run):
        hint = "Name a later run, or a transcript."
        raise UsageError(f"Run {run.id} ended over {KEPT_DAYS} days ago, and its logs are no longer kept.", hint)
    answer = run.summary.outcome.text if run.summary.outcome else ""
    turn = Turn(str(Launch.of(run.id).arguments.get("brief") or run.title), run.created, answer)
    for attempt in reversed(Journal(run.id).attempts()):
        for event in job_events_backwards(attempt.harness, attempt.folder) if attempt.role in WORKING_ROLES else ():
            turn.prepend(event)
    if run.workflow == "run" and run.summary.outcome:
        turn.files.update(run.summary.outcome.data["files"])
    repository = Repository.find(Path(run.checkout))
    commits = [record.commit for record in records_of_run(run.id) if not record.repository]
    if not (repository and commits and repository.resolve(f"{commits[0]}^{{commit}}")):
        return Finished(turn, f"run {run.id}", run.updated)
    turn.files = set(repository.git.fields("show", "--format=", "--name-only", "-z", *commits))
    return Finished(turn, f"run {run.id}", run.updated, repository.resolve(f"{commits[0]}^"))


def best(found: Iterator[Finished]) -> Finished | None:
    """A question or a thank-you after a task does not hide that task."""
    latest = next(found, None)
    return latest if not latest or meets_bar(latest.turn) else next((f for f in found if meets_bar(f.turn)), latest)


def latest_in(root: Path) -> Finished:
    transcripts = (found for found in transcripts_in(root) if is_users(found, headless=True))
    session = next(filter(None, (best(of_transcript(transcript)) for transcript in transcripts)), None)
    if candidates := [*filter(None, [session]), *map(of_run, _working_runs(root, limit=1))]:
        return max(candidates, key=lambda found: found.ended)
    raise UsageError(
        f"No finished task was found in {root}: no run, and no session of Claude Code, Codex or pi.",
        "Name one: toprope learn RUN, or toprope learn PATH/TO/TRANSCRIPT.jsonl",
    )


def all_in(root: Path) -> Iterator[Finished]:
    """Those that meet the bar."""
    sessions = map(of_transcript, filter(is_users, transcripts_in(root)))
    for found in (map(of_run, _working_runs(root, limit=50)), *sessions):
        yield from (finished for finished in found if meets_bar(finished.turn))


def is_users(transcript: Transcript, *, headless: bool = False) -> bool:
    """Neither a subagent's, nor one of Toprope's own jobs."""
    kind = transcript.header.kind
    return (kind == "attended" or (headless and kind == "headless")) and not _role_of(transcript)


def does_work(transcript: Transcript) -> bool:
    """A job of Toprope's that reviews or rewrites a skill reads it without using it."""
    return _role_of(transcript) in (None, *WORKING_ROLES)


def starting_commit(task: Task, repository: Repository) -> str | None:
    """Where HEAD stood when the task was asked for, by the reflog."""
    if task.commit or not task.at:
        return task.commit
    moves = repository.git.maybe(
        "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd", "HEAD"
    )
    stops = (line.removesuffix("}").split(" HEAD@{") for line in (moves or "").splitlines())
    return next((commit for commit, time in stops if int(time) <= task.at), None)


def _role_of(transcript: Transcript) -> str | None:
    row = database().row("select role from attempts where session = ?", transcript.header.session)
    return row[0] if row else None


def _working_runs(root: Path, limit: int) -> list[Run]:
    worked = f"exists (select 1 from attempts where run = runs.id and role in {WORKING_ROLES})"
    return select_runs(f"checkout = ? and state = 'done' and not pruned and {worked}", str(root), limit=limit)
