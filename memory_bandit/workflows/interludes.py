"""Entries with `every`, which are drawn in the midst of the model's work on another entry."""

from collections.abc import Iterator
from typing import NamedTuple

from memory_bandit.state import Bandit, Counters, Obligation, State
from memory_bandit.workflows.enforcement import digest
from memory_bandit.workflows.entries import identity, is_fixed


class Recurring(NamedTuple):
    key: str
    depth: int  # of its workflow, among the open ones
    bandit: Bandit


def after_calls(state: State, calls: int) -> Counters:
    """Count calls toward each such entry of the open workflows. Counts last from turn to turn."""
    counters = state["counters"]
    if not (calls and _is_at_work(state) and (counting := {one.key for one in _open(state)})):
        return counters
    flows, before = state["schedule"]["workflows"].items(), counters.get("since_draw", {})
    keys = (_key(name, one) for name, flow in flows for one in flow["bandits"] if "every" in one)
    since = {key: before.get(key, 0) + calls * (key in counting) for key in keys}
    return {**counters, "since_draw": since}


def next_due(state: State) -> Recurring | None:
    since = state["counters"].get("since_draw")
    if not (since and _is_at_work(state)):
        return None
    return next((one for one in _open(state) if since.get(one.key, 0) >= one.bandit["every"]), None)


def after_draw(counters: Counters, due: Recurring) -> Counters:
    """Reset an entry's count of calls.

    One reply with several times `every` calls makes one draw.
    """
    since = counters["since_draw"]
    return {**counters, "since_draw": {**since, due.key: since[due.key] % due.bandit["every"]}}


def _open(state: State) -> Iterator[Recurring]:
    """Read the schedule as it is now, so that an entry which the model adds counts at once."""
    for depth, frame in enumerate(state["stack"], 1):
        name = frame["workflow_id"]
        for bandit in state["schedule"]["workflows"][name]["bandits"]:
            if "every" in bandit:
                yield Recurring(_key(name, bandit), depth, bandit)


def _key(workflow_id: str, bandit: Bandit) -> str:
    return digest([workflow_id, identity(bandit)])


def _is_at_work(state: State) -> bool:
    """Return whether the model owes something, and not because of such an entry."""
    obligation = state["obligation"]
    if obligation is None or is_fixed(obligation["bandit"]):
        return False
    suspended = (frame["suspended"] for frame in state["stack"])
    return not any(map(_interrupts, [obligation, *suspended]))


def _interrupts(obligation: Obligation | None) -> bool:
    return obligation is not None and (
        "depth" in obligation or _interrupts(obligation["postponed"])
    )
