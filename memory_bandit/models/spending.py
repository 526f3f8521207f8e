"""Counts what a run spends on models, together with the agents that it delegates to."""

import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import inf

from memory_bandit.errors import ModelError
from memory_bandit.state import Usage

_lock = threading.Lock()  # children spend side by side


class BudgetUsedUp(ModelError):
    """No request was made, since the run could not afford one."""


@dataclass
class Meter:
    limits: Mapping[str, float] = field(default_factory=dict)  # on calls, tokens and cost
    parent: "Meter | None" = None  # whose budget it spends too
    spent: dict[str, float] = field(default_factory=lambda: {"calls": 0, "tokens": 0, "cost": 0})

    @property
    def limits_cost(self) -> bool:
        return any("cost" in meter.limits for meter in self._chain())

    def _own_refusal(self) -> str | None:
        used_up = (what for what, limit in self.limits.items() if self.spent[what] >= limit)
        return next(map(self._reason, used_up), None)

    def refusal(self) -> str | None:
        """Say why no request can be afforded, if so."""
        return next(filter(None, (meter._own_refusal() for meter in self._chain())), None)

    def take_call(self) -> None:
        """Count a request before it is made, so that two cannot both be the last."""
        with _lock:
            if reason := self.refusal():
                raise BudgetUsedUp(reason)
            for meter in self._chain():
                meter.spent["calls"] += 1

    def count_reply(self, usage: Usage) -> None:
        with _lock:
            for meter in self._chain():
                meter.spent["tokens"] += amounts_in(usage)["tokens"]
                meter.spent["cost"] += amounts_in(usage)["cost"]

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
