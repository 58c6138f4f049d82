"""Runs a skill's cases, in rounds, reusing the trials that still hold."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from toprope.base.errors import UsageError
from toprope.base.text import digest
from toprope.evals import results, resume, store
from toprope.evals.bundle import Bundle, fingerprint
from toprope.evals.judge import JUDGE
from toprope.evals.materials import GENERATOR, folder_name, pack_earlier_skill, pack_fixture, pack_skill
from toprope.evals.pools import Pool, open_pool
from toprope.evals.probe import identify_agent
from toprope.evals.records import Order, Rig, Trial, new_id
from toprope.evals.results import CaseResult, Results
from toprope.evals.scheduler import Queue, Series, run_all
from toprope.evals.statistics import rounds
from toprope.skills.cases import Case
from toprope.skills.validation import Skill

DEFAULT_CAP = 10
RULES_VERSION = 1
"""Raise it when a change to how trials are run or graded makes saved ones incomparable."""


@dataclass(frozen=True)
class Options:
    trials: int | None = None
    """For each case and arm, in place of the case's own number. With `until_decided`, the cap."""
    baseline: bool = False
    against: str | None = None
    """A git revision or a folder: the version of the skill that the baseline gets."""
    until_decided: bool = False
    min_lift: float | None = None
    max_usd: float | None = None
    concurrency: int | None = None
    cluster: str | None = None
    fresh: bool = False
    keep_workspaces: bool = False
    out: Path | None = None
    repository: Path | None = None
    """Where a case's `commit` is found, if not around the skill."""

    @property
    def compares(self) -> bool:
        return self.baseline or self.until_decided or self.against is not None or self.min_lift is not None


Progress = Callable[[Series | None, int, int], None]
"""Given the series that just gained a trial, if one did, and how many trials are done and planned."""


def select_cases(cases: list[Case], case: str | None = None, behavior: str | None = None) -> list[Case]:
    if not cases:
        raise UsageError("This skill has no eval cases.", "`toprope skill instructions evals` says how to write one.")
    if chosen := [each for each in cases if case in (None, each.id) and behavior in (None, each.behavior)]:
        return chosen
    listed = ", ".join(f"{each.id} ({each.behavior})" for each in cases[:30])
    given = " ".join(f"--{flag} {id}" for flag, id in (("case", case), ("behavior", behavior)) if id is not None)
    raise UsageError(f"No eval case matches {given}.", f"The cases, with their behaviors: {listed}.")


