"""A task is an agent's world: a value made of a few pure functions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from memory_bandit.errors import InputError
from memory_bandit.memory.associative.spatial import MAX_EVENT_TEXT, Event, Tile
from memory_bandit.memory.note import StartingNote
from memory_bandit.tools.tool import View

World = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Briefing:
    """What the model is told as a turn begins, and the workflow that the turn runs."""

    text: str = ""
    workflow: str = "main"
    short: str | None = None  # stands in for the text once a newer briefing exists
    counts: bool = True  # False for an exchange that is no turn, such as a quiz


@dataclass(frozen=True)
class Progress:
    """Where a world stands. `running` starts another turn; `waiting` needs the user first."""

    status: Literal["running", "waiting", "done"] = "waiting"
    score: float | None = None
    reward: float | None = None  # earned so far, for learning; the score if left out
    figures: Mapping[str, object] = field(default_factory=dict)  # for `bandit_statistics`
    picture: str | None = None  # the world as lines of text, for people only

    def __post_init__(self) -> None:
        if self.status not in ("running", "waiting", "done"):
            raise InputError(f"A status is running, waiting or done, not {self.status!r}.")


def _the_message(view: View) -> list[Event]:
    said = (view.message or "").strip()
    return [Event(said[:MAX_EVENT_TEXT])] if said else []


@dataclass(frozen=True, kw_only=True)
class Task:
    """Give only the functions that you need; the defaults make a conversation.

    A world is a dict of JSON values. Actions are ordinary tools that return a new one.
    """

    start: Callable[[View, dict[str, Any]], World] = lambda view, options: {}
    notes: Callable[[View], Sequence[StartingNote | Mapping[str, str]]] = lambda view: ()
    brief: Callable[[View], Briefing] = lambda view: Briefing()
    perceive: Callable[[View], Sequence[Tile | Event]] = _the_message  # for associative memory
    take_reply: Callable[[View, str], World] = lambda view, text: view.world
    end_turn: Callable[[View], World] = lambda view: view.world
    progress: Callable[[World], Progress] = lambda world: Progress()
    options: type[BaseModel] | None = None  # checks and describes what `start` is given
    world_type: Any = None  # a TypedDict, which edits of the world made in Studio must fit

    def __post_init__(self) -> None:
        kinds = {"start": dict, "take_reply": dict, "end_turn": dict}
        for name, kind in (kinds | {"brief": Briefing, "progress": Progress}).items():
            if (function := getattr(self, name)) is not getattr(Task, name):
                object.__setattr__(self, name, _returning(kind, function, name))


def _returning(kind: type[T], function: Callable[..., object], name: str) -> Callable[..., T]:
    """A forgotten `return` is named here, before it is saved or fails somewhere else."""

    def checked(*arguments: object) -> T:
        if not isinstance(value := function(*arguments), kind):
            given = type(value).__name__
            raise InputError(f"The task's {name} must return a {kind.__name__}, not {given}.")
        return value

    return checked
