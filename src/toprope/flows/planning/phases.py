"""The one loop over a plan's phases, which `work`, `implement` and `lfg` each run in their own way."""

import dataclasses
import shlex
from functools import partial
from os.path import relpath
from pathlib import Path

from msgspec.structs import replace

from toprope.base.text import read_text, write_text
from toprope.engine.context import Context
from toprope.engine.gates import Gate, Outcome
from toprope.flows.changes.branching import BranchMode, begin_on_branch
from toprope.flows.changes.change import Change, Paperwork, Policy, Task
from toprope.flows.changes.code_gate import beside_checks
from toprope.flows.changes.committing import Record, approve_and_commit, committed_outcome, records_of_run
from toprope.flows.changes.cycle import cycle, settle
from toprope.flows.changes.flags import flags_for
from toprope.flows.changes.proof import HEADING as PROOF
from toprope.flows.changes.proof import Prover
from toprope.flows.planning.aside import Built, bring_in, build_aside, can_build_aside
from toprope.flows.planning.diagnosis import as_history, plan_to_fix
from toprope.flows.planning.documents import keep
from toprope.flows.planning.plan_file import PlanFile, parsed
from toprope.flows.roles import Finding
from toprope.flows.trust import require_trust
from toprope.harness.prompts import paragraphs
from toprope.project.config import Check
from toprope.project.plans.model import Phase, Plan
from toprope.sandboxes.sandbox import FOLDER_VARIABLE


def next_phase(
    context: Context, brief: str, text: str, path: str | None, branch: BranchMode, policy: Policy
) -> Outcome:
    plan = open_plan(context, brief, text, path, branch)
    return PhaseLoop(context, plan if path else as_one_phase(plan), path, policy).run(limit=1)


def open_plan(context: Context, brief: str, text: str, path: str | None, branch: BranchMode) -> Plan:
    """Asks for trust, picks the branch, and fixes the plan for the whole run. Text with no phases is one phase."""
    plan = context.step("plan-read", lambda: _plan_in(brief, text, path), Plan)
    require_trust(context, list(dict.fromkeys([*context.launch.project.commands, *trust_lines(plan)])))
    if any(plan.statuses.get(phase.id) != "Done" for phase in plan.phases):
        begin_on_branch(context, plan.title or brief or context.run.title, branch)
    if path:
        # The branch may hold a later state of the file than the one that the command was given.
        plan = context.step("plan-read", lambda: _plan_in(brief, _file_here(context, path, text), path), Plan)
        require_trust(context, trust_lines(plan))
    if text:
        keep(context, text, path)
    for warning in plan.warnings:
        context.say(warning)
    return plan


def trust_lines(plan: Plan) -> list[str]:
    return [f"check: {command}" for command in plan.commands]


def as_one_phase(plan: Plan) -> Plan:
    """Without a file nothing tracks phases or QA rows, so the rows become criteria like the rest."""
    criteria = [criterion for phase in plan.phases for criterion in (*phase.criteria, *phase.qa.values())]
    whole = Phase("", "", paragraphs(*(phase.text for phase in plan.phases)), criteria, plan.commands)
    return replace(plan, phases=[whole], statuses={})


