import random
from itertools import product
from math import comb

import pytest

from toprope.evals.reports.wording import interval, percent, signed
from toprope.evals.results import Comparison
from toprope.evals.statistics import Count, estimate, rounds


@pytest.mark.parametrize(
    ("skill", "baseline", "bounds", "verdict"),
    [
        ((56, 70), (48, 80), (0.0524, 0.3339), "helps"),
        ((9, 10), (3, 10), (0.1705, 0.8090), "helps"),
        ((0, 10), (0, 20), (-0.1611, 0.2775), "inconclusive"),
        ((0, 3), (3, 3), (-1, -0.2059), "hurts"),
        ((3, 3), (1, 3), (-0.0585, 0.9385), "inconclusive"),
        ((2, 2), (0, 2), (0, 1), "inconclusive"),
    ],
)
def test_the_interval_is_newcombes_and_agrees_with_the_verdict(skill, baseline, bounds, verdict):
    found = estimate([(Count(*skill), Count(*baseline))])
    assert found.interval == pytest.approx(bounds, abs=1e-4) and found.verdict == verdict


def test_at_every_small_size_identical_arms_get_at_most_five_percent_wrong_verdicts():
    for n, m in [*product(range(1, 13), repeat=2), (20, 20), (30, 30), (36, 36)]:
        outcomes = product(range(n + 1), range(m + 1))
        wrong = [(a, b) for a, b in outcomes if estimate([(Count(a, n), Count(b, m))]).verdict != "inconclusive"]
        for p in (0.1, 0.3, 0.5):
            assert sum(comb(n, a) * comb(m, b) * p ** (a + b) * (1 - p) ** (n + m - a - b) for a, b in wrong) <= 0.05


def simulate(chance, rates, targets, lift=0.0, errors=lambda arm, rate: 0):
    """The verdict, and the trials per case that it took."""
    counts, done = [[Count(0, 0), Count(0, 0)] for _ in rates], 0
    for target in targets:
        for (case, rate), arm, _ in product(enumerate(rates), (0, 1), range(target - done)):
            if chance.random() >= errors(arm, rate):
                passed, valid = counts[case][arm]
                counts[case][arm] = Count(passed + (chance.random() < rate + (0 if arm else lift)), valid + 1)
        done, found = target, estimate(counts, len(targets))
        if found and found.verdict != "inconclusive":
            return found.verdict, done
    return "inconclusive", done


ERRORS = {
    "none": lambda arm, rate: 0,
    "mostly in the baseline": lambda arm, rate: 0.5 if arm else 0.05,
    "in the skill's hard cases": lambda arm, rate: 0.8 if not arm and rate < 0.5 else 0,
}


@pytest.mark.parametrize("errors", ERRORS)
@pytest.mark.parametrize("rates", [[0.5], [0.5] * 4, [0.1, 0.9] * 6], ids=["one", "alike", "mixed"])
def test_a_useless_skill_is_rarely_given_a_verdict_even_with_early_stopping_and_unequal_errors(rates, errors):
    chance = random.Random(7)
    for targets in ([3], rounds(10, len(rates))):
        verdicts = [simulate(chance, rates, targets, errors=ERRORS[errors])[0] for _ in range(500)]
        assert verdicts.count("inconclusive") >= 0.95 * len(verdicts)


def test_a_real_lift_is_found_in_under_half_the_trials():
    chance = random.Random(7)
    verdicts, trials = zip(*(simulate(chance, [0.35] * 12, rounds(10, 12), lift=0.3) for _ in range(300)), strict=True)
    assert verdicts.count("helps") > 0.9 * len(verdicts) and sum(trials) / len(trials) < 5


def test_halves_round_upward():
    assert [percent(1 / 8), percent(0.285), signed(-1 / 8), signed(-0.001)] == ["13%", "29%", "-12%", "+0%"]


def test_a_bound_that_clears_zero_is_not_printed_as_zero():
    row = Comparison(cases=2, trials=6, passed=3, errored=0, pass_rate=0.5, interval=(0.0037, 0.81))
    assert interval(row) == "+0.4% to +81%"
