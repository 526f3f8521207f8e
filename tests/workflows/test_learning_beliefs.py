"""The pure rules of learning, and the simulation that drives them."""

import json
import random

import numpy as np
import pytest

from benchmarks.learning import WORLDS, in_order, play
from memory_bandit.workflows.learning import (
    MAX_DELAY,
    Belief,
    after_draw,
    after_turn,
    belief,
    entry_key,
    thompson_prob,
)

BOUNDS = {"min": 0.1, "max": 0.7}
BY_NAME = {world.name: world for world in WORLDS}


def watched(turns, outcome, prob=0.5, seed=0):
    """The state after `turns`; `outcome(hits so far, dice)` is a turn's reward and calls."""
    dice, hits, total = random.Random(seed), [], 0
    learning = {"reward": 0, "luck": {}, "evidence": {}}
    for _ in range(turns):
        hits.append(int(dice.random() < prob))
        reward, calls = outcome(hits, dice)
        total += reward
        learning, _ = after_turn(after_draw(learning, "e", hits[-1], prob), total, calls)
    return learning


def believed(learning, price=0.0):
    return belief(learning["evidence"]["e"], price)


@pytest.mark.parametrize("delay", range(MAX_DELAY + 1))
def test_a_late_reward_is_credited_in_full(delay):
    def outcome(hits, dice):
        return dice.gauss(5, 1) + 2 * (len(hits) > delay and hits[-1 - delay]), 1

    found = believed(watched(400, outcome))
    assert found.mean == pytest.approx(2, abs=0.4)
    assert 0.05 < found.sd < 0.4


def test_a_gain_now_does_not_hide_a_greater_loss_later():
    found = believed(watched(1000, lambda hits, dice: (hits[-1] - sum(hits[-5:-1]) / 2, 1)))
    assert found.mean == pytest.approx(-1, abs=0.3)


def test_the_price_of_a_call_decides_whether_an_entry_pays():
    learning = watched(400, lambda hits, dice: (hits[-1], 1 + 4 * hits[-1]))
    assert believed(learning, 0.1).mean == pytest.approx(0.6, abs=0.1)
    assert believed(learning, 0.5).mean == pytest.approx(-1, abs=0.15)


def test_the_unit_and_level_of_the_reward_do_not_matter():
    def chance(scale, level):
        learning = watched(60, lambda hits, dice: (level + scale * dice.gauss(hits[-1] / 3, 1), 1))
        return thompson_prob(believed(learning), 0.4, BOUNDS)

    assert chance(1, 0) == pytest.approx(chance(1e-6, 0), abs=1e-3)
    assert chance(1, 0) == pytest.approx(chance(1e6, 1e8), abs=1e-3)


def test_one_windfall_after_a_rare_hit_is_no_proof():
    def outcome(hits, dice):
        return 100 * (hits[-1] and sum(hits) == 3), 1

    found = believed(watched(200, outcome, prob=0.05))
    assert abs(found.mean) < found.sd


def test_a_reward_that_never_varies_moves_nothing():
    found = believed(watched(100, lambda hits, dice: (0.1, 1), prob=0.3))
    assert abs(found.mean) < 1e-6
    assert thompson_prob(found, 0.4, BOUNDS) == pytest.approx(0.4, abs=0.01)


def test_prob_is_the_rate_at_which_thompson_sampling_draws():
    effects = np.random.default_rng(0).normal(0.3, 0.5, 200_000)
    sampled = np.where(effects > 0, BOUNDS["max"], BOUNDS["min"]).mean()
    assert thompson_prob(Belief(0.3, 0.5), 0.4, BOUNDS) == pytest.approx(sampled, abs=0.003)


def test_prob_starts_where_the_author_put_it_and_keeps_to_its_bounds():
    dice = random.Random(1)
    for _ in range(1000):
        low, start, high = sorted(dice.random() for _ in range(3))
        bounds = {"min": low, "max": high}
        assert thompson_prob(Belief(), start, bounds) == start
        found = Belief(dice.gauss(0, 10), 10 ** dice.uniform(-9, 3))
        assert low <= thompson_prob(found, start, bounds) <= high
    assert thompson_prob(Belief(9, 1), BOUNDS["min"], BOUNDS) == BOUNDS["max"]


def test_the_state_does_not_grow_with_the_turns():
    def size(turns):
        learning = watched(turns, lambda hits, dice: (dice.random(), dice.randrange(5)), prob=0.37)
        return json.dumps(learning).count(",")

    assert size(1000) == size(20)


def test_stored_keys_never_change():
    entry = {"tool_name": "b OR a", "exec_mode": "persistent", "aux_prompt": "", "arg": None}
    assert entry_key("workflow:main", entry) == "2cf49129ff138ca4"
    assert entry_key("workflow:main", {**entry, "tool_name": "a OR b"}) == "2cf49129ff138ca4"


@pytest.mark.parametrize(
    ("world", "seeds"),
    [
        ("at once", 3),
        ("2 to 4 turns late", 10),
        pytest.param("at once", 100, marks=pytest.mark.slow),
        pytest.param("2 to 4 turns late", 100, marks=pytest.mark.slow),
    ],
)
def test_three_entries_are_ranked_rightly_and_earn_more(world, seeds):
    learned, fixed = (
        [play(BY_NAME[world], seed, 300, learns=learns) for seed in range(seeds)]
        for learns in (True, False)
    )
    assert sum(in_order(run.effects) and in_order(run.probs) for run in learned) >= 0.9 * seeds
    assert all(one.earned > other.earned for one, other in zip(learned, fixed, strict=True))
