"""Intervals for means, and paired comparisons whose error rate holds for any data."""

from collections.abc import Sequence
from math import ceil, floor, log2, sqrt
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_LEAST_SUBSETS = 2**14
_SUBSETS_AT_ONCE = 512


class Estimate(NamedTuple):
    """The bounds are None when there are too few values to give any."""

    mean: float
    low: float | None = None
    high: float | None = None


class Difference(NamedTuple):
    mean: float
    low: float | None
    high: float | None
    p: float  # adjusted for the number of comparisons
    significant: bool


def mean_interval(values: Sequence[float], alpha: float, *, of_counts: bool = False) -> Estimate:
    """Return student's interval."""
    from scipy.special import stdtrit  # the quantile; scipy.stats takes three times as long to load

    mean, count = fmean(values), len(values)
    if count < 2:
        return Estimate(mean)
    margin = float(stdtrit(count - 1, 1 - alpha / 2)) * stdev(values) / sqrt(count)
    low = max(mean - margin, 0.0) if of_counts else mean - margin
    return Estimate(mean, low, mean + margin)


def share_interval(values: Sequence[float], alpha: float) -> Estimate:
    """Return wilson's interval, which stays honest when every run succeeds or none does."""
    share, count = fmean(values), len(values)
    pull = NormalDist().inv_cdf(1 - alpha / 2) ** 2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, max(centre - margin, 0.0), min(centre + margin, 1.0))


def paired_difference(
    differences: Sequence[float], alpha: float, comparisons: int, *, of_shares: bool = False
) -> Difference:
    """Run the sign-flip test, and find the interval of the shifts that it does not reject.

    Between identical variants each pair's difference is as likely to have either sign, however
    skewed the runs are. Flipping the signs of a subset lowers the total just when that subset's
    mean is positive, so the means of subsets give both the test and its interval (Hartigan's
    typical values). Bonferroni's correction shares `alpha` among the `comparisons`.
    """
    level, mean = alpha / comparisons, fmean(differences)
    means = _subset_means(np.array(differences, float), max(_LEAST_SUBSETS, ceil(40 / level)))
    flips = len(means) + 1  # flipping nothing counts too
    as_extreme = 1 + int(min((means <= 0).sum(), (means >= 0).sum()))
    p = min(2 * as_extreme / flips * comparisons, 1.0)
    tail = floor(flips * level / 2)
    if not tail:
        return Difference(mean, None, None, p, significant=False)
    low, high = float(means[tail - 1]), float(means[-tail])
    if of_shares:  # pairs that all agree must not give an interval of no width
        unseen = 1 - level ** (1 / len(differences))
        low, high = min(low, mean - unseen * (1 + mean)), max(high, mean + unseen * (1 - mean))
    return Difference(mean, low, high, p, significant=low > 0 or high < 0)


def fewest_pairs(alpha: float, comparisons: int) -> int:
    """Return how many pairs are needed before a difference can be significant."""
    return ceil(log2(2 * comparisons / alpha))


def _subset_means(values: NDArray[np.float64], most: int) -> NDArray[np.float64]:
    """Return the sorted means of every subset, or of `most` random ones if there are more."""
    count, random = len(values), np.random.default_rng(0)
    every = 2**count <= most
    total, parts = 2**count if every else most, []
    for start in range(0, total, _SUBSETS_AT_ONCE):
        numbers = np.arange(start, min(start + _SUBSETS_AT_ONCE, total))
        chosen = (
            numbers[:, None] >> np.arange(count) & 1
            if every
            else random.integers(2, size=(len(numbers), count), dtype=np.int8)
        )
        chosen = chosen[chosen.any(axis=1)]
        parts.append(np.einsum("ij,j->i", chosen, values) / chosen.sum(axis=1))
    means = np.sort(np.concatenate(parts))
    means[np.abs(means) <= 1e-12 * np.abs(values).max()] = 0  # a tie, but for rounding
    return means
