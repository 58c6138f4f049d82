"""An evaluation's results, in the shape of Skillet's JSON and with more keys."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from toprope.evals.records import Spending, Trial
from toprope.evals.statistics import Count, Estimate, Verdict, estimate


class Record(Struct, rename="camel", omit_defaults=True):
    pass


class CaseResult(Record):
    id: str
    behavior: str
    trials: list[Trial]
    baseline_trials: list[Trial] | None = None


class Comparison(Record, kw_only=True):
    """`trials` counts errors too. Rates do not, and are None without a valid trial."""

    behavior: str | None = None
    """None for the overall one."""
    cases: int
    trials: int
    passed: int
    errored: int
    pass_rate: float | None
    baseline_trials: int | None = None
    baseline_passed: int | None = None
    baseline_errored: int | None = None
    baseline_pass_rate: float | None = None
    lift: float | None = None
    interval: tuple[float, float] | None = None
    verdict: Verdict | None = None

    @property
    def estimate(self) -> Estimate | None:
        if self.lift is None or not self.interval or not self.verdict:
            return None
        return Estimate(self.lift, self.interval, self.verdict)


class Summary(Record):
    harness: str
    cases: int
    trials: int
    passed: int
    failed: int
    errored: int


class Arm(Record):
    """Totals, reused trials included."""

    trials: int
    reused: int
    unpriced: int
    """Trials whose cost the harness did not report."""
    duration_ms: int
    usage: Spending
    judge_usage: Spending


class Results(Record, kw_only=True):
    generator: str
    ok: bool
    skill: str
    summary: Summary
    overall: Comparison
    behaviors: list[Comparison]
    arms: dict[str, Arm]
    """`skill`, and `baseline` if there was one."""
    against: str | None = None
    problems: list[str]
    """Why `ok` is false."""
    cases: list[CaseResult]


def count(trials: Iterable[Trial]) -> Count:
    statuses = Counter(trial.status for trial in trials)
    return Count(statuses["pass"], statuses["pass"] + statuses["fail"])


def compare(behavior: str | None, cases: list[CaseResult], looks: int) -> Comparison:
    trials = [trial for case in cases for trial in case.trials]
    passed, valid = count(trials)
    row = Comparison(
        behavior=behavior,
        cases=len(cases),
        trials=len(trials),
        passed=passed,
        errored=len(trials) - valid,
        pass_rate=passed / valid if valid else None,
    )
    if cases[0].baseline_trials is not None:
        trials = [trial for case in cases for trial in case.baseline_trials or ()]
        passed, valid = count(trials)
        row.baseline_trials, row.baseline_passed, row.baseline_errored = len(trials), passed, len(trials) - valid
        row.baseline_pass_rate = passed / valid if valid else None
    if found := estimate(((count(case.trials), count(case.baseline_trials or ())) for case in cases), looks):
        row.lift, row.interval, row.verdict = found.lift, found.interval, found.verdict
    return row


def by_behavior(cases: list[CaseResult], looks: int) -> list[Comparison]:
    groups: dict[str, list[CaseResult]] = {}
    for case in cases:
        groups.setdefault(case.behavior, []).append(case)
    return [compare(behavior, members, looks) for behavior, members in groups.items()]


def summarize(harness: str, overall: Comparison) -> Summary:
    failed = overall.trials - overall.passed - overall.errored
    counts = {name: getattr(overall, name) for name in ("cases", "trials", "passed", "errored")}
    return Summary(harness=harness, failed=failed, **counts)


def total(trials: list[Trial]) -> Arm:
    return Arm(
        trials=len(trials),
        reused=sum(trial.reused for trial in trials),
        unpriced=sum(trial.usage.usd is None for trial in trials),
        duration_ms=sum(trial.duration_ms for trial in trials),
        usage=sum((trial.usage for trial in trials), Spending()),
        judge_usage=sum((trial.judge_usage for trial in trials), Spending()),
    )


def problems(overall: Comparison, behaviors: list[Comparison], min_lift: float | None) -> list[str]:
    """With `min_lift`, the lift decides instead of whether every trial passed."""
    found = []
    for row in behaviors:
        if row.pass_rate is None:
            found.append(f"{row.behavior} has no valid trial with the skill.")
        elif row.baseline_trials is not None and row.lift is None:
            found.append(f"{row.behavior} has no valid baseline trial to compare with, so no lift.")
    if min_lift is None and overall.passed < overall.trials:
        found.append(f"{overall.trials - overall.passed} of {overall.trials} trials with the skill did not pass.")
    if min_lift is not None and overall.lift is not None and overall.lift < min_lift:
        found.append(f"The lift, {overall.lift:+.1%}, is below --min-lift {min_lift:+.1%}.")
    return found
