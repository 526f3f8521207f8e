"""A chore is an entry for the notes. One that writes by chance is met before each summary."""

from collections.abc import Sequence

from memory_bandit.common.tool_names import NOTE_WRITERS, SEARCHES, alternatives
from memory_bandit.state import Bandit, Counters, State

_PURPOSES = {
    "memory_read": "reading",
    **dict.fromkeys(SEARCHES, "searching"),
    **dict.fromkeys(NOTE_WRITERS, "writing"),
}


def purpose_of(tools: Sequence[str]) -> str | None:
    """Return what all of these tools are for, if that is one thing."""
    purposes = {_PURPOSES.get(name) for name in tools}
    return purposes.pop() if len(purposes) == 1 else None


def takes_notes(bandit: Bandit) -> bool:
    """Return whether the entry asks for a note of all that has happened since the last."""
    is_plain = not (bandit["aux_prompt"] or bandit["arg"]) and bandit["args"] is None
    return is_plain and purpose_of(alternatives(bandit["tool_name"])) == "writing"


def may_fall_behind(bandit: Bandit) -> bool:
    is_drawn = bandit["prob"] and bandit["times"] and bandit["exec_mode"] == "persistent"
    return bool(is_drawn) and takes_notes(bandit)


def after_a_miss(state: State) -> Counters:
    """Unless the chore ends the turn, the last round counts too: it went on after its note."""
    first = state["turn"]["round"] - any(frame["remaining"] for frame in state["stack"])
    return {"unnoted_since": first, **state["counters"]}


def after_a_note(counters: Counters) -> Counters:
    caught_up = counters.copy()
    caught_up.pop("unnoted_since", None)
    return caught_up
