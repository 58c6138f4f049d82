"""How numbers are put into words, the same in the terminal and on the page."""

import math

from toprope.base.text import duration, plural
from toprope.evals.records import Spending
from toprope.evals.results import Arm, Comparison, Results
from toprope.evals.triggers import SHOULD, SHOULD_NOT

SCOPE = "The 95% interval speaks of these cases only, not of other tasks."


def percent(rate: float | None) -> str:
    return "n/a" if rate is None else f"{_points(rate)}%"


def signed(lift: float) -> str:
    return f"{_points(lift):+}%"


def _points(rate: float) -> int:
    """Halves round upward, as in Skillet."""
    return math.floor(round(rate * 100, 6) + 0.5)


def interval(row: Comparison) -> str:
    """A bound that just clears zero keeps a digit, or the verdict would seem to contradict it."""
    bounds = row.interval or ()
    return " to ".join(f"{100 * bound:+.1g}%" if bound and not _points(bound) else signed(bound) for bound in bounds)


def errors(row: Comparison) -> str:
    counts = (row.errored, "error"), (row.baseline_errored, "baseline error")
    return ", ".join(plural(count, noun) for count, noun in counts if count)


def spending(spent: Spending) -> str:
    tokens = f"{spent.tokens_in:,} tokens in, {spent.tokens_out:,} out" if spent.tokens_in else "tokens unknown"
    return f"{tokens}, {'cost unknown' if spent.usd is None else f'${spent.usd:.{2 if spent.usd >= 0.1 else 4}f}'}"


def arm(totals: Arm) -> str:
    reused = f" ({totals.reused:,} reused)" if totals.reused else ""
    judges = f"; judges: {spending(totals.judge_usage)}" if totals.judge_usage.tokens_in else ""
    time = duration(totals.duration_ms / 1000)
    unpriced = f" and {totals.unpriced:,} of unknown cost" if 0 < totals.unpriced < totals.trials else ""
    return f"{plural(totals.trials, 'trial')}{reused}, {time}, {spending(totals.usage)}{unpriced}{judges}"


def notes(results: Results) -> list[str]:
    """What a reader needs in order not to misread the figures."""
    found = [SCOPE] if results.overall.interval else []
    if results.against:
        found.append(f"The baseline is this skill at `{results.against}`.")
    if errors(results.overall):
        found.append("Errors are left out of the rates. Lift compares the arms case by case.")
    is_trigger_test = results.cases[0].behavior in (SHOULD, SHOULD_NOT)
    if is_trigger_test and results.summary.harness.startswith("codex"):
        found.append("Unless its feature `omit_skill_descriptions` is off, Codex shows the model only a skill's name.")
    watched = [t for case in results.cases for t in case.trials if t.loaded is not None and t.status != "error"]
    if (unloaded := sum(not trial.loaded for trial in watched)) and not is_trigger_test:
        found.append(f"In {unloaded} of {plural(len(watched), 'trial')} the agent was not seen to load the skill.")
    return found
