"""Does learning tell a helpful, a useless and a harmful entry apart, and does it pay?

No model plays. A simulated task drives the functions that the nodes use, and the same seeds are
played once with learning and once on the fixed schedule.

    python benchmarks/learning.py [--seeds 100] [--turns 300]
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from memory_bandit.settings import chosen
from memory_bandit.state import Bounds, Learning
from memory_bandit.workflows.learning import (
    after_draw,
    after_turn,
    belief,
    thompson_prob,
)
from memory_bandit.workflows.sampling import draw

SIGNS = {"helpful": 1, "useless": 0, "harmful": -1}
START, BOUNDS = 0.5, Bounds(min=0.05, max=0.95)


@dataclass(frozen=True)
class World:
    name: str
    effect: float  # of one hit of the helpful entry; the noise has a standard deviation of 1
    delays: Sequence[int] = (0,)  # each hit pays after one of these, chosen at random
    noise: Literal["normal", "skewed", "binary"] = "normal"

    def reward(self, due: float, random: np.random.Generator) -> float:
        if self.noise == "binary":  # -1 or 1
            return 1.0 if random.uniform(-1, 1) < due else -1.0
        return 1 + due + (random.normal() if self.noise == "normal" else random.exponential() - 1)


WORLDS = (
    World("at once", 1.0),
    World("3 turns late", 1.0, [3]),
    World("5 turns late", 1.0, [5]),
    World("2 to 4 turns late", 1.0, [2, 3, 4]),
    World("skewed noise, 3 turns late", 1.0, [3], "skewed"),
    World("win or lose, at once", 0.8, noise="binary"),
    World("win or lose, 3 turns late", 0.8, [3], "binary"),
    World("weak, at once", 0.5),
    World("weak, 3 turns late", 0.5, [3]),
)


class Played(NamedTuple):
    earned: float  # a turn, net of calls
    effects: list[float]  # as estimated, in the order of SIGNS
    probs: list[float]


def play(world: World, seed: int, turns: int, *, learns: bool) -> Played:
    random = np.random.default_rng(seed)
    learning = Learning(reward=0, luck={}, evidence={})
    due = np.zeros(turns + max(world.delays))
    total, total_calls = 0.0, 0
    for turn in range(turns):
        calls = 1 + int(random.random() < 0.1)  # the turn's own action, and at times a summary
        for place, (key, sign) in enumerate(SIGNS.items()):
            prob = _prob(learning, key)
            hits = draw(prob, 1, seed, turn * len(SIGNS) + place)
            due[turn + random.choice(world.delays)] += hits * sign * world.effect
            calls += hits * int(random.geometric(0.7))  # a model may need reminding
            learning = after_draw(learning, key, hits, prob)
        total += world.reward(due[turn], random)
        total_calls += calls
        if learns:
            learning, _ = after_turn(learning, total, calls)
    return Played(
        (total - chosen({}, "call_price") * total_calls) / turns,
        [belief(learning["evidence"].get(key, []), chosen({}, "call_price")).mean for key in SIGNS],
        [_prob(learning, key) for key in SIGNS],
    )


def _prob(learning: Learning, key: str) -> float:
    believed = belief(learning["evidence"].get(key, []), chosen({}, "call_price"))
    return thompson_prob(believed, START, BOUNDS)


def in_order(figures: Sequence[float]) -> bool:
    helpful, useless, harmful = figures
    return helpful > useless > harmful


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--turns", type=int, default=300)
    given = parser.parse_args()
    print(
        "| Reward | Effect | Ranked by effect | By `prob` | Earned a turn | Fixed | Seeds ahead |"
    )
    print("|---|---|---|---|---|---|---|")
    for world in WORLDS:
        learned, fixed = (
            [play(world, seed, given.turns, learns=learns) for seed in range(given.seeds)]
            for learns in (True, False)
        )
        ahead = sum(one.earned > other.earned for one, other in zip(learned, fixed, strict=True))
        print(
            f"| {world.name} | ±{world.effect} | {sum(in_order(run.effects) for run in learned)} "
            f"| {sum(in_order(run.probs) for run in learned)} "
            f"| {np.mean([run.earned for run in learned]):.2f} "
            f"| {np.mean([run.earned for run in fixed]):.2f} | {ahead} of {given.seeds} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
