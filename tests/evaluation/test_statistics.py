from itertools import product

import numpy as np
import pytest

from memory_bandit.evaluation.statistics import (
    fewest_pairs,
    mean_interval,
    paired_difference,
    share_interval,
)

NOISES = {
    "normal": lambda dice, shape: dice.normal(size=shape),
    "skewed": lambda dice, shape: dice.lognormal(0, 2, shape),
    "heavy tails": lambda dice, shape: dice.standard_cauchy(shape),
    "binary": lambda dice, shape: 1.0 * (dice.random(shape) < 0.5),
    "rare": lambda dice, shape: 1.0 * (dice.random(shape) < 0.1),
}


def alarm_rate(noise, seeds, variants, rounds, shift=0.0):
    """How often an evaluation of five independent metrics marks anything."""
    dice, comparisons, alarms = np.random.default_rng(seeds), 5 * (variants - 1), 0
    for _ in range(rounds):
        first, *others = NOISES[noise](dice, (variants, 5, seeds))
        others[0][0] += shift
        alarms += any(
            paired_difference(pairs.tolist(), 0.05, comparisons).significant
            for other in others
            for pairs in other - first
        )
    return alarms / rounds


def test_students_interval_matches_the_tables():
    assert mean_interval([0, 2], 0.05) == pytest.approx((1, 1 - 12.706, 1 + 12.706), abs=1e-3)
    assert mean_interval([-1, 1] * 5, 0.01).high == pytest.approx(3.2498 / 3, abs=1e-4)
    assert mean_interval([-1, 1] * 5000, 0.05).high == pytest.approx(0.0196, abs=1e-5)
    assert mean_interval([3], 0.05) == (3, None, None)


def test_wilsons_interval_matches_the_tables():
    assert share_interval([1] * 10, 0.05) == pytest.approx((1, 0.7225, 1), abs=1e-4)
    assert share_interval([1, 0] * 5, 0.05) == pytest.approx((0.5, 0.2366, 0.7634), abs=1e-4)


def test_p_and_the_interval_agree_with_flipping_every_sign():
    dice = np.random.default_rng(0)
    signs = np.array(list(product([-1, 1], repeat=9)))
    for _ in range(50):
        pairs = dice.integers(-2, 7, 9)
        p = (np.abs(signs @ pairs) >= abs(pairs.sum())).mean()
        found = paired_difference((pairs / 10).tolist(), 0.05, 2)
        assert found.p == pytest.approx(min(2 * p, 1))
        assert found.significant == (found.p <= 0.05) == (not found.low <= 0 <= found.high)


@pytest.mark.parametrize("noise", NOISES)
def test_the_error_rate_holds_over_every_way_that_the_pairs_could_fall(noise):
    first, second = NOISES[noise](np.random.default_rng(1), (2, 9))
    ways = [(second - first) * signs for signs in product([-1, 1], repeat=9)]
    alarms = sum(paired_difference(way.tolist(), 0.05, 5).significant for way in ways)
    assert alarms / len(ways) <= 0.05 / 5


def test_a_planted_difference_is_found():
    assert alarm_rate("normal", 12, 2, 50, shift=2.5) >= 0.95
    assert paired_difference([1.0] * 12 + [0.0] * 8, 0.05, 5, of_shares=True).significant


@pytest.mark.parametrize("comparisons", [1, 5, 10])
def test_the_fewest_pairs_are_just_enough(comparisons):
    fewest = fewest_pairs(0.05, comparisons)
    assert paired_difference([1.0] * fewest, 0.05, comparisons, of_shares=True).significant
    assert paired_difference([1.0] * (fewest - 1), 0.05, comparisons).low is None


def test_pairs_that_all_agree_leave_doubt_about_success():
    found = paired_difference([0.0] * 20, 0.05, 1, of_shares=True)
    assert (found.low, found.high) == pytest.approx((-0.139, 0.139), abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(("seeds", "variants"), [(8, 2), (12, 3), (20, 2)])
@pytest.mark.parametrize("noise", NOISES)
def test_identical_variants_seldom_differ(noise, seeds, variants):
    rounds = 1000
    rate = alarm_rate(noise, seeds, variants, rounds)
    print(f"{noise}, {seeds} seeds, {variants} variants: {rate:.1%}")
    assert rate <= 0.05 + 3 * (0.05 * 0.95 / rounds) ** 0.5  # the simulation's own error
