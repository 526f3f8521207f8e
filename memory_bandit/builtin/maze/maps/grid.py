"""A map as rows of symbols, and the paths through it."""

import heapq
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

Point = tuple[int, int]
Rows = Sequence[str]

WALL, FLOOR, START, GOAL, BEAR, SWORD, PLAYER, HIDDEN = SYMBOLS = tuple("#.SGB!@?")
WIDE_SYMBOLS = "■□ＳＧ◎△▼？"
STEPS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
SIGHT = 2
ORIENTATIONS = 8

_TO_WIDE = str.maketrans("".join(SYMBOLS), WIDE_SYMBOLS)
_TO_ASCII = str.maketrans(WIDE_SYMBOLS, "".join(SYMBOLS))
_PAIR = re.compile(r"[(\[]\s*(?:x\s*[=:]\s*)?(\d{1,6})\s*[,、]\s*(?:y\s*[=:]\s*)?(\d{1,6})\s*[)\]]")


def size(rows: Rows) -> Point:
    return len(rows[0]), len(rows)


def tile(rows: Rows, point: Point) -> str:
    """Return the symbol at a point. Outside the map is wall."""
    x, y = point
    return rows[y][x] if 0 <= y < len(rows) and 0 <= x < len(rows[y]) else WALL


def find(rows: Rows, *symbols: str) -> list[Point]:
    """Return where the symbols are, in reading order."""
    return [(x, y) for y, row in enumerate(rows) for x, found in enumerate(row) if found in symbols]


def step(point: Point, direction: str) -> Point:
    dx, dy = STEPS[direction]
    return point[0] + dx, point[1] + dy


def neighbours(point: Point) -> list[Point]:
    return [step(point, direction) for direction in STEPS]


def reach(point: Point) -> list[Point]:
    """Return the tiles that `fight` and `take` act on."""
    return [point, *neighbours(point)]


def painted(rows: Rows, symbols: Mapping[Point, str]) -> list[str]:
    changed = list(rows)
    for (x, y), symbol in symbols.items():
        changed[y] = changed[y][:x] + symbol + changed[y][x + 1 :]
    return changed


def window(rows: Rows, centre: Point) -> list[str]:
    """Return the 5×5 tiles around a point."""
    x, y = centre
    span = range(-SIGHT, SIGHT + 1)
    return ["".join(tile(rows, (x + dx, y + dy)) for dx in span) for dy in span]


def oriented(rows: Rows, orientation: int) -> list[str]:
    """Rotate the map. 0 to 3 are quarter turns clockwise; 4 to 7 mirror it first."""
    turned = [row[::-1] if orientation >= 4 else row for row in rows]
    for _ in range(orientation % 4):
        turned = ["".join(column) for column in zip(*reversed(turned), strict=True)]
    return turned


def draw(rows: Rows) -> str:
    """Return the map in the full-width symbols, which line up in any font."""
    return "\n".join(rows).translate(_TO_WIDE)


def to_ascii(text: str) -> str:
    return text.translate(_TO_ASCII)


def write_points(points: Iterable[Point]) -> str:
    return ", ".join(f"({x}, {y})" for x, y in points)


def read_points(text: str) -> list[Point]:
    """Find every `(x, y)` in a text, also full-width, in square brackets or as `(x=1, y=2)`."""
    plain = unicodedata.normalize("NFKC", text).lower()
    return [(int(x), int(y)) for x, y in _PAIR.findall(plain)]


Distances = dict[Point, int]


def distances(rows: Rows, sources: Mapping[Point, int], avoid: Collection[str] = ()) -> Distances:
    """Count the moves from the nearest source to each tile, starting at that source's count.

    Passing a bear costs one move more, for the fight.
    """
    found: Distances = {}
    frontier = sorted((moves, point) for point, moves in sources.items())
    while frontier:
        moves, point = heapq.heappop(frontier)
        if point in found:
            continue
        found[point] = moves
        cost = 2 if tile(rows, point) == BEAR else 1
        for neighbour in neighbours(point):
            symbol = tile(rows, neighbour)
            if symbol != WALL and symbol not in avoid and neighbour not in found:
                heapq.heappush(frontier, (moves + cost, neighbour))
    return found


def route(from_source: Distances, target: Point) -> list[Point]:
    """Return the tiles from the source of `distances` to a target, both included."""
    way = [target]
    while from_source[way[-1]] > 0:
        reached = [point for point in neighbours(way[-1]) if point in from_source]
        way.append(min(reached, key=from_source.__getitem__))
    return way[::-1]


def moves_to_goal(rows: Rows, position: Point, *, armed: bool) -> int | None:
    """Count the moves of the best play, fetching a sword if that pays. None means hopeless."""
    return _to_goal(tuple(rows), armed).get(position)


@lru_cache(maxsize=8)
def _to_goal(rows: tuple[str, ...], armed: bool) -> Distances:
    goals = dict.fromkeys(find(rows, GOAL), 0)
    if armed:
        return distances(rows, goals)
    with_sword = _to_goal(rows, True)
    after_taking = {
        point: with_sword[point] + 1
        for sword in find(rows, SWORD)
        for point in reach(sword)
        if point in with_sword and tile(rows, point) != BEAR
    }
    return distances(rows, after_taking | goals, avoid=[BEAR])
