"""Entries whose odds follow the reward: estimate each entry's effect, and sample its odds."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import combinations
from math import exp, hypot, log, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

import numpy as np

from memory_bandit.common.tool_names import REPLY
from memory_bandit.settings import chosen
from memory_bandit.state import Bandit, Bounds, Evidence, Json, Learning, State
from memory_bandit.workflows.entries import LearningBounds, identity, owes

MAX_DELAY = 5  # turns between a draw and the last reward that its luck is credited with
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

_NOTE_PATTERNS: dict[Pattern, float] = {(): 0.5, (_ALONE[0],): 0.5}


class Sums(NamedTuple):
    """One row of evidence, over turns with luck x and outcome y. Rows are stored in this order."""

    turns: float = 0.0
    x: float = 0.0
    y: float = 0.0
    xy: float = 0.0
    xx: float = 0.0
    xxy: float = 0.0
    xxyy: float = 0.0


class TurnSums(NamedTuple):
    """The last row of evidence, over turns with a reward y."""

    turns: float = 0.0
    y: float = 0.0
    yy: float = 0.0
    writes: float = 0.0  # turns in which the entry wrote a note
    reads: float = 0.0  # turns that read one, too late for its luck to be credited
    read_y: float = 0.0
    xxy_before: float = 0.0  # y times the last turn's y and the square of that turn's luck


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


def observed(
    luck: Sequence[float],
    reward: float | None,
    calls: int,
    *,
    before: float = 0.0,
    wrote: bool = False,
    read: bool = False,
) -> Evidence:
    """Make one turn's evidence: a row for calls, one a delay, and one of `TurnSums`.

    `luck` is newest first, and `before` is the last turn's reward.
    """
    by_delay, y = [*luck, *[0.0] * MAX_DELAY][: MAX_DELAY + 1], reward or 0.0
    sums = TurnSums(1, y, y * y, wrote, read, read * y, by_delay[1] ** 2 * y * before)
    last = [*map(float, TurnSums() if reward is None else sums)]
    return [_row(by_delay[0], calls), *(_row(x, y) for x in by_delay), last]


def pooled(*parts: Evidence) -> Evidence:
    """Add up evidence, across turns and threads alike. An empty part adds nothing."""
    given = [part for part in parts if part]
    total: Evidence = np.sum(given, axis=0).tolist() if given else []
    return total


def belief(evidence: Evidence, call_price: float) -> Belief:
    if not evidence:
        return Belief()
    (calls, *delays), whole = (Sums(*row) for row in evidence[:-1]), TurnSums(*evidence[-1])
    cost = _effect([_slope(calls)], _COST_PATTERNS)
    gain = _effect([*map(_slope, delays)], _REWARD_PATTERNS, _drift(delays[0], delays[1], whole))
    if whole.turns and not (whole.yy or gain.sd):  # before the first reward, any entry may pay
        return Belief()
    late = _effect_of_notes(whole)
    mean = gain.mean + late.mean - call_price * cost.mean
    return Belief(mean, hypot(gain.sd, late.sd, call_price * cost.sd))


def _drift(now: Sums, later: Sums, whole: TurnSums) -> float:
    """Estimate how alike two turns' rewards are. The slopes of all delays then err together."""
    if not (spread := _slope(later).spread):
        return 0.0
    usual = later.y / later.turns
    shared = (whole.xxy_before - usual * later.xxy) / later.xx + usual**2
    shared -= usual * now.xxy / now.xx if now.xx else 0.0
    return min(max(shared / spread, 0.0), 1.0)


