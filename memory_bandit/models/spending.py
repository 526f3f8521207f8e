"""Counts what a run spends on models, together with the agents that it delegates to."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import TypeVar

from memory_bandit.common.waiting import Waiting, ended, wait, wait_for_all
from memory_bandit.errors import ModelError
from memory_bandit.state import Usage

T = TypeVar("T")
_GROWTH = 1.5  # allowed for from one request to the next, since each holds the one before
_lock = threading.Lock()  # children spend side by side


class BudgetUsedUp(ModelError):
    """No request was made, since the run could not afford one."""


@dataclass(eq=False)
class _InFlight:
    most: Callable[[], Usage]  # what the request may use
    landed: Future[None] = field(default_factory=Future)


@dataclass
class Meter:
    limits: Mapping[str, float] = field(default_factory=dict)  # on calls, tokens and cost
    parent: "Meter | None" = None  # whose budget it spends too
    spent: dict[str, float] = field(default_factory=lambda: {"calls": 0, "tokens": 0, "cost": 0})
    _in_flight: list[_InFlight] = field(default_factory=list)
    _next: dict[str, float] = field(default_factory=dict)  # what a request is likely to use

    @property
    def limits_cost(self) -> bool:
        return any("cost" in meter.limits for meter in self._chain())

    def _own_refusal(self) -> str | None:
        used_up = (what for what, limit in self.limits.items() if self.spent[what] >= limit)
        return next(map(self._reason, used_up), None)

    def refusal(self) -> str | None:
        """Say why no request can be afforded, if so."""
        return next(filter(None, (meter._own_refusal() for meter in self._chain())), None)

    def is_nearly_used_up(self, *, own: bool = False) -> bool:
        """Return whether one more request is all that is left, beside one for each parent.

        The first request of a run never is, so that a run can go on a call at a time.
        """
        return not self.refusal() and any(
            meter.spent[what] + needed * meter._next.get(what, 0) >= limit
            for needed, meter in enumerate([self] if own else self._chain(), 1)
            for what, limit in meter.limits.items()
        )

    def metered(self, request: Waiting[T], most: Callable[[], Usage]) -> Waiting[T]:
        """Make a request that uses at `most` so much, or raise `BudgetUsedUp`.

        It waits while the requests in flight could use up the budget. It must call `count_reply`.
        """
        own = _InFlight(most)
        while earlier := self._take_call(own):
            yield from wait(partial(wait_for_all, [earlier]), partial(ended, earlier))
        try:
            return (yield from request)
        finally:
            with _lock:
                for meter in self._chain():
                    meter._in_flight.remove(own)
            own.landed.set_result(None)

    def _take_call(self, own: _InFlight) -> Future[None] | None:
        """Count a request before it is made, or else give one that it must wait for."""
        with _lock:
            if reason := self.refusal():
                raise BudgetUsedUp(reason)
            if crowded := next(filter(Meter._may_be_used_up, self._chain()), None):
                return crowded._in_flight[0].landed
            for meter in self._chain():
                meter.spent["calls"] += 1
                meter._in_flight.append(own)
        return None

    def _may_be_used_up(self) -> bool:
        amounts = [amounts_in(one.most()) for one in self._in_flight]
        return any(
            self.spent[what] + sum(one[what] for one in amounts) >= self.limits[what]
            for what in self.limits.keys() - {"calls"}
        )

    def count_reply(self, usage: Usage) -> None:
        amounts = amounts_in(usage)
        with _lock:
            for meter in self._chain():
                meter._next["calls"] = 1
                for what in ("tokens", "cost"):
                    meter.spent[what] += amounts[what]
                    meter._next[what] = amounts[what] * _GROWTH

    def _chain(self) -> Iterator["Meter"]:
        yield self
        if self.parent:
            yield from self.parent._chain()

    def _reason(self, what: str) -> str:
        if self.spent[what] == inf:
            return (
                "A reply came with no count of tokens, so the budget (`max_cost`) cannot be kept."
            )
        limit = self.limits[what]
        return budget_used_up(f"${limit:g}" if what == "cost" else f"{limit:,} {what}", what)


def budget_used_up(amount: str, what: str) -> str:
    return f"The budget of {amount} (`max_{what}`) is used up."


def amounts_in(usage: Usage) -> dict[str, float]:
    return {
        "calls": usage["model_calls"],
        "tokens": usage["input_tokens"] + usage["output_tokens"],
        "cost": inf if usage["cost"] is None else usage["cost"],
    }
