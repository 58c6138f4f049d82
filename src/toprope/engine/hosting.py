"""Jobs that a run hands to the user's chat, under `harness: host`. Each is an attempt that awaits its result."""

from dataclasses import replace
from pathlib import Path

from toprope.base.files import write_atomically
from toprope.engine.gates import Gate
from toprope.engine.journal import Attempt, Journal
from toprope.harness.host import Host
from toprope.harness.job import Job, Reply
from toprope.harness.prompts import paragraphs
from toprope.harness.results import decode_result
from toprope.harness.running import write_prompt

PENDING = "pending"


def jobs_gate() -> Gate:
    """The jobs are not part of it, since parallel branches add theirs later."""
    title = "Give each brief to a fresh subagent, all at once. Submit each last message unchanged, or by --file."
    return Gate("jobs", title, {})


def pending_jobs(run_id: str) -> list[Attempt]:
    return [attempt for attempt in Journal(run_id).attempts() if attempt.outcome == PENDING]


def hand_over(journal: Journal, key: str, job: Job) -> None:
    attempt = journal.begin_attempt(key, job.role.name, job.agent)
    limits = "Do not commit, push or run toprope." if job.role.writes else "Change no file, and do not run toprope."
    prompt = paragraphs(f"Work in {job.directory}. {limits}", job.prompt)
    write_prompt(Host(replace(job, prompt=prompt, folder=attempt.folder), attempt.folder))
    attempt.finish(PENDING, Reply(), 0)


def withdraw(attempts: list[Attempt]) -> None:
    """For jobs that are no longer wanted from the chat, because their subject or their harness has changed."""
    for attempt in attempts:
        if attempt.outcome == PENDING:
            attempt.finish("withdrawn", Reply(), 0)


def brief_file(attempt: Attempt) -> Path:
    return attempt.folder / "prompt.md"


def submit_result(attempt: Attempt, text: str) -> None:
    write_atomically(_result_file(attempt), text.encode(errors="replace"))


def submitted(attempt: Attempt, result: type) -> tuple[Reply, float] | None:
    """The reply, and the seconds that it took. Raises JobFailedError if it is not of the `result` type."""
    if not (file := _result_file(attempt)).exists():
        return None
    reply = Reply(file.read_text(encoding="utf-8"))
    reply.value = reply.text if result is str else decode_result(reply, result)
    return reply, max(0, file.stat().st_mtime - brief_file(attempt).stat().st_mtime)


def _result_file(attempt: Attempt) -> Path:
    return attempt.folder / "transcript.txt"
