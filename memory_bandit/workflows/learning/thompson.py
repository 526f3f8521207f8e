"""Thompson sampling: which entries learn, the odds they are drawn at, and what a turn teaches."""

import json
from collections.abc import Iterator, Mapping
from hashlib import sha256
from statistics import NormalDist
from typing import NamedTuple

from memory_bandit.common.tool_names import REPLY
from memory_bandit.settings import chosen
from memory_bandit.state import Bandit, Bounds, Evidence, Json, Learning, State
from memory_bandit.workflows.entries import LearningBounds, identity, owes
from memory_bandit.workflows.learning.effects import MAX_DELAY, Belief, belief, observed, pooled

_DEFAULT_BOUNDS = LearningBounds()
# An entry that starts on one of its bounds must still be able to leave it.
_LEAST_DOUBT = 0.02


class Learner(NamedTuple):
    """A learning entry as it stands."""

    key: str
    prob: float
    belief: Belief
    bounds: Bounds

    def figures(self) -> Json:
        mean, sd = (float(f"{figure:.4g}") for figure in self.belief)
        return {"mean": mean, "sd": sd, **self.bounds}


def is_optional(bandit: Bandit) -> bool:
    return bandit["prob"] < 1 and not owes(bandit, REPLY)


def learner(state: State, workflow_id: str, bandit: Bandit) -> Learner | None:
    """Return what learns the entry's odds, or None if it is drawn at its own `prob`."""
    bounds = _bounds(bandit, chosen(state["settings"], "learn"))
    if bounds is None or "w" in state["schedule"]["workflows"][workflow_id]["pin"]:
        return None
    key, learning = entry_key(workflow_id, bandit), state["learning"]
    evidence = learning["evidence"].get(key, []) if learning else []
    believed = belief(evidence, chosen(state["settings"], "call_price"))
    return Learner(key, thompson_prob(believed, bandit["prob"], bounds), believed, bounds)


def thompson_prob(believed: Belief, start: float, bounds: Bounds) -> float:
    """Return the odds of a draw at `max` if a sampled effect is positive, and else at `min`.

    Where `start` lies between the bounds is the prior chance that the effect is positive.
    """
    if not believed.sd:
        return start
    low, high = bounds["min"], bounds["max"]
    prior = min(max((start - low) / (high - low), _LEAST_DOUBT), 1 - _LEAST_DOUBT)
    pays = NormalDist().cdf(believed.mean / believed.sd)
    chance = prior * pays / (prior * pays + (1 - prior) * (1 - pays))
    return min(max(round(low + (high - low) * chance, 4), low), high)


def after_draw(learning: Learning, key: str, hits: int, expected: float) -> Learning:
    now, *earlier = learning["luck"].get(key) or [0.0]
    return {**learning, "luck": {**learning["luck"], key: [now + hits - expected, *earlier]}}


def after_turn(
    learning: Learning, reward: float, calls: int
) -> tuple[Learning, dict[str, Evidence]]:
    """Return the state for the next turn, and what this one added. `reward` is the total so far."""
    gain, recent = reward - learning["reward"], learning["luck"]
    lesson = {key: observed(luck, gain, calls) for key, luck in recent.items() if any(luck)}
    return Learning(
        reward=reward,
        luck={key: [0.0, *recent[key][:MAX_DELAY]] for key in lesson},
        evidence=merged(learning["evidence"], lesson),
    ), lesson


def merged(*parts: Mapping[str, Evidence]) -> dict[str, Evidence]:
    keys = dict.fromkeys(key for part in parts for key in part)
    return {key: pooled(*(part.get(key, []) for part in parts)) for key in keys}


def still_scheduled(evidence: Mapping[str, Evidence], state: State) -> dict[str, Evidence]:
    """Forgetting the entries that are gone keeps the state bounded."""
    keys = {entry_key(name, bandit) for name, bandit in _entries(state)}
    return {key: rows for key, rows in evidence.items() if key in keys}


def learning_statistics(state: State) -> Json:
    """Report what was learned, for `bandit_statistics`; empty if nothing learns."""
    rows = [
        {"workflow": name}
        | {
            field: bandit.get(field)
            for field in ("tool_name", "arg", "aux_prompt")
            if bandit.get(field)
        }
        | {"prob": found.prob, **found.figures()}
        for name, bandit in _entries(state)
        if (found := learner(state, name, bandit))
    ]
    return {"learning": rows} if rows else {}


def entry_key(workflow_id: str, bandit: Bandit) -> str:
    """Stored, so it may never change."""
    return sha256(json.dumps([workflow_id, *identity(bandit)]).encode()).hexdigest()[:16]


def _bounds(bandit: Bandit, switch: bool | None) -> Bounds | None:
    """`switch` is the thread's `learn` setting."""
    prob, own = bandit["prob"], bandit["learn"]
    if switch is False or bandit["pin"] == "write" or not prob:
        return None
    if own:  # the model can take an entry over by setting it outside its bounds
        return own if own["min"] <= prob <= own["max"] and own["min"] < own["max"] else None
    if switch and is_optional(bandit) and bandit["exec_mode"] == "persistent":
        return Bounds(min=min(prob, _DEFAULT_BOUNDS.min), max=max(prob, _DEFAULT_BOUNDS.max))
    return None


def _entries(state: State) -> Iterator[tuple[str, Bandit]]:
    for name, workflow in state["schedule"]["workflows"].items():
        for bandit in workflow["bandits"]:
            yield name, bandit
