"""Lift, with an interval and a verdict that hold at a handful of trials, with errors, and with early stopping."""

from collections.abc import Iterable, Sequence
from math import hypot, sqrt
from statistics import NormalDist
from typing import Literal, NamedTuple

from msgspec import Struct

Verdict = Literal["helps", "hurts", "inconclusive"]

WRONG_VERDICTS = 0.05
FEWEST_TRIALS = 3
# Enough to keep wrong verdicts under 5% at each size in the tests, while 3/3 against 0/3 still counts.
CONTINUITY = 0.18


class Count(NamedTuple):
    """One arm's trials of one case, errors left out."""

    passed: int
    valid: int


Pair = tuple[Count, Count]
"""With the skill, and without."""


class Estimate(Struct, frozen=True):
    lift: float
    interval: tuple[float, float]
    verdict: Verdict


def estimate(cases: Iterable[Pair], looks: int = 1) -> Estimate | None:
    """None if no case has valid trials in both arms. `looks` is how often the result may be consulted to stop."""
    pairs = [pair for pair in cases if pair[0].valid and pair[1].valid]
    if not pairs:
        return None
    z = NormalDist().inv_cdf(1 - WRONG_VERDICTS / looks / 2)
    lift, low, high = _newcombe(pairs, z)
    if not _beyond_chance(pairs, z):
        low, high = min(low, 0.0), max(high, 0.0)
    verdict: Verdict = "helps" if low > 0 else "hurts" if high < 0 else "inconclusive"
    return Estimate(lift, (low, high), verdict)


def _newcombe(pairs: Sequence[Pair], z: float) -> tuple[float, float, float]:
    """Each case weighs the same in both arms, so errors that fall on one arm's hard cases cannot pass for lift."""
    weights = [skill.valid * baseline.valid / (skill.valid + baseline.valid) for skill, baseline in pairs]
    (rate, low, high), (base, base_low, base_high) = (_wilson(arm, weights, z) for arm in zip(*pairs, strict=True))
    lift = rate - base
    bounds = lift, lift - hypot(rate - low, base_high - base), lift + hypot(high - rate, base - base_low)
    return round(bounds[0], 12), round(bounds[1], 12), round(bounds[2], 12)


def _wilson(counts: Sequence[Count], weights: Sequence[float], z: float) -> tuple[float, float, float]:
    weighted = list(zip(weights, counts, strict=True))
    rate = sum(weight * (count.passed / count.valid) for weight, count in weighted) / sum(weights)
    size = sum(weights) ** 2 / sum(weight**2 / count.valid for weight, count in weighted)
    centre = (rate + z**2 / (2 * size)) / (1 + z**2 / size)
    margin = z * sqrt(rate * (1 - rate) / size + z**2 / (4 * size**2)) / (1 + z**2 / size)
    return rate, centre - margin, centre + margin


def _beyond_chance(pairs: Sequence[Pair], z: float) -> bool:
    """Cochran-Mantel-Haenszel's test. Alone, Newcombe's interval misjudges one pair of two-trial arms in eight."""
    excess = variance = 0.0
    for skill, baseline in pairs:
        valid, passed = skill.valid + baseline.valid, skill.passed + baseline.passed
        excess += skill.passed - skill.valid * passed / valid
        variance += skill.valid * baseline.valid * passed * (valid - passed) / (valid**2 * (valid - 1))
    fewest = min(sum(count.valid for count in arm) for arm in zip(*pairs, strict=True))
    return fewest >= FEWEST_TRIALS and abs(excess) - CONTINUITY > z * sqrt(variance)


def rounds(cap: int, cases: int) -> list[int]:
    """The trials per case at each look. A look costs confidence, so none is spent on fewer than four new trials."""
    step = -(-4 // cases)
    return [*range(step, cap, step), cap]
