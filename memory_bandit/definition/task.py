"""A task is an agent's world: a value made of a few pure functions."""

import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from langgraph.errors import GraphBubbleUp
from pydantic import BaseModel

from memory_bandit.common.redaction import redact
from memory_bandit.errors import InputError, MemoryBanditError
from memory_bandit.memory.associative.spatial import MAX_EVENT_TEXT, Event, Tile
from memory_bandit.memory.note import StartingNote
from memory_bandit.tools.view import View

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

World = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Briefing:
    """What the model is told as a turn begins, and the workflow that the turn runs.

    Attributes:
        text: What the model is told.
        workflow: The workflow to run.
        short: Stands in for the text after the next summary, if a newer briefing exists.
        counts: `False` for an exchange that is no turn, such as a quiz.
        pauses: `True` to stop the run after this round, until the thread is resumed.
        afresh: `True` to begin as a new thread on the same bank would: with no history, core
            context, plan or scratchpad. The notes, the schedule and the record stay.
    """

    text: str = ""
    workflow: str = "main"
    short: str | None = None
    counts: bool = True
    pauses: bool = False
    afresh: bool = False


@dataclass(frozen=True)
class Progress:
    """Where a world stands.

    Attributes:
        status: `running` starts another turn, `waiting` needs a message first, and `done` ends the
            run. A message to a `done` thread starts another turn.
        score: The result so far.
        reward: What was earned so far, for learning. Default: the score.
        figures: What the model is shown by `bandit_statistics`.
        picture: Lines of text for the live view, notebooks and the report. The model never sees
            them.
    """

    status: Literal["running", "waiting", "done"] = "waiting"
    score: float | None = None
    reward: float | None = None
    figures: Mapping[str, object] = field(default_factory=dict)
    picture: str | None = None

    def __post_init__(self) -> None:
        if self.status not in ("running", "waiting", "done"):
            raise InputError(f"A status is running, waiting or done, not {self.status!r}.")


def _the_message(view: View) -> list[Event]:
    said = (view.message or "").strip()
    return [Event(said[:MAX_EVENT_TEXT])] if said else []


@dataclass(frozen=True, kw_only=True)
class Task:
    """An agent's world. Give only the functions that you need; the defaults make a conversation.

    A world is a dict of JSON values. Actions are ordinary tools that return a new one.

    Attributes:
        start: `start(view, options)` gives a new thread's world.
        notes: `notes(view)` gives a new thread's starting notes, each a `title` and a `text`.
            One may have a `number` from 9000 to 9999 for its id, and `read_only` set to `False`.
        brief: `brief(view)` gives the `Briefing` as a turn begins.
        perceive: `perceive(view)` gives the tiles and events in view, for associative memory.
            Default: the user's message.
        take_reply: `take_reply(view, text)` gives the world when a `reply` is met.
        end_turn: `end_turn(view)` gives the world after the workflow, also of a missed turn.
        progress: `progress(world)` gives the `Progress`, whenever that is needed.
        options: A pydantic model that checks what `start` is given, and gives Studio a form for it.
        world_type: A `TypedDict` that edits of the world made in Studio must fit.
        tools: Tools that any agent with this task has, beside its own.
        subtools: The same for subtools.
        workflows: Those that its briefings name. An agent's own of the same name replace them.
        keywords: Words that `imagine_keywords` may suggest from the start, by language.
        players: Rule-based chat models by name, each made by a function. With no key, the first is
            the default model.
        dated: `False` keeps dates from the model, so that a seed repeats a game on any day.
    """

    start: Callable[[View, dict[str, Any]], World] = lambda view, options: {}
    notes: Callable[[View], Sequence[StartingNote | Mapping[str, Any]]] = lambda view: ()
    brief: Callable[[View], Briefing] = lambda view: Briefing()
    perceive: Callable[[View], Sequence[Tile | Event]] = _the_message
    take_reply: Callable[[View, str], World] = lambda view, text: view.world
    end_turn: Callable[[View], World] = lambda view: view.world
    progress: Callable[[World], Progress] = lambda world: Progress()
    options: type[BaseModel] | None = None
    world_type: Any = None
    tools: Sequence[Any] = field(default=(), hash=False)
    subtools: Mapping[str, Any] = field(default_factory=dict, hash=False)
    workflows: Mapping[str, Any] = field(default_factory=dict, hash=False)
    keywords: Mapping[str, Sequence[str]] = field(default_factory=dict, hash=False)
    players: Mapping[str, Callable[[], "BaseChatModel"]] = field(default_factory=dict, hash=False)
    dated: bool = True

    def __post_init__(self) -> None:
        kinds = {"start": dict, "take_reply": dict, "end_turn": dict, "brief": Briefing}
        kinds |= {"progress": Progress, "notes": object, "perceive": object}
        for name, kind in kinds.items():
            if (function := getattr(self, name)) is not getattr(Task, name):
                object.__setattr__(self, name, _returning(kind, function, name))


def _returning(kind: type[T], function: Callable[..., object], name: str) -> Callable[..., T]:
    """Name a forgotten `return` here, before its None is saved or fails somewhere else."""

    def checked(*arguments: object) -> T:
        with reporting_user_errors(f"The task's {name}"):
            value = function(*arguments)
        if not isinstance(value, kind):
            given = type(value).__name__
            raise InputError(f"The task's {name} must return a {kind.__name__}, not {given}.")
        return value

    return checked


@contextmanager
def reporting_user_errors(what: str) -> Iterator[None]:
    """Report an exception of the author's code. The step is not saved, so a fix can resume it."""
    try:
        yield
    except (MemoryBanditError, GraphBubbleUp):
        raise
    except Exception as error:
        holds_a_key = redact(str(error)) != str(error)
        raise user_code_error(what, error) from (None if holds_a_key else error)


def user_code_error(what: str, error: BaseException) -> MemoryBanditError:
    frames, package = traceback.extract_tb(error.__traceback__), str(Path(__file__).parents[1])
    theirs = [one for one in frames if not one.filename.startswith((package, "<string>"))]
    frame = (theirs or frames)[-1]
    said = redact(f"{type(error).__name__}: {error}")[:2000]
    where = f"{Path(frame.filename).name}, line {frame.lineno}"
    return MemoryBanditError(f"{what} raised {said} ({where}). Correct it, and resume the thread.")
