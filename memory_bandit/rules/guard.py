"""What a guard is: given an action and the record, it allows, stops, needs a call, or asks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import UTC, datetime
from enum import IntEnum, auto
from functools import partial
from itertools import groupby
from typing import Any, ClassVar, Literal, NamedTuple

from memory_bandit.common.tool_names import REPLY, alternatives, declared_name
from memory_bandit.common.waiting import Waiting, as_waiting
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments, Json
from memory_bandit.rules.record import Record, Span


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A call that is due, or an answer: its name is then `reply`, and its one argument `text`."""

    name: str
    arguments: Arguments
    given: Json = field(default_factory=dict)  # the arguments as they were written
    # The harness calls with an entry's `args`, or on the target that an entry's `arg` names.
    by: Literal["model", "args", "arg", "author"] = "model"
    owed: str | None = None  # the `tool_name` of the obligation in force
    instructions: str = ""
    say: Wording = field(default_factory=lambda: Wording("en"))  # the thread's language
    view: Callable[[], Any] = lambda: None  # makes the `View` for an author's function
    in_bank: Callable[[], Record] = Record  # the calls of all the threads of the thread's bank
    question: Callable[[], str] = str  # the tool's own, if it has one
    description: Callable[[], str | None] = lambda: None  # the author's, for people
    # Collects the `or_say` sentences that must open an answer. With None, those rules stop it.
    caveats: list[str] | None = None
    now: Callable[[], datetime] = lambda: datetime.now(UTC)

    @property
    def args(self) -> Json:
        """The validated arguments, as JSON values."""
        return self.arguments.shown

    def records_within(self, span: Span, own: Record) -> list[Record]:
        """Return the records that must each keep a limit. A bank's has no supposed calls."""
        return [own, self.in_bank()] if span == "bank" else [own]


@dataclass(frozen=True)
class Stop:
    reason: str  # for the model
    _: KW_ONLY
    restates_rule: bool = False  # the reason tells no more than the author's own would
    rule: str = ""  # the name of the one that is broken


@dataclass(frozen=True)
class MissingCall(Stop):
    """A stop that a successful call would lift."""

    tool_name: str  # a tool, or alternatives joined by ` OR `


@dataclass(frozen=True)
class Question(Stop):
    """A stop that the user's yes would lift."""

    text: str


Objections = Sequence[Stop]  # none allows the action


class Stage(IntEnum):
    """The order of guards. Each can count on all those of earlier stages having allowed."""

    OFFER = auto()  # may this tool be used now?
    FORM = auto()  # has the answer its type?
    RECORD = auto()  # do the earlier calls allow it?
    AUTHOR = auto()  # does the author's own code?
    SOURCES = auto()  # were its values copied?
    CONFIRMATION = auto()  # has the user said yes?
    PERSON = auto()  # last, so that nobody is asked about a call that would be stopped


class Label(NamedTuple):
    """What an author may say of any rule."""

    name: str
    reason: str = ""
    shadow: bool = False  # its breaches are only recorded
    is_about_a_need: bool = False  # the rule is an `after` and no more

    def applied(self, stop: Stop) -> Stop:
        # The reason may not be true until the missing call has been made.
        if isinstance(stop, MissingCall) and not self.is_about_a_need:
            return replace(stop, rule=self.name)
        own = "" if self.reason and stop.restates_rule else stop.reason
        return replace(stop, rule=self.name, reason=f"{self.reason} {own}".strip())


class Guard(ABC):
    stage: ClassVar[Stage] = Stage.RECORD
    keyword: ClassVar[str] = ""  # the argument of `Agent` that it stands for
    reason_says_it_all: ClassVar[bool] = True  # given the author's, `describe` adds nothing

    @property
    def label(self) -> Label:
        return Label(self.keyword)

    @abstractmethod
    def judge(self, action: Proposal, record: Record) -> Objections | Waiting[Objections]: ...

    def describe(self, tool: str | None, say: Wording) -> str:
        """Word the guard for the system prompt. `tool` is None for the answer."""
        return ""

    @property
    def prerequisites(self) -> Sequence[str]:
        """The tools that it may need a call of."""
        return ()

    @property
    def watched(self) -> Sequence[str] | None:
        """The tools whose calls can change its verdict, or None for any."""
        return None

    @property
    def limit_span(self) -> Span | None:
        """For a limit, how far it counts. A limit also counts the calls of other threads."""
        return None

    def arguments_read(self, tool: str) -> Sequence[str]:
        """For a limit, name the arguments that it reads of a watched tool's earlier calls."""
        return ()

    def is_met_for_good(self, record: Record) -> bool:
        """Return whether it will allow any action, whatever else this turn brings."""
        return False


Guards = Mapping[str, Sequence[Guard]]  # by the tool that they guard, or `reply`


def in_mode(guards: Guards, *, shadow: bool) -> dict[str, list[Guard]]:
    chosen = {tool: [g for g in own if g.label.shadow == shadow] for tool, own in guards.items()}
    return {tool: own for tool, own in chosen.items() if own}


def in_words(guards: Guards, say: Wording) -> list[str]:
    """Word the guards for a model. An author's reason stands in for an expression or a limit."""
    lines = []
    for name, own in guards.items():
        tool = None if name == REPLY else declared_name(name)
        for guard in own:
            reason = guard.label.reason
            if not (reason and guard.reason_says_it_all):
                lines.append(guard.describe(tool, say))
            if reason:
                lines.append(say("rules.reason", tool=tool, reason=reason))
    return list(dict.fromkeys(filter(None, lines)))


class Judgement(NamedTuple):
    stage: Stage
    stops: Objections

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(stop.reason for stop in self.stops))

    @property
    def rules(self) -> list[str]:
        return list(dict.fromkeys(stop.rule for stop in self.stops))

    @property
    def missing(self) -> list[str]:
        return list(
            dict.fromkeys(one.tool_name for one in self.stops if isinstance(one, MissingCall))
        )

    def for_the_model(self, say: Wording) -> str:
        """Word a stopped call. The missing call is asked for only if it would be enough."""
        mendable = all(isinstance(stop, MissingCall) for stop in self.stops)
        first = map(declared_name, alternatives(self.missing[0])) if mendable else ()
        return say("rules.call_stopped", reasons=self.reasons, first=list(first))


def judged(guards: Sequence[Guard], action: Proposal, record: Record) -> Waiting[Judgement | None]:
    return first_objections((guard, partial(guard.judge, action, record)) for guard in guards)


def first_objections(
    guards: Iterable[tuple[Guard, Callable[[], Objections | Waiting[Objections]]]],
) -> Waiting[Judgement | None]:
    """Ask each guard, and give all the verdicts of the first stage that has any."""
    in_order = sorted(guards, key=lambda one: one[0].stage)
    for stage, peers in groupby(in_order, key=lambda one: one[0].stage):
        stops: list[Stop] = []
        for guard, judge in peers:
            stops += map(guard.label.applied, (yield from as_waiting(judge())))
        if stops:
            return Judgement(stage, stops)
    return None
