"""Estimates what an entry's draws do to the reward and to the number of model calls.

A draw is a coin toss at known odds, so its *luck* (hits less expected hits) is independent of
everything else in the world. Whatever varies with luck was caused by the entry.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import exp, hypot, log, sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np

from memory_bandit.state import Evidence

MAX_DELAY = 5  # turns between a draw and the last reward that it is credited with
_ROUNDING = 1e-12

# A way in which an effect may arrive: the spans of delays that each hold an even share of one.
Pattern = tuple[range, ...]

_ALONE = [range(delay, delay + 1) for delay in range(MAX_DELAY + 1)]
_SPREAD = [range(first, last + 1) for first, last in combinations(range(MAX_DELAY + 1), 2)]
# The prior chance of each pattern. Summing over every delay would add the noise of them all.
_REWARD_PATTERNS: dict[Pattern, float] = {
    (): 0.3,
    (_ALONE[0],): 0.2,
    **{(span,): 0.25 / MAX_DELAY for span in _ALONE[1:]},
    **{(span,): 0.2 / len(_SPREAD) for span in _SPREAD},
    tuple(_ALONE): 0.05,  # such as a gain now and a loss later
}
_COST_PATTERNS: dict[Pattern, float] = {(): 0.1, (_ALONE[0],): 0.9}


class Sums(NamedTuple):
    """One row of evidence, over turns with luck x and outcome y. Rows are stored in this order."""

    turns: float = 0.0
    x: float = 0.0
    y: float = 0.0
    xy: float = 0.0
    xx: float = 0.0
    xxy: float = 0.0
    xxyy: float = 0.0


class Belief(NamedTuple):
    """The reward that one hit brings, net of its calls."""

    mean: float = 0.0
    sd: float = 0.0


class _Slope(NamedTuple):
    """What one row says of y's slope on x."""

    value: float = 0.0
    precision: float = 0.0
    spread: float = 0.0  # the variance of y


class _Fit(NamedTuple):
    support: float  # the log of the Bayes factor against no effect
    mean: float
    variance: float


def observed(luck: Sequence[float], reward: float, calls: int) -> Evidence:
    """Make one turn's evidence: a row for calls, then one a delay. `luck` is newest first."""
    by_delay = [*luck, *[0.0] * MAX_DELAY][: MAX_DELAY + 1]
    return [_row(by_delay[0], calls), *(_row(x, reward) for x in by_delay)]


def pooled(*parts: Evidence) -> Evidence:
    """Evidence adds up, across turns and across threads alike. An empty part adds nothing."""
    given = [part for part in parts if part]
    total: Evidence = np.sum(given, axis=0).tolist() if given else []
    return total


def belief(evidence: Evidence, call_price: float) -> Belief:
    if not evidence:
        return Belief()
    calls, *delays = (_slope(Sums(*row)) for row in evidence)
    cost, gain = _effect([calls], _COST_PATTERNS), _effect(delays, _REWARD_PATTERNS)
    return Belief(gain.mean - call_price * cost.mean, hypot(gain.sd, call_price * cost.sd))


def _row(x: float, y: float) -> list[float]:
    return list(Sums(1.0, x, float(y), x * y, x * x, x * x * y, (x * y) ** 2) if x else Sums())


def _slope(sums: Sums) -> _Slope:
    if sums.turns <= 0 or sums.xx <= 0:
        return _Slope()
    usual = sums.y / sums.turns
    # Weighted by luck, so that one windfall after a rare hit does not pass for proof.
    spread = (sums.xxyy - 2 * usual * sums.xxy + usual**2 * sums.xx) / sums.xx
    if spread <= _ROUNDING * usual**2:
        return _Slope()
    return _Slope((sums.xy - usual * sums.x) / sums.xx, sums.xx / spread, spread)


def _effect(slopes: Sequence[_Slope], patterns: Mapping[Pattern, float]) -> Belief:
    """Average the total effect over the patterns, by how well each explains the slopes.

    An effect is expected to be about as large as y's own spread, so the reward needs no unit.
    """
    if not (scale := max(slope.spread for slope in slopes)):
        return Belief()
    fits = [_pattern_fit(slopes, pattern, scale) for pattern in patterns]
    best = max(fit.support for fit in fits)
    odds = [p * exp(fit.support - best) for p, fit in zip(patterns.values(), fits, strict=True)]
    mean = fmean([fit.mean for fit in fits], odds)
    return Belief(mean, sqrt(fmean([fit.variance + (fit.mean - mean) ** 2 for fit in fits], odds)))


def _pattern_fit(slopes: Sequence[_Slope], pattern: Pattern, scale: float) -> _Fit:
    """Fit one pattern. Each span's effect has a normal prior of variance `scale`."""
    support = mean = variance = 0.0
    for span in pattern:
        # Threads of one turn never see a later delay, and that doubt must not outweigh the cost.
        if not (seen := [slopes[delay] for delay in span if slopes[delay].precision]):
            continue
        precision = 1 / scale + sum(slope.precision for slope in seen) / len(seen) ** 2
        pull = sum(slope.value * slope.precision for slope in seen) / len(seen)
        support += (pull**2 / precision - log(precision * scale)) / 2
        mean += pull / precision
        variance += 1 / precision
    return _Fit(support, mean, variance)
