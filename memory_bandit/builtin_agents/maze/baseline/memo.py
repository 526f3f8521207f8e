"""What the player carries from move to move, in the scratchpad."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise

from memory_bandit import Wording
from memory_bandit.builtin_agents.maze.baseline.senses import pattern
from memory_bandit.builtin_agents.maze.maps import grid
from memory_bandit.builtin_agents.maze.maps.grid import STEPS, Point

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
    """The route is written as its first tile and its legs: `(4, 8) ↑1→3↑2`."""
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
    """A blank memo if the scratchpad holds anything else, such as another model's notes."""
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
