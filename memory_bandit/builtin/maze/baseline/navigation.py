"""Chooses the move. The map is read only when the route in the scratchpad no longer serves."""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, pairwise

from memory_bandit import Wording
from memory_bandit.builtin.maze.baseline import conversation
from memory_bandit.builtin.maze.baseline.conversation import Call, Conversation, Sight, pattern
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import (
    BEAR,
    GOAL,
    HIDDEN,
    START,
    STEPS,
    SWORD,
    WALL,
    Point,
    Rows,
)

_ARROWS = dict(zip(STEPS, "↑↓←→", strict=True))
_DIRECTIONS = {arrow: direction for direction, arrow in _ARROWS.items()}
_LEG = re.compile(r"([↑↓←→])(\d{1,3})")


@dataclass(frozen=True)
class Memo:
    """A route, and what was known when it was planned."""

    route: tuple[Point, ...] = ()
    bears: frozenset[Point] = frozenset()
    swords: frozenset[Point] = frozenset()
    armed: bool = False


def direction_between(here: Point, there: Point) -> str:
    return next(direction for direction in STEPS if grid.step(here, direction) == there)


def write_memo(memo: Memo, say: Wording) -> str:
    """Write the plan for the scratchpad.

    A route is its first tile and its legs: `(4, 8) ↑1→3↑2`.
    """
    steps = (direction_between(here, there) for here, there in pairwise(memo.route))
    legs = "".join(f"{_ARROWS[direction]}{len(list(run))}" for direction, run in groupby(steps))
    return say(
        "maze.baseline.memo",
        route=f"{grid.write_points(memo.route[:1])} {legs}",
        bears=grid.write_points(sorted(memo.bears)) or "-",
        swords=grid.write_points(sorted(memo.swords)) or "-",
        inventory=say("maze.armed" if memo.armed else "maze.nothing"),
    )


def read_memo(scratchpad: str, say: Wording) -> Memo:
    """Parse the scratchpad. Return a blank memo if it holds anything else."""
    found = _memo(say).search(scratchpad)
    if not found:
        return Memo()
    route = grid.read_points(found["route"])[:1]
    for arrow, length in _LEG.findall(found["route"]):
        for _ in range(int(length)):
            route.append(grid.step(route[-1], _DIRECTIONS[arrow]))
    return Memo(
        route=tuple(route),
        bears=frozenset(grid.read_points(found["bears"])),
        swords=frozenset(grid.read_points(found["swords"])),
        armed=found["inventory"] == say("maze.armed"),
    )


@cache
def _memo(say: Wording) -> re.Pattern[str]:
    fields = {"route": r"\(\d{1,3}, \d{1,3}\).*", "bears": ".*", "swords": ".*", "inventory": ".*"}
    return pattern(say("maze.baseline.memo", **{name: f"<{name}>" for name in fields}), **fields)


COMMAND = "/maze_game/command"
MAP_NOTE = "memory:9999"
_TILES_REMEMBERED = 100  # of a longer route, to keep the scratchpad small


def move(talk: Conversation) -> list[Call]:
    sight = conversation.look(talk)
    if sight is None:
        return [_command("wait")]
    if not sight.armed and sight.where(SWORD) & set(grid.reach(sight.position)):
        return [_command("take")]
    old = read_memo(sight.scratchpad, talk.say)
    memo = _informed(old, sight)
    if memo == old and (action := _follow(memo.route, sight)):
        return [_command(action)]
    if rows := conversation.full_map(talk):
        memo = replace(memo, route=tuple(_plan(rows, sight.position, memo)[:_TILES_REMEMBERED]))
        remember = Call("update_scratchpad", {"new_scratchpad": write_memo(memo, talk.say)})
        # A route with no step ends on a hidden tile underfoot, which only a sword can be.
        return [remember, _command(_follow(memo.route, sight) or "take")]
    if talk.offers("memory_read") and not talk.fresh_results("memory_read"):
        return [Call("memory_read", {"memory_id": MAP_NOTE})]
    return [_command("wait")]


def _command(action: str) -> Call:
    return Call(COMMAND, {"action": action})


def _informed(memo: Memo, sight: Sight) -> Memo:
    """Update the memo with what is in view. With a sword, hidden tiles no longer matter."""
    if sight.armed:
        return Memo(route=memo.route, armed=True)
    return Memo(memo.route, memo.bears | sight.where(BEAR), memo.swords | sight.where(SWORD))


def _follow(route: tuple[Point, ...], sight: Sight) -> str | None:
    if sight.position not in route[:-1]:
        return None
    ahead = route[route.index(sight.position) + 1]
    if sight.tiles[ahead] == WALL:
        return None
    return "fight" if sight.tiles[ahead] == BEAR else direction_between(sight.position, ahead)


def _plan(rows: Rows, position: Point, memo: Memo) -> list[Point]:
    """Plan a route: to the goal if nothing can block it, or else to the likeliest sword."""
    [goal] = grid.find(rows, GOAL)
    safe = grid.distances(rows, {position: 0}, avoid=[] if memo.armed else [HIDDEN])
    if goal in safe:
        return grid.route(safe, goal)

    [start] = grid.find(rows, START)
    # Hidden tiles on the direct way are probably the bears that make a sword necessary.
    direct = set(grid.route(grid.distances(rows, {start: 0}), goal))
    candidates = [
        (hidden not in memo.swords, hidden in direct, safe[beside], beside, hidden)
        for hidden in grid.find(rows, HIDDEN)
        for beside in grid.reach(hidden)
        if beside in safe and hidden not in memo.bears
    ]
    if not candidates:
        return [position]
    *_, beside, hidden = min(candidates)
    return grid.route(safe, beside) + ([] if beside == hidden else [hidden])
