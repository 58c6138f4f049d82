"""An agent job as a step: its access, its limits, its retries, and the block when it cannot finish."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base import process
from toprope.base.locks import slot
from toprope.base.text import duration, one_line
from toprope.engine import hosting
from toprope.engine.gates import Awaiting, Choices, Gate, Section
from toprope.engine.journal import Attempt, Journal, Step
from toprope.engine.launch import Launch
from toprope.engine.progress import Activity, Progress
from toprope.engine.tracking import Tracker
from toprope.harness.caches import package_caches
from toprope.harness.events import Event, Said, ToolCall
from toprope.harness.job import Agent, Conversation, Job, JobFailedError, Reply, Role
from toprope.harness.prompts import paragraphs
from toprope.harness.registry import harness_for, require_installed
from toprope.harness.running import run_job
from toprope.project.consent import EVERYWHERE, Consents
from toprope.vcs.guard import agent_environment

T = TypeVar("T")

INTERRUPTED = (
    "An earlier attempt at this was cut short. Any edits it made are still in the files: check them, and go on."
)
CONTINUABLE = ("rate limit", "timeout", "budget", "login")


class Response(Struct, Generic[T]):
    value: T
    harness: str
    model: str | None = None
    session: str | None = None
    refused: list[str] = []

    @property
    def agent(self) -> str:
        if self.harness == "host":
            return "host (as reported by the chat)"
        return f"{self.harness}:{self.model}" if self.model else self.harness


def response_type(role: Role[T]) -> type[Response[T]]:
    return Response[role.result]  # type: ignore[name-defined]


@dataclass
class AgentStep(Generic[T]):
    role: Role[T]
    prompt: str
    follow_up: str
    session: str | None
    """An earlier job's session, which `follow_up` continues."""
    waivable: bool
    launch: Launch
    journal: Journal
    tracker: Tracker
    progress: Progress
    env: dict[str, str]
    on_event: Callable[[Event], None] | None = None

    def __call__(self, step: Step) -> Response[T] | str:
        """The result, or the reason for which the user waived the job."""
        if step.answer and step.answer.action == "waive":
            return step.answer.text
        attempts = self.journal.attempts(step.key) if step.state else []
        if attempts and (response := attempts[-1].response):
            self.tracker.catch_up(unwatched=True)  # The job ended, and the process died before it was recorded.
            return decode(response, type=response_type(self.role))
        agent = self.launch.agent_for(self.role.name)
        if agent.harness == "host" and not agent.command:
            return self._through_host(agent, step, attempts)
        hosting.withdraw(self.journal.attempts(step.key))
        require_installed(agent)
        job = self._job(agent, self._can_confine(agent, step))
        job = self._after(job, attempts[-1]) if attempts else job
        self.journal.record(step, "started")
        try:
            with self.tracker.agent_at_work(writes=self.role.writes, confined=job.confined, seconds=job.timeout):
                return self._persist(job, step.key)
        except JobFailedError as failure:
            raise Awaiting(self._block(agent, failure)) from None

    def _through_host(self, agent: Agent, step: Step, attempts: list[Attempt]) -> Response[T]:
        """Awaits the chat's result. As with any agent, a malformed one is asked for once more."""
        job = self._job(agent, confined=False)
        last = attempts[-1] if attempts and attempts[-1].outcome == hosting.PENDING else None
        try:
            if last and (result := hosting.submitted(last, self.role.result)):
                reply, seconds = result
                response = Response(reply.value, agent.harness)
                last.finish("ok", reply, seconds, encode(response))
                if self.role.writes or not hosting.pending_jobs(self.journal.run_id):
                    self.tracker.catch_up()
                return response
        except JobFailedError as failure:
            attempts[-1].finish(failure.kind, failure.reply, 0)
            if len(attempts) > 1 and attempts[-2].outcome == failure.kind:
                raise Awaiting(self._block(agent, failure)) from None
            self.progress.say(f"The {self.role.name}'s result cannot be used: {failure}. It has a new brief.")
            job, last = self._asking_again(job, failure), None
        if not last:
            hosting.withdraw(self.journal.attempts(step.key))
            hosting.hand_over(self.journal, step.key, job)
        self.tracker.expect_agent(writes=self.role.writes, confined=False, hosted=True)
        raise Awaiting(hosting.jobs_gate())

    def _asking_again(self, job: Job, failure: JobFailedError) -> Job:
        complaint = f"The last reply could not be used: {failure}. Give the result in the required form."
        conversation = self._conversation(job.agent, failure.reply.session)
        return replace(job, conversation=conversation, follow_up=paragraphs(self.follow_up, complaint))

    def _can_confine(self, agent: Agent, step: Step) -> bool:
        missing = harness_for(agent).missing_for_confinement() if self.role.writes else None
        consents = Consents(EVERYWHERE, "unconfined")
        if missing and consents.missing([agent.harness]):
            if not (self.launch.overrides.trust or (step.answer and step.answer.action == "approve")):
                why = [f"That needs {missing}. Without it, the agent can write wherever you can."]
                choices: Choices = {
                    "approve": "run it unconfined, now and from now on",
                    "resume": "look again, once installed",
                }
                title = f"{agent.harness} cannot be confined to the workspace on this machine."
                raise Awaiting(Gate("confinement", title, choices, sections=[Section("", why)]))
            consents.give([agent.harness])
        return not (missing or agent.command)

    def _job(self, agent: Agent, confined: bool) -> Job:
        launch, workspace, folder = self.launch, self.tracker.workspace, self.tracker.run.folder
        repositories = workspace.repositories.values()
        git_folders = {path for found in repositories for path in (found.root / ".git", found.common_dir)}
        opens_up = self.role.writes and confined
        return Job(
            agent,
            self.role,
            paragraphs(self.prompt, self._access_note() if opens_up else ""),
            workspace.root,
            agent_environment(self.env, repositories, folder),
            folder,
            launch.job_seconds,
            writable=(*package_caches(create=launch.network), *launch.extra_writable) if opens_up else (),
            protected=(*sorted(git_folders), folder.parent.parent),
            network=launch.network,
            confined=confined,
            follow_up=self.follow_up,
            conversation=self._conversation(agent, self.session),
        )

    def _access_note(self) -> str:
        network = (
            "" if self.launch.network else " The network, loopback included, may be closed (setting: access.network)."
        )
        return (
            f"You can write to the workspace, $TMPDIR and package caches (setting: access.write).{network}"
            " If that stops you, do not work around it: name the setting in your question."
        )

    def _conversation(self, agent: Agent, session: str | None) -> Conversation | None:
        return self.journal.conversation(session) if session and not agent.command else None

    def _after(self, job: Job, earlier: Attempt) -> Job:
        can_continue = earlier.outcome in CONTINUABLE and earlier.harness == job.agent.harness
        conversation = self._conversation(job.agent, earlier.session) if can_continue else None
        return replace(job, conversation=conversation, follow_up=paragraphs(self.follow_up, INTERRUPTED))

    def _persist(self, job: Job, key: str) -> Response[T]:
        """Waits out a rate limit, asks once more for a malformed result, and starts afresh if a session is gone."""
        backoff, asked_again = list(self.launch.project.config.limits.backoff_seconds), False
        while True:
            try:
                return self._attempt(job, key)
            except JobFailedError as failure:
                conversation = self._conversation(job.agent, failure.reply.session)
                resets_late = failure.resets_at and failure.resets_at > time.time() + sum(backoff)
                if failure.kind == "rate limit" and backoff and not resets_late:
                    self.progress.say(f"Rate limited. Trying again in {duration(backoff[0])}.")
                    process.pause(backoff.pop(0))
                    job = replace(job, conversation=conversation, follow_up=paragraphs(self.follow_up, INTERRUPTED))
                elif failure.kind == "malformed" and not asked_again:
                    job, asked_again = self._asking_again(job, failure), True
                elif failure.kind == "crash" and job.conversation and not failure.reply.usage.tokens_in:
                    job = replace(job, conversation=None)
                else:
                    raise

    def _attempt(self, job: Job, key: str) -> Response[T]:
        with slot("agent", self.launch.project.config.limits.agents, process.pause):
            left = None if self.launch.max_usd is None else self.launch.max_usd - self.journal.known_cost()
            if left is not None and left <= 0:
                raise JobFailedError("budget", "the run has no money left for it", Reply())
            attempt, started = self.journal.begin_attempt(key, self.role.name, job.agent), time.monotonic()
            with self.progress.activity(self.role.name) as activity:
                listen = self.on_event or partial(_show, activity=activity)
                try:
                    reply = run_job(replace(job, folder=attempt.folder, max_usd=left), listen)
                except JobFailedError as failure:
                    activity.result = failure.kind
                    attempt.finish(failure.kind, failure.reply, time.monotonic() - started)
                    raise
                response = Response(reply.value, job.agent.harness, reply.model, reply.session, sorted(reply.refused))
                attempt.finish("ok", reply, time.monotonic() - started, encode(response))
                activity.result, activity.ok = "done", True
                return response

    def _block(self, agent: Agent, failure: JobFailedError) -> Gate:
        resets = time.strftime("It resets %a %H:%M. ", time.localtime(failure.resets_at)) if failure.resets_at else ""
        spent = f"The run has spent ${self.journal.known_cost():.2f}."
        advice = {
            "login": harness_for(agent).login,
            "rate limit": f"{resets}Resume later, or now with --harness and another agent.",
            "timeout": "The limit is `limits.job_minutes`. Raise it for this run with --job-minutes.",
            "budget": f"{spent} The limit is `limits.run_usd`; raise it with --max-usd.",
        }.get(failure.kind, "`toprope log` has its prompt and transcript.")
        summary, _, output = str(failure).partition("\n")
        gate = Gate(
            "agent",
            f"The {self.role.name} ({agent.harness}) did not finish, {failure.kind}: {summary}",
            {"resume": "try again"},
            blocked=True,
            sections=[Section("", [*output.splitlines(), advice])],
            details={"role": self.role.name, "failure": failure.kind, "resets_at": failure.resets_at},
        )
        if self.waivable:
            gate.choices["waive"] = f"go on without the {self.role.name}"
        return gate


def _show(event: Event, activity: Activity) -> None:
    if isinstance(event, ToolCall):
        activity.detail = event.gist()
    elif isinstance(event, Said):
        activity.detail = one_line(event.text)
