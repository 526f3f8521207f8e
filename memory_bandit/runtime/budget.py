"""The limits of one invocation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from langgraph.types import interrupt

from memory_bandit.models.spending import Meter, budget_used_up
from memory_bandit.settings import chosen
from memory_bandit.state import State


@dataclass
class Budget:
    limits: Mapping[str, Any]  # the run's settings
    parent: "Budget | None" = None  # that of the run which delegates to this one
    one_turn: bool = False
    _first_turn: int | None = None

    @cached_property
    def meter(self) -> Meter:
        """A child has no limits of its own by default, since its parent's hold."""
        read = dict.get if self.parent else chosen
        limits = {
            what: read({**self.limits}, f"max_{what}") for what in ("calls", "tokens", "cost")
        }
        given = {what: limit for what, limit in limits.items() if limit is not None}
        return Meter(given, self.parent.meter if self.parent else None)

    def note_start(self, state: State) -> int:
        if self._first_turn is None:
            self._first_turn = state.get("turns", 0)
        return self._first_turn

    def out_of_turns(self, state: State) -> str | None:
        limit = 1 if self.one_turn else chosen(self.limits, "max_turns")
        if state["turns"] - self.note_start(state) < limit:
            return None
        return (
            "Paused after a turn." if self.one_turn else budget_used_up(f"{limit:,} turns", "turns")
        )

    def pause_if_used_up(self) -> None:
        if reason := self.meter.refusal():
            interrupt({"type": "budget", "reason": reason})
