"""The plan's file during one phase. It is part of the change, and only Toprope sets its statuses."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from toprope.base.errors import UsageError
from toprope.base.text import digest, read_text, write_text
from toprope.engine.context import Context
from toprope.flows.changes.change import Change, Paperwork
from toprope.project.plans.marks import MarkedText
from toprope.project.plans.model import Phase, Status, Statuses
from toprope.project.plans.reading import PlanText
from toprope.vcs.workspace import Snapshots

parsed = lru_cache(maxsize=4)(PlanText)
_last_written: dict[Path, MarkedText] = {}


class PlanFile(Paperwork):
    def __init__(self, root: Path, path: str, phase: Phase, status: Status | None) -> None:
        self.file, self.path, self.phase = root / path, path, phase
        self.paths = () if Path(path).is_absolute() else (path,)
        self.under_way: Statuses = dict.fromkeys(phase.qa, "Pending")
        self.under_way[phase.id] = "Built" if status == "Built" else "In progress"
        self._was_begun = status == "In progress"
        self._signed = ""

    def open(self, context: Context) -> Snapshots:
        def begin() -> Snapshots:
            left = context.tracker.left_by_cancelled_run(self.path) if self._was_begun else []
            if left:
                context.progress.say(f"Going on from a cancelled run's work on {self.phase.id}: {', '.join(left)}")
            context.tracker.include([*self.paths, *left])
            self._mark({self.phase.id: self.under_way[self.phase.id]})
            return context.tracker.look(by_tool=True)

        return context.step("plan-open", begin, Snapshots)

    def after_edit(self, context: Context, snapshots: Snapshots) -> Snapshots:
        def look() -> Snapshots:
            self._read()
            return context.tracker.look()

        return context.step("plan-edited", look, Snapshots, snapshots.candidate)

    def lacks_work(self, context: Context, snapshots: Snapshots) -> bool:
        def only_the_plan() -> bool:
            return set(context.workspace.paths(snapshots.base, snapshots.candidate)) <= set(self.paths)

        return context.step("plan-alone", only_the_plan, bool, snapshots.candidate)

    @contextmanager
    def guarded(self, context: Context, change: Change) -> Iterator[None]:
        before = context.step("plan-before", lambda: self._read().text, str)
        yield
        if note := context.step("plan-after", lambda: self._put_right(context, before), str):
            change.note(note)

    def sign_off(self, context: Context, change: Change, *, approved: bool) -> Snapshots:
        """The checks, the review and the approval were of the change before this edit, and the record says so."""
        phase, shown = self.phase, change.snapshots
        statuses: Statuses = dict.fromkeys([phase.id, *phase.qa], "Done")
        if phase.qa and not approved:
            statuses = {phase.id: "Built"}

        def sign() -> tuple[str, Snapshots]:
            written, now, trees = self._mark(statuses), context.tracker.look(by_tool=True), dict(shown.trees)
            for prefix, path in map(context.workspace.split, self.paths):
                final = context.workspace.stores[prefix].overlay(shown.candidate[prefix], now.candidate[prefix], [path])
                trees[prefix] = replace(trees[prefix], candidate=final, current=now.current[prefix])
            return digest(written), replace(shown, trees=trees)

        self._signed, snapshots = context.step("plan-sign", sign, tuple[str, Snapshots], shown.candidate)
        change.evidence["Plan"] = [f"{self.path}: {phase.id} was marked {statuses[phase.id]} after the checks ran."]
        return snapshots

    def withdraw(self, context: Context) -> None:
        """A hook that reformats the file would do so after every status edit, so what it has touched stays."""

        def unmark() -> None:
            if digest(self._read().text) == self._signed:
                self._mark(self.under_way)

        context.step("plan-withdraw", unmark, None)

    def _read(self) -> MarkedText:
        if not self.file.exists():
            hint = "Put it back there and resume. Or cancel, and start again from where it is now."
            raise UsageError(f"The plan {self.path} is gone, and this run marks its phases in it.", hint)
        text, last = read_text(self.file, exact=True), _last_written.get(self.file)
        return last if last and last.text == text else parsed(text, self.path).marked

    def _mark(self, statuses: Statuses) -> str:
        before = self._read()
        after = _last_written[self.file] = before.with_statuses(statuses)
        if after.text != before.text:
            write_text(self.file, after.text)
        return after.text

    def _put_right(self, context: Context, before: str) -> str:
        """Says what, if anything, was done to the file while the builder ran."""
        try:
            if self._read().text == before:
                return ""
            note = f"{self.path} was edited while the builder ran. Its statuses are as they were"
            if self._mark(parsed(before, self.path).plan.statuses) != before:
                note += "; its other edits stay, and count from the next run on"
        except UsageError:
            saved = context.run.folder / f"plan-{digest(self.phase.id, before)}.md"
            saved.write_bytes(self.file.read_bytes() if self.file.is_file() else b"")
            write_text(self.file, before)
            note = f"{self.path} was no plan after the builder ran, and is put back. What it held is in {saved}"
        context.tracker.look(by_tool=True)
        return f"{note}."
