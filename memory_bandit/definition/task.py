"""A task is an agent's world: a value made of a few pure functions."""

import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from langgraph.errors import GraphBubbleUp
from pydantic import BaseModel

from memory_bandit.errors import InputError, MemoryBanditError
from memory_bandit.memory.associative.spatial import MAX_EVENT_TEXT, Event, Tile
from memory_bandit.memory.note import StartingNote
from memory_bandit.redaction import redact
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
    pauses: bool = False  # stop the run after this round, until the thread is resumed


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
        kinds = {"start": dict, "take_reply": dict, "end_turn": dict, "brief": Briefing}
        kinds |= {"progress": Progress, "notes": object, "perceive": object}
        for name, kind in kinds.items():
            if (function := getattr(self, name)) is not getattr(Task, name):
                object.__setattr__(self, name, _returning(kind, function, name))


def _returning(kind: type[T], function: Callable[..., object], name: str) -> Callable[..., T]:
    """Name a forgotten `return` here, before its None is saved or fails somewhere else."""

    def checked(*arguments: object) -> T:
        with authors_code(f"The task's {name}"):
            value = function(*arguments)
        if not isinstance(value, kind):
            given = type(value).__name__
            raise InputError(f"The task's {name} must return a {kind.__name__}, not {given}.")
        return value

    return checked


@contextmanager
def authors_code(what: str) -> Iterator[None]:
    """Report an exception of the author's code. The step is not saved, so a fix can resume it."""
    try:
        yield
    except (MemoryBanditError, GraphBubbleUp):
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        said = f"{type(error).__name__}: {error}"
        where = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise MemoryBanditError(
            f"{what} raised {redact(said)[:2000]} ({where}). Correct it, and resume the thread."
        ) from (error if redact(said) == said else None)
