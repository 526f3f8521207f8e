"""Estimates what an entry's draws do to the reward and to the number of model calls.

A draw is a coin toss at known odds, so its *luck* (hits less expected hits) is independent of
everything else in the world. Whatever varies with luck was caused by the entry.
"""

from collections.abc import Sequence
from math import exp, sqrt
from typing import NamedTuple

import numpy as np

from memory_bandit.state import Evidence

MAX_DELAY = 5  # turns between a draw and the last reward that it is credited with
# Before any evidence, the chance that an entry has an effect at each delay, and on calls.
_CHANCE_AT_DELAY = (0.5, *[0.2] * MAX_DELAY)
_CHANCE_OF_COST = 0.9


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


def observed(luck: Sequence[float], reward: float, calls: int) -> Evidence:
    """One turn's evidence: a row for calls, then one for each delay. `luck` is newest first."""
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
    calls, *delays = (Sums(*row) for row in evidence)
    cost = _effect(calls, _CHANCE_OF_COST)
    gains = list(map(_effect, delays, _CHANCE_AT_DELAY))
    return Belief(
        mean=sum(gain.mean for gain in gains) - call_price * cost.mean,
        sd=sqrt(sum(gain.sd**2 for gain in gains) + (call_price * cost.sd) ** 2),
    )


def _row(x: float, y: float) -> list[float]:
    return list(Sums(1.0, x, float(y), x * y, x * x, x * x * y, (x * y) ** 2) if x else Sums())


def _effect(sums: Sums, chance: float) -> Belief:
    """The posterior of y's slope on x, under a spike-and-slab prior.

    The prior says that the slope is zero or, with `chance`, about as large as y's own spread.
    That needs no unit of reward, and keeps the delays at which nothing happens from adding noise.
    """
    if sums.turns <= 0 or sums.xx <= 0:
        return Belief()
    usual = sums.y / sums.turns
    # Weighted by luck, so that one windfall after a rare hit does not pass for proof.
    spread = (sums.xxyy - 2 * usual * sums.xxy + usual**2 * sums.xx) / sums.xx
    if spread <= 0:
        return Belief()
    slope, noise = (sums.xy - usual * sums.x) / sums.xx, spread / sums.xx
    trust = spread / (spread + noise)
    odds_against = (1 - chance) / chance * sqrt(1 + sums.xx) * exp(-trust * slope**2 / noise / 2)
    real = 1 / (1 + odds_against)
    mean = trust * slope
    return Belief(real * mean, sqrt(real * trust * noise + real * (1 - real) * mean**2))