def _effect_of_notes(sums: TurnSums) -> Belief:
    """Compare the turns that read the entry's old notes with the others. Not every note is read."""
    others = sums.turns - sums.reads
    if not (sums.reads and sums.writes and others):
        return Belief()
    usual = sums.y / sums.turns
    if (spread := sums.yy / sums.turns - usual**2) <= _ROUNDING * usual**2:
        return Belief()
    lead = sums.read_y / sums.reads - (sums.y - sums.read_y) / others
    precision = sums.reads * others / sums.turns / spread
    found = _effect([_Slope(lead, precision, spread)], _NOTE_PATTERNS)
    share_read = min(sums.reads / sums.writes, 1)
    return Belief(found.mean * share_read, found.sd * share_read)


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


def _effect(
    slopes: Sequence[_Slope], patterns: Mapping[Pattern, float], drift: float = 0.0
) -> Belief:
    """Average the total effect over the patterns, by how well each explains the slopes.

    An effect is expected to be about as large as y's own spread, so the reward needs no unit.
    """
    if not (scale := max(slope.spread for slope in slopes)):
        return Belief()
    fits = [_pattern_fit(slopes, pattern, scale, drift) for pattern in patterns]
    best = max(fit.support for fit in fits)
    odds = [p * exp(fit.support - best) for p, fit in zip(patterns.values(), fits, strict=True)]
    mean = fmean([fit.mean for fit in fits], odds)
    return Belief(mean, sqrt(fmean([fit.variance + (fit.mean - mean) ** 2 for fit in fits], odds)))


def _pattern_fit(slopes: Sequence[_Slope], pattern: Pattern, scale: float, drift: float) -> _Fit:
    """Fit one pattern. Each span's effect has a normal prior of variance `scale`."""
    support = mean = variance = 0.0
    trust = 1 / (1 + drift * max(sum(map(len, pattern)) - 1, 0))
    for span in pattern:
        # Threads of one turn never see a later delay, and that doubt must not outweigh the cost.
        if not (seen := [slopes[delay] for delay in span if slopes[delay].precision]):
            continue
        precision = 1 / scale + trust * sum(slope.precision for slope in seen) / len(seen) ** 2
        pull = trust * sum(slope.value * slope.precision for slope in seen) / len(seen)
        support += (pull**2 / precision - log(precision * scale)) / 2
        mean += pull / precision
        variance += 1 / precision
    return _Fit(support, mean, variance)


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
    learning: Learning,
    reward: float | None,
    calls: int,
    wrote: Collection[str] = (),
    read: Collection[tuple[str, int]] = (),
) -> tuple[Learning, dict[str, Evidence]]:
    """Return the state for the next turn, and what this one added. `reward` is the total so far.

    `read` gives the entries whose notes were read, each with the turns since it wrote the note.
    """
    gain = None if reward is None else reward - learning["reward"]
    recent = {key: luck for key, luck in learning["luck"].items() if any(luck)}
    late = [key for key, age in read if age > MAX_DELAY]
    lesson = {
        key: observed(
            recent.get(key, [0.0]),
            gain,
            calls,
            before=learning.get("gain", 0.0),
            wrote=key in wrote,
            read=key in late,
        )
        for key in (*recent, *late)
    }
    return Learning(
        reward=learning["reward"] if reward is None else reward,
        gain=gain or 0.0,
        luck={key: [0.0, *luck[:MAX_DELAY]] for key, luck in recent.items()},
        evidence=merged(learning["evidence"], lesson),
    ), lesson


def merged(*parts: Mapping[str, Evidence]) -> dict[str, Evidence]:
    keys = dict.fromkeys(key for part in parts for key in part)
    return {key: pooled(*(part.get(key, []) for part in parts)) for key in keys}


def still_scheduled(evidence: Mapping[str, Evidence], state: State) -> dict[str, Evidence]:
    """Drop what was learned of entries that are gone, which keeps the state bounded."""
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
    """Return an entry's key. It is stored, so it may never change."""
    return sha256(json.dumps([workflow_id, *identity(bandit)]).encode()).hexdigest()[:16]


def _bounds(bandit: Bandit, switch: bool | None) -> Bounds | None:
    """Return an entry's bounds for learning. `switch` is the thread's `learn` setting."""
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
