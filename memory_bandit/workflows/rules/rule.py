"""A rule as data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

MAX_RULES = 50  # for one tool


@dataclass(frozen=True)
class Rule:
    """Tools have their full names here."""

    after: tuple[tuple[str, ...], ...] = ()  # each needs a call, of any of its alternatives
    same: tuple[tuple[str, str], ...] = ()  # an argument of this call, and of the earlier one
    since: tuple[str, ...] = ()
    within: Literal["thread", "turn"] = "thread"
    check: Callable[..., Any] | None = None

    @property
    def stays_kept(self) -> bool:
        """Whether no text, and no call of this turn, can break the rule once it holds."""
        return not (self.same or self.since or self.check)


Rules = Mapping[str, tuple[Rule, ...]]  # by the tool that they guard, or `reply`
