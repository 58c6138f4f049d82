"""Toprope's own proof of a regression test: it fails without the fix, and passes with it. Both runs are on copies."""

from collections.abc import Collection
from dataclasses import dataclass, field

from toprope.base.text import last_lines
from toprope.engine.context import Context
from toprope.engine.gates import Section
from toprope.flows.changes.change import Change, CheckResult
from toprope.flows.changes.checks import run_check_aside
from toprope.flows.changes.flags import is_test_file
from toprope.project.config import Check
from toprope.vcs.workspace import Snapshot, Snapshots, Workspace

HEADING = "Regression proof"
SHOWN_LINES = 15


@dataclass
class Proof:
    verdict: str
    runs: dict[str, CheckResult] = field(default_factory=dict)
    """By what was run: without the fix, and with it."""
    holds: bool = False
    toothless: bool = False
    """Nothing fails without the fix, which is the builder's to mend."""

    def sections(self) -> list[Section]:
        outputs = (
            Section(
                f"{when}: {run.status}, exit {run.exit_code}", last_lines(run.output, SHOWN_LINES) or ["(no output)"]
            )
            for when, run in self.runs.items()
        )
        return [Section(HEADING, [self.verdict], "good" if self.holds else "warning"), *outputs]


@dataclass
class Prover:
    context: Context
    change: Change
    checks: list[Check]
    """Tried in turn, until one gives a proof."""
    test_files: list[str]
    proofs: dict[str, Proof] = field(default_factory=dict)

    def proof(self) -> Proof:
        """For the change as it stands. It also goes into the commit's record."""
        if (state := str(self.change.snapshots)) not in self.proofs:
            self.proofs[state] = self._prove(self.context.child("proof"), self.change.snapshots)
        self.change.evidence[HEADING] = [self.proofs[state].verdict]
        return self.proofs[state]

    def _prove(self, context: Context, snapshots: Snapshots) -> Proof:
        named = [*self.test_files, *(word for check in self.checks for word in _paths_in(check.run))]
        unfixed = context.step("unfixed", lambda: _without_fix(context.workspace, snapshots, named), Snapshot)
        if unfixed == snapshots.current:
            return Proof("There is no proof: every changed file holds tests, so no fix can be taken out.")
        proof = Proof("There is no proof: the debugger named no test command, and the project has no checks.")
        for check in self.checks:
            attempt = _try(context, check, snapshots, unfixed)
            proof = attempt if attempt.holds or not proof.runs or proof.toothless else proof
            if proof.holds:
                break
        return proof


def _try(context: Context, check: Check, snapshots: Snapshots, unfixed: Snapshot) -> Proof:
    context.say("Proving the test on copies: first without the fix, where it should fail.")
    before = run_check_aside(context, check, snapshots, unfixed, "without the fix")
    runs, denial = {"Without the fix": before}, f"There is no proof: `{check.run}`"
    if before.status == "passed":
        return Proof(f"{denial} passes without the fix.", runs, toothless=True)
    if before.status in ("skipped", "missing"):
        return Proof(f"{denial} could not be run without the fix.", runs)
    after = runs["With the fix"] = run_check_aside(context, check, snapshots, snapshots.current, "with the fix")
    if after.status != "passed":
        return Proof(f"{denial} fails in a copy of the project with the fix too.", runs)
    return Proof(f"`{check.run}` fails without the fix, and passes with it.", runs, holds=True)


def _without_fix(workspace: Workspace, snapshots: Snapshots, named: Collection[str]) -> Snapshot:
    """Tests stay. So do new files, unless the fix is nothing else: a test must not fail for want of its own parts."""
    changed = workspace.files(snapshots.start, snapshots.current)
    fix = [file for file in changed if not (is_test_file(file.path) or _is_among(file.path, named))]
    places = [workspace.split(file.path) for file in [file for file in fix if file.status != "A"] or fix]
    return {
        at: workspace.stores[at].overlay(trees.current, trees.start, [path for where, path in places if where == at])
        for at, trees in snapshots.trees.items()
    }


def _paths_in(command: str) -> list[str]:
    return [word.strip("'\";").partition("::")[0] for word in command.split()]


def _is_among(path: str, named: Collection[str]) -> bool:
    return any(f"/{path}".endswith(f"/{name.removeprefix('./')}") for name in named)
