"""The record: every attempt to call a tool, and every text with its author."""

import json
import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, Self

from memory_bandit.events import Outcome
from memory_bandit.rules.arguments import Arguments, Json, as_number, folded, loosely
from memory_bandit.rules.note_trail import NoteTrail

NEVER = -1
# Characters of a tool's own text that are kept, unless the model is shown more.
MAX_RECORDED_RESULT = 1_000_000

Span = Literal["thread", "turn", "bank"]
# The attempts that a question is about. Only `acted` takes in those of other threads.
Counted = Literal["succeeded", "started", "acted"]
_indexing = threading.Lock()  # a parent graph's visits may read one record side by side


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
        may_have_acted: Whether limits count it: it succeeded, its outcome is unknown, or it raised
            anything but a `ToolException`.
        thread: The child's, if a child made the call. Its `result` is then empty.
        erased: Those of `args` and `result` from which something has been erased.
    """

    name: str
    args: dict[str, Any]
    result: str
    turn: int
    outcome: Outcome = "ok"
    may_have_acted: bool = False
    thread: str | None = None
    erased: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.outcome in ("ok", "unknown"):
            object.__setattr__(self, "may_have_acted", True)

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
    is_ours: bool = False  # the harness has written dates and ids into it
    hides_a_value: bool = False  # erased here, while the tool that was given it may hand it back

    @cached_property
    def folded(self) -> str:
        return folded(self.text)


@dataclass
class Matches:
    """The attempts that agree on some arguments."""

    latest: int = NEVER
    total: Decimal = Decimal(0)  # their number, or the sum of an argument
    is_incomplete: bool = False  # an amount in that sum has been erased
    is_assumed: bool = False  # one of them agrees only because its argument has been erased


@dataclass
class _Index:
    read: int  # how many of the tool's attempts
    # By the names of the arguments that are not erased, and then by their keys.
    matches: dict[tuple[str, ...], dict[tuple[str, ...], Matches]] = field(default_factory=dict)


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
        self.visit_that_waits = ""  # in a parent graph, for a yes or for staff
        self.notes = NoteTrail()
        self._approvals: set[object] = set()
        self._refusals: list[tuple[str, object]] = []  # of this turn
        self._confirmations = Counter[object]()
        self._arguments: list[Arguments] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        self._last_overlapped: dict[str, int] = {}
        self._indexes: dict[object, _Index] = {}  # one for each kind of question

    def copy(self) -> Self:
        """Return a record that can grow apart from this one."""
        twin = copy(self)
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        twin._places = defaultdict(list, {tool: [*own] for tool, own in self._places.items()})
        twin._indexes = {}
        return twin

    def continue_with(self, child: "Record") -> None:
        """Add a child's record to a copy. Its task is a model's words, and so no source."""
        for attempt, arguments in zip(child.attempts, child._arguments, strict=True):
            self.add(attempt, arguments)
        task = next((one for one in child.texts if one.author == "user"), None)
        self.texts_seen = len(self.texts) + max(child.texts_seen - bool(task), 0)
        self.texts += [one for one in child.texts if one is not task]

    def rename(self, names: Mapping[str, str]) -> None:
        """In a copy, give tools the names that another agent has for them."""
        for old in names.keys() & self._places.keys():
            for place in self._places[old]:
                self.attempts[place] = replace(self.attempts[place], name=names[old])
            self._places[names[old]] = sorted(self._places[names[old]] + self._places.pop(old))
            self.calls = [one for one in self.attempts if _is_counted(one, "succeeded")]

    def begin_turn(self, *, retry: bool = False) -> None:
        """Begin a turn. One that tries a missed message again must not forget what was done."""
        self.turn_began = len(self.attempts)
        if not retry:
            self._first_try_began = self.turn_began
        self._approvals.clear()
        self._refusals.clear()
        self._confirmations.clear()

    def start_of(self, span: Span) -> int:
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
        if attempt.thread:
            return
        if attempt.outcome == "ok":
            self.calls.append(attempt)
        self._approvals.clear()  # an approval is for the next attempt
        if self._confirmations:
            self._confirmations -= Counter([(attempt.name, arguments.keys())])

    def confirm(self, tool: str, arguments: Arguments) -> None:
        self._confirmations[tool, arguments.keys()] += 1

    def is_confirmed(self, tool: str, arguments: Arguments) -> bool:
        """Return whether the user has said yes to this very call since its last attempt."""
        return self._confirmations[tool, arguments.keys()] > 0

    def approve(self, tool: str, arguments: Arguments) -> None:
        self._approvals.add((tool, arguments.keys()))

    def is_approved(self, tool: str, arguments: Arguments) -> bool:
        """Return whether a person has allowed this very call, and no attempt has used that up."""
        return (tool, arguments.keys()) in self._approvals

    def refuse(self, tool: str, arguments: Arguments) -> None:
        self._refusals.append((tool, loosely(arguments.shown)))

    def is_refused(self, tool: str, arguments: Arguments) -> bool:
        """Return whether a person has refused this call in this turn, however it was spelled."""
        return (tool, loosely(arguments.shown)) in self._refusals

    def has_refusal(self, tool: str) -> bool:
        """Return whether a person has refused any call of the tool in this turn."""
        return any(name == tool for name, _ in self._refusals)

    def matching(
        self,
        tool: str,
        counted: Counted,
        agreeing: Mapping[str, str] | None = None,
        of: str | None = None,
        span: Span = "thread",
    ) -> Matches:
        """Find the tool's attempts that agree with a call, as fast in any turn.

        `agreeing` maps names of its arguments to the key that each must have: the `loose_key` for
        `acted`, and otherwise the `key`. An erased argument may have been anything, so it agrees.
        """
        wanted, places = agreeing or {}, self._places[tool]
        question, fresh = (tool, counted, of, *wanted), bisect_left(places, self.start_of(span))
        with _indexing:
            index = _Index(fresh)
            if span != "turn":
                index = self._indexes.setdefault(question, index)
            for place in places[index.read :]:
                self._enter(place, index, counted, wanted, of)
                index.read += 1
            by_names = index.matches.items()
            found = [
                m for names, own in by_names if (m := own.get(tuple(wanted[n] for n in names)))
            ]
        return Matches(
            max((one.latest for one in found), default=NEVER),
            sum((one.total for one in found), Decimal(0)),
            any(one.is_incomplete for one in found),
            any(one.is_assumed for one in found),
        )

    def _enter(
        self, place: int, index: _Index, counted: Counted, names: Collection[str], of: str | None
    ) -> None:
        attempt, arguments = self.attempts[place], self._arguments[place]
        if not _is_counted(attempt, counted):
            return
        known = tuple(name for name in names if name not in arguments.erased)
        keys = tuple(map(arguments.loose_key if counted == "acted" else arguments.key, known))
        matches = index.matches.setdefault(known, {}).setdefault(keys, Matches())
        matches.is_assumed = len(known) < len(names)
        # A negative amount counts as 0, so that it makes no room.
        matches.total += max(as_number(attempt.args.get(of)) or 0, 0) if of else 1
        matches.latest = place
        matches.is_incomplete |= of in arguments.erased

    def has_erased(self, place: int, names: Collection[str]) -> bool:
        return not self._arguments[place].erased.isdisjoint(names)

    def latest_effect(self, tool: str) -> int:
        """Find the last place at which the tool may have acted. An overdue call acts late."""
        return max(self.matching(tool, "acted").latest, self._last_overlapped.get(tool, NEVER))


def _is_counted(attempt: Attempt, counted: Counted) -> bool:
    if counted == "acted":
        return attempt.may_have_acted
    is_meant = attempt.outcome == "ok" if counted == "succeeded" else attempt.outcome != "stopped"
    return is_meant and not attempt.thread
