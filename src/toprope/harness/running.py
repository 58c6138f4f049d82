"""Runs one job on its CLI, and believes nothing that the exit code alone says."""

import json
import re
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from toprope.base import process
from toprope.base.text import duration, last_lines, uncoloured
from toprope.harness.cli import Harness
from toprope.harness.events import Answered, Event, Failed, Spent, Started, ToolCall, ToolResult, failure_kind
from toprope.harness.job import Job, JobFailedError, Reply
from toprope.harness.prompts import DATA_RULE, paragraphs
from toprope.harness.registry import harness_for
from toprope.harness.results import decode_result, schema_for

MAX_TRANSCRIPT_BYTES = 32 << 20

_SESSION_ID = re.compile(r"\w[\w.:-]{0,200}")  # It becomes an argument of the command that resumes the session.
_REFUSALS = {
    "access.write": re.compile(r"Read-only file system|EROFS|confines the file tools|access\.write"),
    "access.network": re.compile(
        r"Could(n't| not) (resolve host|connect to server)|Network is unreachable|name resolution"
        r"|Operation not permitted"
        r"|Connection refused|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|blocked.by.allowlist|access\.network"
    ),
}


def run_job(job: Job, on_event: Callable[[Event], None] = lambda _: None) -> Reply:
    """Gives a reply whose `value` has the role's result type, or raises JobFailedError."""
    with _scratch(job) as scratch:
        harness = harness_for(job.agent)(job, Path(scratch).resolve())
        prompt = write_prompt(harness)
        with (job.folder / "transcript.txt").open("wb", buffering=0) as transcript:
            listener = _Listener(harness, transcript, on_event)
            command, env = harness.command(prompt), harness.environment()
            if job.enclosure:
                command, env = job.enclosure.wrap(command, env)
            done = process.run(
                command,
                job.directory,
                env=env,
                stdin=harness.stdin(prompt),
                timeout=job.timeout,
                on_output=listener.hear,
            )
            listener.lines(b"\n")
    if done.stderr:
        (job.folder / "stderr.txt").write_text(done.stderr, encoding="utf-8")
    return listener.conclude(done)


def _scratch(job: Job) -> AbstractContextManager[str]:
    if job.enclosure:
        return nullcontext(str(job.enclosure.scratch))
    # Claude's sandbox makes sockets in here, and the path of a socket must be short.
    parent = "/tmp" if len(tempfile.gettempdir()) > 30 else None
    return tempfile.TemporaryDirectory(prefix="toprope-", dir=parent, ignore_cleanup_errors=True)


def write_prompt(harness: Harness) -> str:
    job, demand = harness.job, ""
    if harness.typed:
        schema = json.dumps(schema_for(job.role.result, all_required=harness.requires_every_field))
        harness.schema_file.write_text(schema)
        demand = (
            "" if harness.takes_schema else f"End your answer with one JSON object that fits this schema:\n{schema}"
        )
    instructions = job.role.instructions
    opening = [] if job.conversation else [instructions, DATA_RULE if instructions else "", job.prompt]
    prompt = paragraphs(*opening, job.follow_up, demand)
    (job.folder / "prompt.md").write_text(prompt, encoding="utf-8", errors="replace")
    return prompt


class _Listener:
    def __init__(self, harness: Harness, transcript: BinaryIO, on_event: Callable[[Event], None]) -> None:
        self.harness, self.job = harness, harness.job
        self.transcript = transcript
        self.on_event = on_event
        self.reply = Reply(model=self.job.agent.model)
        self.ending: Answered | Failed | None = None
        self.lines = process.Lines(self._read)

    def hear(self, chunk: bytes) -> None:
        if self.transcript.tell() < MAX_TRANSCRIPT_BYTES:
            self.transcript.write(chunk)
        elif self.job.agent.command:
            return  # A custom command's answer is read from the end of its output, so a flood need not be parsed.
        self.lines(chunk)

    def conclude(self, done: process.Finished) -> Reply:
        ending = Answered(done.stdout) if self.job.agent.command else self.ending
        if done.timed_out:
            raise JobFailedError("timeout", f"it gave no answer within {duration(self.job.timeout)}", self.reply)
        if isinstance(ending, Failed):
            raise JobFailedError(ending.kind, ending.message[:2000], self.reply, ending.resets_at)
        if not ending or (done.exit_code and (self.job.agent.command or ending.text)):
            said = "\n".join(last_lines(uncoloured(done.stderr or done.stdout), 8))
            kind = "crash" if self.job.agent.command else failure_kind(done.stderr[-2000:])
            raise JobFailedError(kind, f"it exited with {done.exit_code} and no answer\n{said}".strip(), self.reply)
        self.reply.text = ending.text
        self.reply.value = (
            decode_result(self.reply, self.job.role.result, bytes(ending.value)) if self.harness.typed else ending.text
        )
        self._notice_refusals(ending.text + bytes(ending.value).decode(errors="replace"))
        return self.reply

    def _read(self, line: bytes) -> None:
        events: list[Event] = []
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            events += self.harness.read(line) if line else ()
        for event in events:
            self._take(event)
            self.on_event(event)

    def _take(self, event: Event) -> None:
        reply = self.reply
        match event:
            case Started():
                reply.session = event.session if _SESSION_ID.fullmatch(event.session or "") else reply.session
                reply.model = event.model or reply.model
            case ToolCall():
                reply.tool_calls += 1
                self.ending = None
            case ToolResult():
                self._notice_refusals(event.text)
            case Spent() if event.usage.is_plausible:
                reply.usage = event.usage
                if (
                    self.job.max_usd is not None
                    and (event.usage.usd or 0) > self.job.max_usd
                    and not self.harness.caps_cost
                ):
                    raise JobFailedError("budget", f"it spent ${event.usage.usd:.2f}", reply)
            case Failed(hopeless=True):
                raise JobFailedError(event.kind, event.message, reply, event.resets_at)
            case Answered() | Failed():
                self.ending = event

    def _notice_refusals(self, text: str) -> None:
        if self.job.role.writes and self.job.confined:
            self.reply.refused |= {setting for setting, signs in _REFUSALS.items() if signs.search(text[-20_000:])}
            self.reply.refused -= {"access.network"} if self.job.network else set()
