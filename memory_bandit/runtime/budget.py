"""The limits of one invocation, counted from the state in which it found the thread."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langgraph.types import interrupt

from memory_bandit.settings import chosen
from memory_bandit.state import State


@dataclass
class Budget:
    limits: Mapping[str, Any]  # the run's settings
    _at_start: dict[str, int] | None = None

    def note_start(self, state: State) -> dict[str, int]:
        if self._at_start is None:
            self._at_start = _totals(state)
        return self._at_start

    def left(self, state: State, what: str) -> int:
        """`what` is turns, calls or tokens."""
        spent = _totals(state)[what] - self.note_start(state)[what]
        return self._limit(what) - spent

    def reason(self, what: str) -> str:
        return f"The budget of {self._limit(what):,} {what} (`max_{what}`) is used up."

    def refusal(self, state: State) -> str | None:
        """Say why the run can afford no request, if so."""
        used_up = (what for what in ("calls", "tokens") if self.left(state, what) <= 0)
        return next(map(self.reason, used_up), None)

    def before_request(self, state: State) -> int:
        """Pause the run if it can afford no request; otherwise, how many it can."""
        if reason := self.refusal(state):
            interrupt({"type": "budget", "reason": reason})
        return self.left(state, "calls")

    def _limit(self, what: str) -> int:
        return int(chosen(self.limits, f"max_{what}"))


def _totals(state: State) -> dict[str, int]:
    usage = state.get("usage")
    return {
        "turns": state.get("turns", 0),
        "calls": usage["model_calls"] if usage else 0,
        "tokens": usage["input_tokens"] + usage["output_tokens"] if usage else 0,
    }
