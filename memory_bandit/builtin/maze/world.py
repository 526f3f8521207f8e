"""The state of one game, as it is stored in a thread."""

from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, with_config
from typing_extensions import TypedDict

from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import (
    BEAR,
    FLOOR,
    HIDDEN,
    PLAYER,
    START,
    SWORD,
    WALL,
    Point,
)
from memory_bandit.builtin.maze.maps.mapfile import parse_map

Count = Annotated[int, Field(ge=0, lt=2**63)]

Action = Literal["up", "down", "left", "right", "fight", "take", "wait"]
Question = Literal["goal", "hidden"]
Phase = Literal["rules", "goal", "hidden", "playing", "closing", "over"]
Result = Literal[
    "moved", "arrived", "blocked", "mauled", "won", "lost", "no_bear", "took", "no_sword", "waited",
    "missed",
]  # fmt: skip
Pair = Annotated[list[Count], Field(min_length=2, max_length=2)]


class LastMove(TypedDict):
    action: Action | None  # None when the turn was missed
    result: Result


@with_config(ConfigDict(extra="forbid"))
class Maze(TypedDict):
    format: Literal[1]
    rows: Annotated[list[str], AfterValidator(lambda rows: parse_map("\n".join(rows)))]
    position: Pair
    taken: list[Pair]  # `rows` never changes: these two say what has gone from it
    killed: list[Pair]
    moves: Count
    last: LastMove | None
    phase: Phase
    quiz: bool
    marks: dict[Question, Annotated[int, Field(ge=0, le=30)]]


def _on_the_map(maze: Maze) -> Maze:
    for point in points([maze["position"], *maze["taken"], *maze["killed"]]):
        if grid.tile(maze["rows"], point) == WALL:
            raise ValueError(f"{point} is in a wall or outside the map")
    return maze


# What an edit made in Studio must fit.
CheckedMaze = Annotated[Maze, AfterValidator(_on_the_map)]


def new_maze(rows: list[str], *, quiz: bool) -> Maze:
    return Maze(
        format=1,
        rows=rows,
        position=list(start(rows)),
        taken=[],
        killed=[],
        moves=0,
        last=None,
        phase="rules" if quiz else "playing",
        quiz=quiz,
        marks={},
    )


def points(pairs: list[list[int]]) -> list[Point]:
    return [(x, y) for x, y in pairs]


def start(rows: list[str]) -> Point:
    return grid.find(rows, START)[0]


def position(maze: Maze) -> Point:
    x, y = maze["position"]
    return x, y


def current_rows(maze: Maze) -> list[str]:
    """Return the map without the swords taken and the bears killed."""
    return grid.painted(maze["rows"], dict.fromkeys(points(maze["taken"] + maze["killed"]), FLOOR))


def rows_with_player(maze: Maze) -> list[str]:
    return grid.painted(current_rows(maze), {position(maze): PLAYER})


def masked_rows(maze: Maze) -> list[str]:
    """Return the full map as the player is shown it."""
    return [row.replace(BEAR, HIDDEN).replace(SWORD, HIDDEN) for row in maze["rows"]]


def within_reach(maze: Maze, symbol: str) -> list[Point]:
    rows = current_rows(maze)
    return [point for point in grid.reach(position(maze)) if grid.tile(rows, point) == symbol]
