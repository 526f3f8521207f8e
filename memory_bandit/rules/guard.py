"""What a guard is: given an action and the record, it allows, stops, needs a call, or asks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from itertools import groupby
from typing import Any, ClassVar, Literal, NamedTuple

from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments, Json
from memory_bandit.rules.record import Record
from memory_bandit.waiting import Waiting, as_waiting


@dataclass(frozen=True, kw_only=True)
class Action:
    """A call that is due, or an answer: its name is then `reply`, and its one argument `text`."""

    name: str
    arguments: Arguments
    given: Json = field(default_factory=dict)  # the arguments as they were written
    # The harness calls with an entry's `args`, or on the target that an entry's `arg` names.
    by: Literal["model", "args", "arg"] = "model"
    owed: str | None = None  # the `tool_name` of the obligation in force
    resumed: bool = False  # a cancel or a kill cut this very call short
    instructions: str = ""
    say: Wording = field(default_factory=lambda: Wording("en"))  # the thread's language
    view: Callable[[], Any] = lambda: None  # makes the `View` for an author's function

    @property
    def args(self) -> Json:
        """The validated arguments, as JSON values."""
        return self.arguments.shown


@dataclass(frozen=True)
class Stop:
    reason: str  # for the model


@dataclass(frozen=True)
class Need(Stop):
    """A stop that a successful call would lift."""

    tool_name: str  # a tool, or alternatives joined by ` OR `


@dataclass(frozen=True)
class Ask:
    """A person must decide."""


Verdicts = Sequence[Stop | Ask]  # none allows the action


class Stage(IntEnum):
    """The order of guards. Each can count on all those of earlier stages having allowed."""

    OFFER = auto()  # may this tool be used now?
    FORM = auto()  # has the answer its type?
    RECORD = auto()  # do the earlier calls allow it?
    AUTHOR = auto()  # does the author's own code?
    SOURCES = auto()  # were its values copied?
    PERSON = auto()  # last, so that nobody is asked about a call that would be stopped


class Guard(ABC):
    stage: ClassVar[Stage] = Stage.RECORD

    @abstractmethod
    def judge(self, action: Action, record: Record) -> Verdicts | Waiting[Verdicts]: ...

    def describe(self, tool: str | None, say: Wording) -> str:
        """Word the guard for the system prompt. `tool` is None for the answer."""
        return ""

    @property
    def prerequisites(self) -> Sequence[str]:
        """The tools that it may need a call of."""
        return ()

    def is_met_for_good(self, record: Record) -> bool:
        """Tell whether it will allow any action, whatever else this turn brings."""
        return False


Guards = Mapping[str, Sequence[Guard]]  # by the tool that they guard, or `reply`


class Judgement(NamedTuple):
    stage: Stage
    verdicts: Verdicts


def judged(guards: Sequence[Guard], action: Action, record: Record) -> Waiting[Judgement | None]:
    """Give all the verdicts of the first stage that has any, or None to allow the action."""
    in_order = sorted(guards, key=lambda guard: guard.stage)
    for stage, peers in groupby(in_order, key=lambda guard: guard.stage):
        verdicts: list[Stop | Ask] = []
        for guard in peers:
            verdicts += yield from as_waiting(guard.judge(action, record))
        if verdicts:
            return Judgement(stage, verdicts)
    return None
