"""Starts, answers, drives and cancels runs. One process at a time drives a run: the one that holds its lock."""

import os
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.json import encode
from msgspec.structs import replace

from toprope.base import process, storage
from toprope.base.chat import in_chats_sandbox
from toprope.base.database import database
from toprope.base.errors import TopropeError, UsageError
from toprope.base.locks import Lock
from toprope.base.text import one_line
from toprope.engine.context import Context
from toprope.engine.gates import Answer, Gate, Outcome, Refused, Suspended
from toprope.engine.journal import Journal
from toprope.engine.launch import Launch, Overrides
from toprope.engine.progress import Progress
from toprope.engine.pruning import KEPT_DAYS, is_pruned, prune
from toprope.engine.relay import confirm_held, hold_arguments, hold_overrides, require_room_for
from toprope.engine.runs import Run, Summary, get_run, insert_run, new_run
from toprope.harness.registry import parse_agent, require_installed
from toprope.project.loading import load_project
from toprope.project.topology import workspace_at
from toprope.vcs.workspace import Workspace

Workflow = Callable[..., Outcome | None]

RUN_VARIABLE = "TOPROPE_RUN"
"""Inherited by all that a run starts, which is how its children are found again after a crash."""


class Request(NamedTuple):
    workflow: str
    title: str
    arguments: dict[str, Any]
    """Passed to the workflow by name, and stored as JSON."""
    writes: bool
    """A writing run claims its checkout until it ends."""
    roles: tuple[str, ...] = ()
    """Those whose agent CLI must be installed for the run to start."""
    anywhere: bool = False
    """It may start in a folder that has neither git nor config."""
    needs: tuple[Path, ...] = ()
    """Files that may be uncommitted, such as a plan. A run in a sandbox gets a copy of them."""


class Driver:
    """Holds a run's lock, from `create` or `take` until `release`."""

    def __init__(self, run: Run, lock: Lock, launch: Launch, workspace: Workspace | None = None) -> None:
        self.run = run
        self.lock = lock
        self.launch = launch
        self._workspace = workspace

    @classmethod
    def create(cls, request: Request, directory: Path, overrides: Overrides) -> "Driver":
        """What is wrong from the outset is refused here, and leaves no run behind."""
        workspace = workspace_at(directory, anywhere=request.anywhere)
        launch = launch_for(request, directory, workspace, overrides)
        if request.writes:
            for repository in workspace.repositories.values():
                repository.require_no_operation()
        prune()
        run = new_run(request.workflow, one_line(request.title), workspace.root)
        driver = cls(run, run.lock, launch, workspace)
        driver.lock.acquire()
        insert_run(run, encode(launch), writes=request.writes)
        return driver

    @classmethod
    def take(cls, run: Run, *, stop_other: bool = False) -> "Driver":
        """Also ends whatever a dead driver left running."""
        refuse_agents(run)
        lock = run.lock
        if stop_other and (holder := lock.holder()):
            with suppress(ProcessLookupError):
                os.kill(holder, signal.SIGTERM)
        if not lock.acquire(patience=3 * process.GRACE_SECONDS if stop_other else 0.3):
            raise TopropeError(
                f"Run {run.id} is being driven by another command (process {lock.holder()}).",
                f"Follow it with `toprope wait {run.id}`, or stop it with `toprope cancel {run.id}`.",
            )
        run = get_run(run.id)
        if run.state == "running":
            process.end_marked({RUN_VARIABLE: run.id})
        return cls(run, lock, Launch.of(run.id))

    def release(self) -> None:
        self.lock.release()

    @property
    def workspace(self) -> Workspace:
        self._workspace = self._workspace or workspace_at(Path(self.run.checkout), anywhere=True)
        return self._workspace

    def proceed(self, answer: Answer, overrides: Overrides, gate_id: str | None = None) -> None:
        """Records the user's word, after which the run is ready to be driven."""
        run, gate = self.run, self.run.summary.gate
        if run.state in ("done", "cancelled") or (answer.action != "resume" and not gate):
            hint = f"Go on with `toprope resume {run.id}`." if run.state not in ("done", "cancelled") else ""
            raise UsageError(f"Run {run.id} is {run.state}, and awaits no answer.", hint)
        if is_pruned(run):
            raise UsageError(f"Run {run.id} failed over {KEPT_DAYS} days ago, and its steps are gone.", "Start anew.")
        if not os.path.isdir(run.checkout):
            hint = f"Bring it back, or end the run with `toprope cancel {run.id}`."
            raise TopropeError(f"Run {run.id} works in {run.checkout}, which is gone.", hint)
        if gate:
            _require_fit(run, gate, answer, gate_id)
        if overrides.harness:
            parse_agent(overrides.harness)
        if in_chats_sandbox():
            require_room_for(replace(self.launch, overrides=self.launch.overrides.updated(overrides)), self.workspace)
        if answer.action in ("resume", "revise"):  # A chat has the user confirm every other answer, flags and all.
            overrides = hold_overrides(self.launch, overrides)
        with database().transaction():
            if self.launch.writes:
                run.claim_checkout()
            if gate and run.summary.step and answer.action in gate.choices:
                Journal(run.id).answer(run.summary.step, answer)
            self.launch.overrides = self.launch.overrides.updated(overrides)
            self.launch.save(run.id)
            run.save("running", Summary(run.summary.branch))

    def drive(self, workflow: Workflow, progress: Progress) -> None:
        """Calls the workflow from its top, until it ends or suspends."""
        run = self.run
        try:
            with _marking_children(run):
                context = Context(run, self.launch, self.workspace, progress)
                confirm_held(context)
                outcome = workflow(context, **self.launch.arguments)
                context.raise_if_suspended()
        except Suspended as suspended:
            gate = suspended.gate
            summary = Summary(run.summary.branch, gate.title, gate, suspended.step)
            run.save("blocked" if gate.blocked else "waiting", summary)
        except Refused as refused:
            self.cancel(str(refused.error))
            raise refused.error from None
        except KeyboardInterrupt:
            process.end_marked({RUN_VARIABLE: run.id})
            run.save("blocked", Summary(run.summary.branch, "The run was interrupted."))
            raise
        except TopropeError as error:
            run.save("failed", Summary(run.summary.branch, str(error)))
        except storage.FAILURES as error:
            run.save("blocked", Summary(run.summary.branch, str(storage.explained(error))))
        except Exception as error:
            log = run.folder / "error.log"
            log.write_text(traceback.format_exc(), encoding="utf-8")
            run.save(
                "failed", Summary(run.summary.branch, f"{type(error).__name__}: {error}\nThe traceback is in {log}.")
            )
        else:
            run.save("done", Summary(run.summary.branch, outcome=outcome))

    def cancel(self, note: str) -> None:
        self.run.save("cancelled", Summary(self.run.summary.branch, note))


