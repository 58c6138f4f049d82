"""One trial, from an empty folder to a graded result. It needs nothing but its order, so it can run anywhere."""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from toprope.base.errors import TopropeError
from toprope.base.text import clip
from toprope.evals import changes
from toprope.evals.bundle import unpack
from toprope.evals.cell import Cell, new_cell
from toprope.evals.checks import CHECK_SECONDS, deterministic_checks, prepare_workspace
from toprope.evals.judge import Evidence, judge
from toprope.evals.login import head_start
from toprope.evals.records import DEFAULT_SKILL_DIR, CheckResult, Order, Spending, Trial
from toprope.evals.transcript import Transcript
from toprope.evals.triggers import TRIGGER, grade_trigger
from toprope.harness.events import Event, Said, Spent, ToolCall
from toprope.harness.job import JobFailedError, Role
from toprope.harness.places import PLACES, SHARED_SKILLS

AGENT = Role("trial", str, writes=True)
_GIT_STATE = "git status --short --branch | head -40; git branch --list | head -20; git log -5 --stat --format='%h %B'"


class _SkillLoaded(Exception):
    """A trigger trial has its answer, so the agent need not go on."""


def run_trial(order: Order) -> Trial:
    trial = Trial("error", "", 0, [])
    with new_cell(order.rig) as cell:
        try:
            _Attempt(order, cell, trial).run()
        except JobFailedError as error:
            trial.failure, trial.error = error.kind, f"{error.kind}: {error}"
        except (TopropeError, OSError) as error:
            trial.error = str(error)
        if order.keep_workspace:
            trial.workspace = str(cell.workspace.rename(tempfile.mkdtemp(prefix="toprope-workspace-")))
    return trial


class _Attempt:
    def __init__(self, order: Order, cell: Cell, trial: Trial) -> None:
        self.order, self.case, self.cell, self.trial = order, order.case, cell, trial
        self.folder = _skill_folder(order, cell)
        place = os.path.relpath(self.folder, cell.workspace)
        self.place = "" if place.startswith("..") or place == "." else place
        self.transcript = Transcript(order.skill_name, self.place)
        self.criteria = [check.value for check in self.case.checks if check.kind == "judge"]
        self.is_trigger = self.case.checks[0].kind == TRIGGER

    def run(self) -> None:
        prepare_workspace(self.cell, self.case, self.order.fixture)
        self._install()
        files, git = self._files(), self._git_state()
        with head_start(self.order.rig.mark, self.cell.logins) as answered:
            answer = self._run_agent(answered)
        self.trial.diff = changes.diff(files, self._files())
        git = "".join(f"{when}:\n{state}\n" for when, state in (("Before", git), ("After", self._git_state())) if state)
        checks = self.trial.checks = deterministic_checks(self.cell, self.case)
        checks += [grade_trigger(self.case, self.transcript.loaded)] if self.is_trigger else []
        blinded = self.transcript.blinded.text(), self.transcript.blind(answer)
        self._judge(Evidence(self.case.prompt, *blinded, self.trial.diff, git))
        statuses = {check.status for check in checks}
        self.trial.status = "error" if "error" in statuses else "pass" if statuses == {"pass"} else "fail"

    def _install(self) -> None:
        """The baseline gets the folders around the skill too, so that a listing looks the same in both arms."""
        if not self.folder.resolve().is_relative_to(self.cell.top):
            raise TopropeError(f"The skill cannot be installed: {self.place} leads out of the workspace.")
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        if self.place:
            self.cell.hide_from_git(self.place)
        if self.order.skill:
            unpack(self.order.skill, self.folder)

    def _run_agent(self, answered: Callable[[], None]) -> str:
        def hear(event: Event) -> None:
            if isinstance(event, Said | ToolCall):
                answered()
            self._hear(event)

        started, agent = time.monotonic(), self.order.rig.agent
        try:
            with suppress(_SkillLoaded):
                return self.cell.run_agent(AGENT, self.case.prompt, self.case.timeout, hear).text
            return ""
        finally:
            self.trial.duration_ms = round(1000 * (time.monotonic() - started))
            self.trial.loaded = self.transcript.loaded if self.order.skill and agent and not agent.command else None
            self.trial.transcript = self.transcript.whole.text().rstrip() + self._stderr()

    def _hear(self, event: Event) -> None:
        self.transcript.add(event)
        if isinstance(event, Spent):
            self.trial.usage = Spending() + event.usage
        # An agent that is cut short may never report its cost, which a budget needs.
        if self.is_trigger and self.transcript.loaded and self.order.rig.max_usd is None:
            raise _SkillLoaded

    def _stderr(self) -> str:
        file = self.cell.records / "stderr.txt"
        text = file.read_text(encoding="utf-8").strip() if file.exists() else ""
        return text and f"\n--- stderr ---\n{clip(text, 20_000)}"

    def _files(self) -> changes.Snapshot:
        found = changes.snapshot(self.cell.workspace)
        return {name: text for name, text in found.items() if not name.startswith(f"{self.place}/")}

    def _git_state(self) -> str:
        wanted = self.criteria and (self.cell.workspace / ".git").exists()
        return self.cell.run(["sh", "-c", _GIT_STATE], CHECK_SECONDS).stdout if wanted else ""

    def _judge(self, evidence: Evidence) -> None:
        checks = self.trial.checks
        worth_it = all(check.status == "pass" for check in checks)
        for criterion in self.criteria:
            result = CheckResult("judge", criterion, "skipped")
            if worth_it:
                result, spent = judge(self.order.rig, criterion, evidence)
                self.trial.judge_usage += spent
                worth_it = result.status == "pass" or self.order.is_baseline
            checks.append(result)


def _skill_folder(order: Order, cell: Cell) -> Path:
    agent, given = order.rig.agent, order.rig.skill_dir
    if agent and not agent.command:
        # The shared folder is preferred: given one of its own, OpenCode installs packages into it.
        folders, shared = PLACES[agent.harness].skills(cell.workspace), cell.workspace / SHARED_SKILLS
        return (shared if shared in folders else folders[0]) / order.skill_name
    given = (given or DEFAULT_SKILL_DIR).replace("{workspace}", str(cell.workspace))
    return cell.home / given[2:] if given.startswith("~/") else cell.workspace / given
