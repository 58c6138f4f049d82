"""Every effect of a workflow goes through its context, which records the result so that a rerun skips it."""

import copy
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from msgspec.json import decode, encode
from msgspec.structs import replace

from toprope.base import process
from toprope.base.errors import TopropeError
from toprope.base.text import digest, one_line
from toprope.base.threads import run_together
from toprope.engine.agents import AgentStep, Response, response_type
from toprope.engine.gates import Answer, Awaiting, Choices, Gate, Refused, Section, Suspended
from toprope.engine.journal import Journal, Step
from toprope.engine.launch import Launch
from toprope.engine.progress import Progress
from toprope.engine.runs import Run
from toprope.engine.tracking import Tracker
from toprope.harness.events import Event
from toprope.harness.job import Role
from toprope.project.config import Config
from toprope.vcs.git import user_environment
from toprope.vcs.workspace import Snapshots, Workspace

T = TypeVar("T")

SHELL_OUTPUT_BYTES = 8 << 20


class Context:
    def __init__(self, run: Run, launch: Launch, workspace: Workspace, progress: Progress) -> None:
        self.run = run
        self.launch = launch
        self.workspace = workspace
        self.progress = progress
        self.journal = Journal(run.id)
        self.tracker = Tracker(run, workspace)
        self.env = user_environment()
        """What agents, checks and shell commands are started with."""
        self.claims_on_write = False
        """For a run that may or may not write: its first writing job claims the checkout."""
        self._scope = ""
        self._occurrences: Counter[str] = Counter()
        self._suspensions: list[Suspended] = []
        self._branched = False
        self._branches: tuple[tuple[str, dict[Path, str]], ...] = ()
        """For each `parallel` around this context: its branch, and which branch writes to which workspace."""

    @property
    def config(self) -> Config:
        return self.launch.project.config

    def child(self, name: str, workspace: Workspace | None = None) -> "Context":
        """A scope of its own for steps, and optionally another place to work."""
        child = copy.copy(self)
        child._scope, child._occurrences = f"{self._key(name)}/", Counter()
        child._branched = False
        if workspace:
            child.workspace, child.tracker = workspace, Tracker(self.run, workspace)
        return child

    def step(self, name: str, action: Callable[[], T], result: Any, subject: object = "") -> T:
        """Does `action` once. `result` is the type of what it returns. A TopropeError in it blocks the run."""
        return self.awaited(name, lambda _: action(), result, subject)

    def look_up(self, name: str, action: Callable[[], T], result: Any) -> T:
        """A first step, for what the request names. A TopropeError in it ends the run, and is the command's own."""

        def attempt() -> T:
            try:
                return action()
            except TopropeError as error:
                raise Refused(error) from None

        return self.step(name, attempt, result)

    def awaited(self, name: str, action: Callable[[Step], T], result: Any, subject: object = "") -> T:
        """A step that may raise Awaiting. It is called again on resume, with the user's answer on the step."""
        if self._branched:
            raise TopropeError("A branch of `parallel` used the outer context.", "Use the one that it is passed.")
        step = self.journal.step(self._key(name), digest(subject) if subject else "")
        if step.result is None:
            try:
                step.result = encode(action(step))
            except Awaiting as awaiting:
                raise self._suspend(step, awaiting.gate) from None
            except TopropeError as error:
                # Whatever the user says to this is no answer to the step's own question.
                raise self._suspend(step, _block_on(error), takes_answer=False) from None
            self.journal.record(step, "done", step.result)
        return cast(T, decode(step.result, type=result))

    def gate(self, gate: Gate, subject: object = "") -> Answer:
        def ask(step: Step) -> Answer:
            if step.answer:
                return step.answer
            raise Awaiting(gate)

        return self.awaited(gate.kind, ask, Answer, subject)

    def agent(self, role: Role[T], prompt: str, *, follow_up: str = "", session: str | None = None) -> Response[T]:
        """One job in a fresh context or, given an earlier response's `session`, a follow-up to that."""
        return cast(Response[T], self._agent(role, prompt, follow_up, session, waivable=False))

    def waivable_agent(self, role: Role[T], prompt: str, subject: object = "") -> Response[T] | str:
        """Like `agent`, but if the job fails the user may waive it. The result is then their reason."""
        return self._agent(role, prompt, "", None, waivable=True, subject=subject)

    def prompt(self, text: str, *, writes: bool = False, on_event: Callable[[Event], None] | None = None) -> str:
        """The agent's answer as text. `on_event` hears what the agent says and does, as it happens."""
        response = self._agent(Role("prompt", str, writes=writes), text, "", None, waivable=False, on_event=on_event)
        return cast(Response[str], response).value

    def shell(self, command: str | list[str], *, stdin: str = "", minutes: float = 30) -> process.Finished:
        """A command that exits non-zero is a result. One that was cut short is repeated only if the user says so."""

        def run(step: Step) -> process.Finished:
            folder = self.workspace.root
            shown = command if isinstance(command, str) else " ".join(command)
            action = step.answer and step.answer.action
            if action == "waive":
                return process.Finished(0, "", "", 0)
            if step.state and action != "approve":
                title = f"This command was cut short, and may have had its effect: {one_line(shown, 200)}"
                choices: Choices = {"approve": "run it again", "waive": "go on as if it had succeeded silently"}
                raise Awaiting(Gate("repeat", title, choices))
            step.answer = None
            self.journal.record(step, "started")
            with self.progress.activity(one_line(shown, 40)) as activity:
                done = process.run(
                    command, folder, env=self.env, stdin=stdin, timeout=60 * minutes, keep=SHELL_OUTPUT_BYTES
                )
                activity.result, activity.ok = f"exit {done.exit_code}", done.ok
            if done.timed_out:
                raise TopropeError(f"This command did not end within {minutes:g} minutes: {one_line(shown, 200)}")
            return done

        return self.awaited("shell", run, process.Finished, command)

    def parallel(self, branches: Mapping[str, Callable[["Context"], T]]) -> dict[str, T]:
        """Lets every branch finish or suspend before it returns or suspends. Writers need a workspace each."""
        children = {name: self.child(name) for name in branches}
        writers: dict[Path, str] = {}
        for name, child in children.items():
            child._suspensions, child._branches = [], (*self._branches, (name, writers))
        self._branched = True
        with ThreadPoolExecutor(max(1, len(branches))) as pool:
            futures = run_together(pool, (partial(branch, children[name]) for name, branch in branches.items()))
        self._branched = False
        self._suspensions += [found for child in children.values() for found in child._suspensions]
        self.raise_if_suspended()
        return {name: future.result() for name, future in zip(branches, futures, strict=True)}

    def until(
        self, name: str, observe: Callable[[], T | None], result: Any, *, every: float = 5, minutes: float = 60
    ) -> T | None:
        """Polls as one step until `observe` gives something, or the time is up."""

        def poll() -> T | None:
            deadline = time.monotonic() + 60 * minutes
            while (seen := observe()) is None and time.monotonic() < deadline:
                process.pause(every)
            return seen

        return self.step(name, poll, result | None)

    def look(self, *, by_tool: bool = False) -> Snapshots:
        """The change as the files stand now, with outside edits sorted in or out."""
        return self.step("look", lambda: self.tracker.look(by_tool=by_tool), Snapshots)

    def say(self, text: str) -> None:
        def tell() -> str:
            self.progress.say(text)
            return text

        self.step("say", tell, str)

    def claim_checkout(self) -> None:
        """For a run that began by only reading, and now goes on to write. Call it inside a step."""
        for repository in self.workspace.repositories.values():
            repository.require_no_operation()
        self.run.claim_checkout()
        self.launch.writes = True
        self.launch.save(self.run.id)

    def note_branch(self, branch: str | None) -> None:
        """For `status`. Call it inside a step."""
        self.run.save(self.run.state, replace(self.run.summary, branch=branch))

    @property
    def project_root(self) -> Path:
        """The folder that the config speaks of, within this context's workspace."""
        root, checkout = Path(self.launch.project.root), Path(self.run.checkout)
        return (
            self.workspace.root / root.relative_to(checkout) if root.is_relative_to(checkout) else self.workspace.root
        )

    def raise_if_suspended(self) -> None:
        if self._suspensions:
            raise self._suspensions[0]

    def _agent(
        self,
        role: Role[T],
        prompt: str,
        follow_up: str,
        session: str | None,
        *,
        waivable: bool,
        subject: object = "",
        on_event: Callable[[Event], None] | None = None,
    ) -> Response[T] | str:
        if role.writes:
            self._become_writer()
        surroundings = (self.launch, self.journal, self.tracker, self.progress, self.env, on_event)
        job = AgentStep(role, prompt, follow_up, session, waivable, *surroundings)
        return self.awaited(role.name, job, response_type(role) | str, subject)

    def _become_writer(self) -> None:
        for name, writers in self._branches:
            if (first := writers.setdefault(self.workspace.root, name)) != name:
                raise TopropeError(
                    f"The parallel branches `{first}` and `{name}` both write to {self.workspace.root}.",
                    "Run them one after the other, or give each a workspace of its own with `in_sandbox`.",
                )
        if self.claims_on_write and not self.launch.writes and str(self.workspace.root) == self.run.checkout:
            self.step("claim", self.claim_checkout, None)

    def _key(self, name: str) -> str:
        self.raise_if_suspended()
        self._occurrences[name] += 1
        count = self._occurrences[name]
        return f"{self._scope}{name}" if count == 1 else f"{self._scope}{name}#{count}"

    def _suspend(self, step: Step, gate: Gate, *, takes_answer: bool = True) -> Suspended:
        self.journal.record(step, "waiting")
        sections = [section for section in gate.sections if section.lines]
        gate = replace(gate, sections=sections, id=digest(self.run.id, step.key, step.subject, gate.kind)[:8])
        self._suspensions.append(Suspended(step.key if takes_answer else None, gate))
        return self._suspensions[-1]


def _block_on(error: TopropeError) -> Gate:
    title, *rest = str(error).splitlines()
    return Gate("error", title, {"resume": "try again"}, blocked=True, sections=[Section("", rest)])