@dataclasses.dataclass
class PhaseLoop:
    context: Context
    plan: Plan
    path: str | None
    policy: Policy
    jobs: int = 1
    _built_aside: dict[str, Built] = dataclasses.field(default_factory=dict)

    def run(self, limit: int | None = None) -> Outcome:
        """Each phase is a step, so that resuming passes over a finished one in a single read."""
        context, reports = self.context, []
        for phase in self._remaining()[:limit]:
            if self._has(phase, "Blocked"):
                context.gate(Gate("phase", f"{phase} is marked Blocked.", {"approve": "build it anyway"}), phase.id)
            self._build_ahead(phase)
            scope = context.child(phase.id or "task")
            reports.append(scope.step("phase", partial(self._finish, scope, phase), str))
            self.plan.statuses[phase.id] = "Built" if self.policy.unattended and phase.qa else "Done"
        records = context.step("commits", lambda: records_of_run(context.run.id), list[Record])
        if self.plan.test_files is not None:
            keep(context, as_history(paragraphs(self.plan.phases[0].text, self.plan.background)))
        following = next((phase.id for phase in self.plan.phases if not self._has(phase, "Done")), None)
        if len(records) > 1 and (gone := context.step("rewritten", partial(_rewritten, context, records), list[str])):
            reports.append(f"Amended, rebased or reset since, and no longer on the branch: {', '.join(gone)}")
        result = {"commits": [record for record in records if not record.private], "next_phase": following}
        return Outcome(paragraphs("\n".join(reports), self._onward()), result | {"plan": self.path})

    def _has(self, phase: Phase, *statuses: str) -> bool:
        return self.plan.statuses.get(phase.id) in statuses

    def _unbuilt(self) -> list[Phase]:
        return [phase for phase in self.plan.phases if not self._has(phase, "Done", "Built")]

    def _remaining(self) -> list[Phase]:
        undone = [phase for phase in self.plan.phases if not self._has(phase, "Done")]
        return self._unbuilt() if self.policy.unattended else undone

    def _build_ahead(self, phase: Phase) -> None:
        """Builds this phase beside later ones that need nothing which is still to come."""
        if self.jobs == 1 or phase.id in self._built_aside or self._has(phase, "Built"):
            return
        _, *later = unbuilt = self._unbuilt()
        missing = {other.id for other in unbuilt}
        free = [other for other in later if other.depends_on is not None and missing.isdisjoint(other.depends_on)]
        free = [other for other in free if not self._has(other, "Blocked")]
        batch = [other for other in (phase, *free) if other.id not in self._built_aside][: self.jobs]
        if len(batch) > 1 and can_build_aside(self.context):
            self._built_aside |= build_aside(self.context, {one.id: self._task(one) for one in batch}, self.policy)

    def _task(self, phase: Phase) -> Task:
        """What is already built must go on passing its acceptance commands."""
        due = [other for other in self.plan.phases if other is phase or self._has(other, "Done", "Built")]
        checks = [Check(run=command) for command in replace(self.plan, phases=due).commands]
        others = "; ".join([str(other) for other in self._unbuilt() if other is not phase][:8])
        background = paragraphs(self.plan.background, f"Left to other phases: {others}" if others else "")
        return Task(phase.text, phase.criteria, background, checks, str(phase), phase.qa)

    def _finish(self, context: Context, phase: Phase) -> str:
        if phase.id:
            context.say(f"{phase} ({self.plan.phases.index(phase) + 1} of {len(self.plan.phases)})")
        change = self._change(context, phase)
        if self.plan.test_files is not None:
            _prove(context, change, self.plan.test_files)
        remarks = self._remarks(context, change) if self.policy.unattended else []
        committed = committed_outcome(change, approve_and_commit(context, change)).text
        return "\n  ".join([f"{phase.id}: " * bool(phase.id) + (committed or "Approved."), *remarks])

    def _change(self, context: Context, phase: Phase) -> Change:
        task, built = self._task(phase), self._has(phase, "Built")
        status = self.plan.statuses.get(phase.id)
        paperwork = PlanFile(context.workspace.root, self.path, phase, status) if self.path else Paperwork()
        snapshots = paperwork.open(context)
        if not (built or phase.id in self._built_aside):
            return cycle(context, task, self.policy, paperwork)
        policy = dataclasses.replace(self.policy, may_be_empty=built)
        change = Change(task, policy, snapshots, paperwork=paperwork)
        if built:
            change.message, change.summary = f"Finish {phase}", "Its code is committed. Only your QA is left."
            change.reviewed = snapshots.candidate
        else:
            bring_in(context, change, phase.id, self._built_aside[phase.id])
        settle(context, change)
        return change

    def _remarks(self, context: Context, change: Change) -> list[str]:
        """What a gate would have shown."""
        flags = context.step("flags", lambda: flags_for(context.workspace, change.snapshots), list[str])
        return [
            *(f"Look twice: {flag}" for flag in flags),
            *(f"For you to verify: {check}" for check in change.manual_checks),
            *filter(None, [context.step("beside", lambda: beside_checks(context, change, change.snapshots), str)]),
            *change.evidence.get(PROOF, []),
            *map(str, change.suggestions),
            *change.snapshots.notes,
            *change.notes,
        ]

    def _onward(self) -> str:
        if not self.path:
            return ""
        file = self.context.workspace.root / self.path
        command = f"toprope work {shlex.quote(relpath(file, self.context.launch.directory))}"
        if FOLDER_VARIABLE in self.context.env:  # The user may stand in their own checkout, which has none of the work.
            command = f"cd {shlex.quote(self.context.launch.directory)} && {command}"
        if remaining := self._remaining():
            return f"Next is {remaining[0]}: {command}"
        if awaiting := [phase.id for phase in self.plan.phases if self._has(phase, "Built")]:
            return f"Your QA is left for {', '.join(awaiting)}: {command}"
        if added := self.context.step("plan-added", partial(self._added, file), list[str]):
            return f"The plan has gained {', '.join(added)} meanwhile: {command}"
        return f"Every phase of {self.path} is Done."

    def _added(self, file: Path) -> list[str]:
        now = parsed(read_text(file, exact=True), str(file)).plan
        return [p.id for p in now.phases if p.id not in self.plan.statuses and now.statuses[p.id] != "Done"]


def _rewritten(context: Context, records: list[Record]) -> list[str]:
    apart: set[str] = set()
    for at, repository in context.workspace.versioned.items():
        made = (record.commit for record in records if record.repository == at)
        apart.update((repository.git.maybe("rev-list", *made, "--not", "HEAD", "--") or "").split())
    return [record.commit[:10] for record in records if record.commit in apart]


def _prove(context: Context, change: Change, test_files: list[str]) -> None:
    """A test that passes without the fix goes back to the builder once. Each later gate proves the change anew."""
    prover = Prover(context, change, change.task.checks or context.launch.project.checks, test_files)
    if (proof := prover.proof()).toothless:
        wanted = "Add a test, apart from the fix, that fails on the bug itself and that this command runs."
        change.raise_finding("proof", Finding("warning", "No test fails without the fix", f"{proof.verdict} {wanted}"))
        settle(context, change)
        prover.proof()
    change.before_gate = lambda: prover.proof().sections()


def _plan_in(brief: str, text: str, path: str | None) -> Plan:
    plan = parsed(text, path or "the plan").plan
    added = f"The user adds: {brief}" if brief else ""
    if not plan.phases:
        alone = Plan("" if brief else plan.title, text if brief else "", [Phase("", "", brief or text)])
        return plan_to_fix(text, added) or alone
    return replace(plan, phases=[replace(phase, text=paragraphs(phase.text, added)) for phase in plan.phases])


def _file_here(context: Context, path: str, text: str) -> str:
    if not (file := context.workspace.root / path).exists():
        write_text(file, text)
    return read_text(file, exact=True)
