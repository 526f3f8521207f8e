"""How much a request may hold. Sizes are in the estimated tokens of `items.tokens`."""

from memory_bandit.history.items import tokens
from memory_bandit.history.trimming import choose_cut, summary_is_due
from memory_bandit.models.chat import LONG_ANSWER
from memory_bandit.state import ModelFacts, State

# For a model that tells nothing of itself. Its first overflow corrects this.
ASSUMED_WINDOW = 128_000
# Every request pays for the history, so a huge window is not filled just because it is there.
MAX_DEFAULT_THRESHOLD = 50_000
_LEAST_WORTH_COMPARING = 500
_MOST_DELAYED = 2  # thresholds of history. The chore may have left the schedule.


def fresh_facts(model: str, window: int | None) -> ModelFacts:
    return ModelFacts(
        model=model,
        window=window or ASSUMED_WINDOW,
        density=1.0,
        ceiling=None,
        refused=[],
        rung="instruction",
        rung_streak=0,
    )


def capacity(facts: ModelFacts | None) -> int:
    """Return the size of the largest request that leaves the model room to answer."""
    facts = facts or fresh_facts("", None)
    for_input = facts["window"] - min(facts["window"] // 5, LONG_ANSWER)
    return min(int(for_input / facts["density"]), facts["ceiling"] or for_input)


def summary_threshold(state: State) -> int:
    facts = state["model_facts"] or fresh_facts("", None)
    half = min(facts["window"] // 2, capacity(facts) * 2 // 3)
    return state["settings"].get("summary_threshold") or min(half, MAX_DEFAULT_THRESHOLD)


def after_overflow(facts: ModelFacts, size: int, stated_window: int | None) -> ModelFacts:
    """Shrink the next request by a fifth at least, so that overflows come to an end."""
    size = min(size, facts["ceiling"] or size)
    if stated_window:
        return {**facts, "window": stated_window, "ceiling": max(size * 4 // 5, 1)}
    return {**facts, "ceiling": max(size // 2, 1)}


def after_answer(facts: ModelFacts, size: int, counted: int) -> ModelFacts:
    """Update the token estimate from `counted`, the provider's own count of the request."""
    if facts["ceiling"] and size > facts["ceiling"]:  # the server's window has grown
        facts = {**facts, "ceiling": None}
    if size < _LEAST_WORTH_COMPARING:
        return facts
    return {**facts, "density": min(max(round(counted / size, 1), 1.0), 10.0)}


def summary_waits_for_a_note(state: State) -> bool:
    """Return whether a summary is due that would replace what a writing chore has yet to note."""
    if (since := state["counters"].get("unnoted_since")) is None:
        return False
    history, round_, threshold = state["history"], state["turn"]["round"], summary_threshold(state)
    if (
        not summary_is_due(history, round_, threshold)
        or tokens(history) > _MOST_DELAYED * threshold
    ):
        return False
    return any(
        item["round"] >= max(since, 1) for item in choose_cut(history, round_, threshold).older
    )