class Evaluation:
    def __init__(self, skill: Skill, rig: Rig, cases: list[Case], options: Options) -> None:
        self.skill, self.cases, self.options = skill, cases, options
        hidden = (str(path) for path in (options.out, options.against, options.repository) if path)
        rig = replace(rig, hidden=(*rig.hidden, *map(os.path.abspath, hidden)))
        self.rig = replace(rig, max_usd=options.max_usd, mark=new_id())
        self.targets = rounds(options.trials or DEFAULT_CAP, len(cases)) if options.until_decided else [options.trials]
        self.arms: dict[str, list[Series]] = {}
        self.stopped: str | None = None
        self.interrupted = False
        self.spent_usd = 0.0
        self.unpriced = False
        """Whether the harness has left a valid trial's cost unsaid."""
        self.target: int | None = None
        """The trials that each case and arm should have after this round. None leaves it to the case."""
        self.done = self.planned = 0

    def run(self, progress: Progress = lambda *_: None) -> None:
        """After Ctrl-C, `results` has the trials that finished, and the same evaluation goes on from them."""
        self.progress = progress
        subjects = {case.id: digest(self.skill.name, case.id, case.prompt) for case in self.cases}
        seconds = {case: known for case, subject in subjects.items() if (known := store.known_seconds(subject))}
        try:
            with open_pool(self.rig, self.options.concurrency, self.options.cluster) as pool:
                self._plan(pool)
                for target in self.targets:
                    self.target = target
                    self._run_round(pool, seconds)
                    if self.stopped or self._is_decided():
                        break
        except KeyboardInterrupt:
            self.interrupted = True
            self.stopped = "Interrupted. The same command goes on from the trials that finished."
            raise
        finally:
            store.save_seconds({subjects[case]: taken for case, taken in seconds.items()})
            for arms in self.arms.values() if self.options.out else ():
                self._write_out(arms)
        if not self.stopped:
            self._conclude()

    def results(self) -> Results:
        cases, looks, agent = self._case_results(), len(self.targets), self.rig.agent
        overall, behaviors = results.compare(None, cases, looks), results.by_behavior(cases, looks)
        problems = [self.stopped] if self.stopped else results.problems(overall, behaviors, self.options.min_lift)
        arms = zip(("skill", "baseline"), zip(*self.arms.values(), strict=True), strict=False)
        return Results(
            generator=GENERATOR,
            ok=not problems,
            skill=self.skill.name,
            summary=results.summarize(":".join(filter(None, (agent.harness, agent.model))) if agent else "", overall),
            overall=overall,
            behaviors=behaviors,
            arms={name: results.total([trial for series in arm for trial in series.trials]) for name, arm in arms},
            against=self.options.against,
            problems=problems,
            cases=cases,
        )

    def _plan(self, pool: Pool) -> None:
        options, skill = self.options, self.skill
        versions = [pack_skill(skill.root, [options.out] if options.out else [])]
        if options.compares:
            versions.append(pack_earlier_skill(skill.root, options.against) if options.against else Bundle())
        agent = pool.executor.submit(identify_agent, self.rig).result()
        common = (
            RULES_VERSION,
            agent,
            replace(self.rig, hidden=(), max_usd=None, mark=""),
            JUDGE.instructions,
            skill.name,
        )
        stamps = [digest(common, fingerprint(version), bool(arm)) for arm, version in enumerate(versions)]
        store.expire()
        planned: dict[str, list[Series]] = {}
        for case, fixture, fixture_stamp in self._with_fixtures():
            planned[case.id] = []
            for arm, version in enumerate(versions):
                order = Order(self.rig, case, fixture, folder_name(skill), version, bool(arm), options.keep_workspaces)
                key = digest(stamps[arm], fixture_stamp, case._replace(trials=0, behavior=""))
                planned[case.id].append(self._recall(Series(order, key)))
        self.arms = planned

    def _with_fixtures(self) -> Iterator[tuple[Case, Bundle, str]]:
        packed: dict[object, tuple[Bundle, str]] = {}
        for case in self.cases:
            if (source := (case.fixture, case.commit)) not in packed:
                fixture = pack_fixture(self.skill, case, self.options.repository)
                packed[source] = fixture, fingerprint(fixture)
            yield case, *packed[source]

    def _recall(self, series: Series) -> Series:
        if self.options.fresh:
            store.forget([series.key])
            return series
        found = resume.read_trials(self.options.out, series) if self.options.out else []
        found += store.saved_trials(series.key)
        valid = {trial.id: replace(trial, reused=True, workspace=None) for trial in found if trial.status != "error"}
        series.saved = deque(valid.values())
        return series

    def _run_round(self, pool: Pool, seconds: dict[str, float]) -> None:
        wanted = []
        for number, arms in enumerate(self.arms.values()):
            for series in arms:
                while series.saved and self._missing(series):
                    series.trials.append(series.saved.popleft())
            # Arms take turns, and turns at going first, so that a bad minute at the API falls on both.
            for turn in range(max(map(self._missing, arms))):
                wanted += [series for series in arms[:: -1 if number % 2 else 1] if turn < self._missing(series)]
        self.planned += len(wanted)
        self.progress(None, self.done, self.planned)
        # A budget may end the round early, and should then have been spread over all the cases.
        run_all(pool, Queue(wanted, seconds, evenly=self.options.max_usd is not None), self._record, self._may_spend)

    def _missing(self, series: Series) -> int:
        return (self.target or series.order.case.trials) - len(series.trials)

    def _record(self, series: Series, trial: Trial) -> None:
        series.trials.append(trial)
        self.done, self.spent_usd = self.done + 1, self.spent_usd + trial.usd
        if trial.status != "error":
            store.save_trial(series.key, trial)
            self.unpriced |= trial.usage.usd is None
        if not any(map(self._missing, arms := self.arms[series.order.case.id])):
            self._write_out(arms)
        self.progress(series, self.done, self.planned)

    def _may_spend(self) -> bool:
        """Asked only when there is a trial to start."""
        if (limit := self.options.max_usd) is not None and self.unpriced:
            self.stopped = "Stopped: this harness reports no cost, so --max-usd cannot be kept. Leave it out."
        elif limit is not None and self.spent_usd >= limit:
            self.stopped = f"Stopped at --max-usd {limit:g}. The same command goes on from the trials that finished."
        return not self.stopped

    def _is_decided(self) -> bool:
        """A round without one valid pair would only be followed by more of the same errors."""
        return results.compare(None, self._case_results(), len(self.targets)).verdict != "inconclusive"

    def _write_out(self, arms: list[Series]) -> None:
        if self.options.out:
            resume.write_case(self.options.out, arms)

    def _conclude(self) -> None:
        """Trials with the skill were saved only in case of an interruption: whoever asks again wants new ones."""
        store.forget(arms[0].key for arms in self.arms.values())
        overall = results.compare(None, self._case_results(), len(self.targets)).estimate
        if overall and self.cases == self.skill.cases and not self.options.against:
            store.save_verdict(self.skill.root, overall)

    def _case_results(self) -> list[CaseResult]:
        return [
            CaseResult(
                id=case,
                behavior=arms[0].order.case.behavior,
                trials=arms[0].trials,
                baseline_trials=arms[1].trials if arms[1:] else None,
            )
            for case, arms in self.arms.items()
        ]