def launch_for(request: Request, directory: Path, workspace: Workspace, overrides: Overrides) -> Launch:
    refuse_agents()
    launch = Launch(request.arguments, str(directory), load_project(directory, workspace.root), request.writes)
    launch.stores = [store.objects.name for store in workspace.stores.values()]
    hold_arguments(launch)
    launch.overrides = hold_overrides(launch, overrides)
    require_room_for(launch, workspace)
    for role in request.roles:
        require_installed(launch.agent_for(role))
    return launch


def refuse_agents(run: Run | None = None) -> None:
    """No job may use Toprope, and nothing else that a run started may answer for it."""
    if "TOPROPE_ROLE" in os.environ or (run and os.environ.get(RUN_VARIABLE) == run.id):
        raise TopropeError("This was called from inside a Toprope run. Only the user may start runs and answer them.")


def _require_fit(run: Run, gate: Gate, answer: Answer, gate_id: str | None) -> None:
    see = f"See what it asks with `toprope status {run.id}`."
    if gate_id and gate_id != gate.id:
        raise UsageError(f"Run {run.id} is at gate {gate.id}, not {gate_id}.", see)
    if answer.action not in (*gate.choices, "resume"):
        raise UsageError(
            f"Run {run.id} cannot take `{answer.action}` now. It takes: {', '.join(gate.choices)}, cancel.", see
        )
    offers = ((answer.picks, gate.suggestions), (answer.include, gate.includable), (answer.failed, list(gate.qa)))
    for given, offered in offers:
        if unknown := [item for item in given if item not in offered]:
            raise UsageError(f"`{unknown[0]}` is not on offer here. On offer: {', '.join(offered) or 'nothing'}.", see)
    if answer.action == "answer" and gate.options:
        if not (option := gate.option_named(answer.text)):
            raise UsageError(f"Answer with one of: {', '.join(gate.options)}, or its number.", see)
        answer.text = option


@contextmanager
def _marking_children(run: Run) -> Iterator[None]:
    """No agent outlives the drive, so none is alive while a gate is open."""
    os.environ[RUN_VARIABLE] = run.id
    try:
        yield
    finally:
        del os.environ[RUN_VARIABLE]
        process.end_marked({RUN_VARIABLE: run.id, "TOPROPE_ROLE": None})
