"""A game that cannot be won without notes.

mbw run examples/dungeon/dungeon.py:dungeon
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from memory_bandit import Agent, Briefing, Entry, Progress, Task, ToolResult, View, inline_tool

sys.path.insert(0, str(Path(__file__).parent))  # so that it also loads from another program
from dungeon_layout import Options, Room, rooms_of
from dungeon_players import scripted_player
from dungeon_words import by_language, wording

World = dict[str, Any]

_MARKS = {"clue": "?", "change": "?", "door": "D", "chest": "C"}


def _start(view: View, options: dict[str, Any]) -> World:
    rooms = rooms_of(view.seed, Options.model_validate(options))
    return {"rooms": [[*room] for room in rooms], "at": 0, "opened": {}}


def _room(world: World, back: int = 0) -> Room:
    return Room(*world["rooms"][world["at"] - back])


def _is_over(world: World) -> bool:
    return bool(world["at"] == len(world["rooms"]))


def _choices(view: View) -> list[str]:
    names = {"door": "keys", "chest": "ways_out"}.get(_room(view.world).kind, "ways")
    return [*wording(view.lang).data(f"dungeon.{names}")]


def _brief(view: View) -> Briefing:
    say, world = wording(view.lang), view.world
    if _is_over(world):
        return Briefing(say("dungeon.over"), workflow="talk", counts=False)
    room = _room(world)
    sign = say(
        "dungeon.sign",
        colour=say.data("dungeon.colours")[room.colour],
        animal=say.data("dungeon.animals")[room.animal],
    )
    keys = say.data("dungeon.keys")
    sight = say(f"dungeon.rooms.{room.kind}", sign=sign, key=keys[room.key])
    returns = room.expedition == 2 and (not world["at"] or _room(world, back=1).expedition == 1)
    text = say("dungeon.turn", returns=returns, sight=sight, choices=_choices(view))
    return Briefing(text, afresh=returns)


def _try_key(view: View, key: str) -> ToolResult:
    say = wording(view.lang)
    opens = key == say.data("dungeon.keys")[_room(view.world).key]
    view.world["opened"][str(view.world["at"])] = opens
    return ToolResult(say("dungeon.opens" if opens else "dungeon.jams"), world=view.world)


def _named(text: str, choices: list[str]) -> str | None:
    """Return the one choice that the text names, as "the iron key" names "iron"."""
    named = [one for one in choices if one in text.casefold()]
    return named[0] if len(named) == 1 else None


@inline_tool(description=by_language("dungeon.tools.choose"), privileged=True)
def choose(view: View, name: str) -> ToolResult:
    say, choices = wording(view.lang), _choices(view)
    if not (choice := _named(name, choices)):
        return ToolResult(say("dungeon.no_such_choice", choices=choices), ok=False)
    is_a_key = _room(view.world).kind == "door"
    return _try_key(view, choice) if is_a_key else ToolResult(say("dungeon.walks_on"))


@inline_tool(description=by_language("dungeon.tools.reach"))
def reach(view: View, key: str) -> ToolResult:
    say, world = wording(view.lang), view.world
    if _is_over(world) or _room(world).kind != "chest" or str(world["at"]) in world["opened"]:
        return ToolResult(say("dungeon.nothing_to_reach"), ok=False)
    if not (choice := _named(key, keys := say.data("dungeon.keys"))):
        return ToolResult(say("dungeon.no_such_choice", choices=keys), ok=False)
    return _try_key(view, choice)


def _end_turn(view: View) -> World:
    """Go on to the next room, also after a missed turn."""
    return view.world | {"at": view.world["at"] + (not _is_over(view.world))}


def _progress(world: World) -> Progress:
    rooms, opened = [Room(*one) for one in world["rooms"]], world["opened"]
    locks, won = sum(one.kind in ("door", "chest") for one in rooms), sum(opened.values())

    def mark(at: int) -> str:
        tried = {True: "o", False: "x"}.get(opened.get(str(at)), ".")
        return "@" if at == world["at"] else tried if at < world["at"] else _MARKS[rooms[at].kind]

    rows = {
        number: "".join(mark(at) for at, one in enumerate(rooms) if one.expedition == number)
        for number in (1, 2)
    }
    return Progress(
        status="done" if _is_over(world) else "running",
        score=round(100 * won / locks, 1) if locks else 0,
        reward=won,
        picture="\n".join(f"{number} {row}" for number, row in rows.items() if row),
    )


DUNGEON = Task(
    start=_start,
    brief=_brief,
    end_turn=_end_turn,
    progress=_progress,
    options=Options,
    tools=[choose],
    subtools={"/pack": {"description": by_language("dungeon.pack"), "tools": [reach]}},
    workflows={"talk": ["reply"]},
    players={
        "scripted": partial(scripted_player, uses_notes=True),
        "scripted-no-notes": partial(scripted_player, uses_notes=False),
    },
    dated=False,
)

MOVE: Entry = {"tool_name": "choose", "tools_name": "all_tools", "pin": "write"}
WRITE: Entry = {"tool_name": "memory_new", "prob": 0.4, "pin": "stack"}
SEARCH: Entry = {"tool_name": "memory_semantic_search", "prob": 0.5, "pin": "stack"}

dungeon: Agent[Any] = Agent(
    "dungeon",
    instructions=by_language("dungeon.instructions"),
    task=DUNGEON,
    workflows={"main": [SEARCH, MOVE, WRITE]},
    defaults={"summary_threshold": 1000},
)
searching: Agent[Any] = dungeon.replace(workflows={"main": [SEARCH | {"prob": 1}, MOVE, WRITE]})
