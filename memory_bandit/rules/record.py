"""The record: every attempt to call a tool, and every text with its author."""

import json
import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, Self

from memory_bandit.events import Outcome
from memory_bandit.rules.arguments import Arguments, Json, as_number
from memory_bandit.rules.values import folded

NEVER = -1
# Characters of a tool's own text that are kept, unless the model is shown more.
MAX_RECORDED_RESULT = 1_000_000

SUCCEEDED: tuple[Outcome, ...] = ("ok",)
MAY_HAVE_SUCCEEDED: tuple[Outcome, ...] = ("ok", "unknown")
STARTED: tuple[Outcome, ...] = ("ok", "failed", "unknown")

_summing = threading.Lock()  # a parent graph's visits may read one record side by side


@dataclass(frozen=True)
class Attempt:
    """One call on the record.

    Attributes:
        name: The tool, or a subtool's path.
        args: JSON values, after validation and with the defaults. A `SecretStr` is masked.
        result: The tool's own text or error, up to 1,000,000 characters, whatever `max_result` cuts
            for the model. It is empty if the tool gave none.
        turn: The turn's number.
        outcome: `ok`, `failed`, `stopped` or `unknown`.
    """

    name: str
    args: dict[str, Any]
    result: str
    turn: int
    outcome: Outcome = "ok"

    @property
    def data(self) -> Any:
        """The JSON value that the tool returned or wrote, unless that was cut. Otherwise `None`."""
        try:
            return json.loads(self.result)
        except (ValueError, RecursionError):
            return None


@dataclass(frozen=True)
class Message:
    """What the user said, or was told."""

    role: Literal["user", "assistant"]
    text: str
    turn: int


@dataclass(frozen=True)
class Text:
    """A text that the model may copy from, or, if its own, one that it gave a tool to keep."""

    author: Literal["user", "author", "tool", "model"]
    text: str
    asked: str = ""  # for a result, the model's arguments
    tool: str = ""  # whose result it is

    @cached_property
    def folded(self) -> str:
        return folded(self.text)


class Record:
    """It only grows. A place is an index into `attempts`."""

    def __init__(self) -> None:
        self.attempts: list[Attempt] = []
        self.calls: list[Attempt] = []  # the successful ones
        self.messages: list[Message] = []
        self.texts: list[Text] = []
        self.texts_seen = 0  # how many of them came before the model's latest reply
        self.withheld: set[str] = set()  # the user's messages that a check stopped
        self.turn_began = 0  # the place of this turn's first attempt
        self._first_try_began = 0
        self.question: Json | None = None  # the reply that asks for a yes, until a message comes
        self.question_was_dropped = False  # the user's last message was no yes to it
        self.policy: list[Json] = []  # the rules that the latest turn ran under
        self._approvals: set[object] = set()
        self._confirmations = Counter[object]()
        self._arguments: list[Arguments] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        self._last_overlapped: dict[str, int] = {}
        # For each kind of question: how many attempts are indexed, and the latest by answer.
        self._indexes: dict[object, tuple[int, dict[tuple[str, ...], int]]] = {}
        self._totals: dict[object, tuple[int, dict[tuple[str, ...], Decimal]]] = {}

    def copy(self) -> Self:
        """Give a record that can grow apart from this one."""
        twin = copy(self)
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        twin._places = defaultdict(list, {tool: [*own] for tool, own in self._places.items()})
        twin._indexes, twin._totals = {}, {}
        return twin

    def begin_turn(self, *, retry: bool = False) -> None:
        """Begin a turn. One that tries a missed message again must not forget what was done."""
        self.turn_began = len(self.attempts)
        if not retry:
            self._first_try_began = self.turn_began
        self._approvals.clear()
        self._confirmations.clear()

    def start_of(self, span: Literal["thread", "turn"]) -> int:
        return self._first_try_began if span == "turn" else 0

    def begin_visit(self) -> None:
        """Number all earlier turns 0, since each visit of a parent graph counts its own from 1."""
        lists: list[list[Any]] = [self.attempts, self.calls, self.messages]
        for entries in lists:
            entries[:] = [replace(one, turn=0) if one.turn else one for one in entries]

    def add(self, attempt: Attempt, arguments: Arguments, overlapped: Collection[str] = ()) -> None:
        """Add an attempt, which began while earlier calls of the tools `overlapped` still ran."""
        place = len(self.attempts)
        self._arguments.append(arguments)
        self.attempts.append(attempt)
        self._places[attempt.name].append(place)
        self._last_overlapped |= dict.fromkeys(overlapped, place)
        if attempt.outcome == "ok":
            self.calls.append(attempt)
        self._approvals.clear()  # an approval is for the next attempt
        if self._confirmations:
            self._confirmations -= Counter([(attempt.name, arguments.keys())])

    def confirm(self, tool: str, arguments: Arguments) -> None:
        self._confirmations[tool, arguments.keys()] += 1

    def is_confirmed(self, tool: str, arguments: Arguments) -> bool:
        """Tell whether the user has said yes to this very call, and no attempt has used that up."""
        return self._confirmations[tool, arguments.keys()] > 0

    def approve(self, tool: str, arguments: Arguments) -> None:
        self._approvals.add((tool, arguments.keys()))

    def is_approved(self, tool: str, arguments: Arguments) -> bool:
        """Tell whether a person has allowed this very call, and no attempt has used that up."""
        return (tool, arguments.keys()) in self._approvals

    def latest(
        self, tool: str, outcomes: tuple[Outcome, ...], agreeing: Mapping[str, str] | None = None
    ) -> int:
        """Find the place of the tool's last such attempt, or `NEVER`, as fast in any turn.

        `agreeing` maps names of its arguments to the `Arguments.key` that each must have.
        """
        wanted, places = agreeing or {}, self._places[tool]
        question = (tool, outcomes, *wanted)
        indexed, index = self._indexes.get(question, (0, {}))
        for place in (new := places[indexed:]):
            if self.attempts[place].outcome in outcomes:
                index[tuple(map(self._arguments[place].key, wanted))] = place
        self._indexes[question] = indexed + len(new), index
        return index.get(tuple(wanted.values()), NEVER)

    def total(
        self,
        tool: str,
        agreeing: Mapping[str, str],
        of: str | None,
        span: Literal["thread", "turn"] = "thread",
    ) -> Decimal:
        """Count the tool's calls that may have succeeded, or add up an argument of theirs.

        It is as fast in any turn. A negative amount counts as 0, so that it makes no room.
        """
        question, places = (tool, of, span, *agreeing), self._places[tool]
        first = bisect_left(places, self.start_of(span))
        with _summing:
            summed, sums = self._totals.get(question, (first, {}))
            for place in (new := places[summed:]):
                if (attempt := self.attempts[place]).outcome in MAY_HAVE_SUCCEEDED:
                    key = tuple(map(self._arguments[place].key, agreeing))
                    amount = (as_number(attempt.args.get(of)) or 0) if of else 1
                    sums[key] = sums.get(key, Decimal(0)) + max(amount, 0)
            if span == "thread":
                self._totals[question] = summed + len(new), sums
        return sums.get(tuple(agreeing.values()), Decimal(0))

    def latest_effect(self, tool: str) -> int:
        """Find the last place at which the tool may have acted. An overdue call acts late."""
        return max(self.latest(tool, MAY_HAVE_SUCCEEDED), self._last_overlapped.get(tool, NEVER))
