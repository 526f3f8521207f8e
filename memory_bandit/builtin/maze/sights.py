"""The 5×5 view as tiles and events, for a game with associative memory."""

from itertools import product

from memory_bandit import Event, Tile, Wording
from memory_bandit.builtin.maze import world
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import (
    BEAR,
    FLOOR,
    GOAL,
    SIGHT,
    START,
    SWORD,
    WALL,
    Point,
    Rows,
)
from memory_bandit.builtin.maze.world import Maze, Result

ARENA_SIDE = 3

_THINGS = {START: "start", GOAL: "goal", BEAR: "bear", SWORD: "sword"}
_POIGNANCY = {"bear": 8, "goal": 8, "sword": 7, "dead_end": 2}
# The results worth remembering: what each was about, and its poignancy.
_DEEDS: dict[Result, tuple[str, int]] = {
    "mauled": ("bear", 10),
    "lost": ("bear", 10),
    "won": ("bear", 9),
    "took": ("sword", 8),
    "blocked": ("wall", 2),
}


def tiles_in_view(maze: Maze, say: Wording) -> list[Tile]:
    rows, (x, y) = world.current_rows(maze), world.position(maze)
    width, height = grid.size(rows)
    tiles = []
    for dy, dx in product(range(-SIGHT, SIGHT + 1), repeat=2):
        point = (x + dx, y + dy)
        if not (0 <= point[0] < width and 0 <= point[1] < height):
            continue
        thing = _thing(rows, point)
        deeds = _deeds(maze, say) if point == (x, y) else []
        tiles.append(
            Tile(
                _address(rows, point, thing, say),
                position=point,
                distance=abs(dx) + abs(dy),
                collision=grid.tile(rows, point) in (WALL, BEAR),
                events=[*deeds, *_presence(thing, point, say)],
            )
        )
    return tiles


def _thing(rows: Rows, point: Point) -> str | None:
    symbol = grid.tile(rows, point)
    ways_out = sum(grid.tile(rows, side) != WALL for side in grid.neighbours(point))
    if symbol == FLOOR and ways_out == 1:
        return "dead_end"
    return _THINGS.get(symbol)


def _address(rows: Rows, point: Point, thing: str | None, say: Wording) -> str:
    """Return a tile's address.

    An arena is a square named after its top left tile, and a sector is a quarter of the map.
    """
    left, top = (value - value % ARENA_SIDE for value in point)
    width, height = grid.size(rows)
    south, east = 2 * (top + 1) >= height, 2 * (left + 1) >= width
    names = [say("maze.sights.world"), say.data("maze.sights.sectors")[south][east]]
    return ":".join([*names, f"x{left}y{top}", *([_name(thing, say)] if thing else [])])


def _presence(thing: str | None, point: Point, say: Wording) -> list[Event]:
    if thing is None or thing not in _POIGNANCY:
        return []
    name = _name(thing, say)
    text = say("maze.sights.presence", thing=name, position=point)
    terms = {"subject": name, "predicate": _verb("is_at", say), "object": str(point)}
    return [Event(text, poignancy=_POIGNANCY[thing], **terms)]


def _deeds(maze: Maze, say: Wording) -> list[Event]:
    if maze["last"] is None or (result := maze["last"]["result"]) not in _DEEDS:
        return []
    thing, poignancy = _DEEDS[result]
    text, name, verb = say(f"maze.results.{result}"), _name(thing, say), _verb(result, say)
    if result not in ("won", "took"):
        terms = {"subject": _name("player", say), "predicate": verb, "object": name}
    else:
        place = world.points(maze["killed"] if result == "won" else maze["taken"])[-1]
        terms = {"subject": name, "predicate": verb, "object": str(place)}
        terms["ends"] = _verb("is_at", say)
    return [Event(text, poignancy=poignancy, **terms)]


def _verb(name: str, say: Wording) -> str:
    return say(f"maze.sights.verbs.{name}")


def _name(thing: str, say: Wording) -> str:
    return say(f"maze.sights.things.{thing}")
