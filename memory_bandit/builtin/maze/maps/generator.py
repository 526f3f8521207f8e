"""Generates mazes whose goal lies behind a bear, with a sword on the start's side of it."""

from random import Random

from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import (
    BEAR,
    FLOOR,
    GOAL,
    START,
    SWORD,
    WALL,
    Point,
    Rows,
)

MIN_SIDE = 5
_BRANCHING = 0.25


def generate(width: int, height: int, random: Random) -> list[str]:
    """Return a maze without loops. Its shortest solution is at most 4 × (width + height) moves."""
    rows = _corridors((width - 1) // 2, (height - 1) // 2, random)
    if height % 2 == 0:
        rows = _stretched(rows, random)
    if width % 2 == 0:
        rows = grid.oriented(_stretched(grid.oriented(rows, 1), random), 3)
    return _furnished(rows, width + height, random)


def _corridors(across: int, down: int, random: Random) -> list[str]:
    """Join the cells, which have odd coordinates, into a tree (the growing-tree algorithm)."""
    cells = {(2 * x + 1, 2 * y + 1) for x in range(across) for y in range(down)}
    growing = [random.choice(sorted(cells))]
    floor = set(growing)
    while growing:
        index = random.randrange(len(growing)) if random.random() < _BRANCHING else -1
        x, y = growing[index]
        beyond = [(x + 2 * dx, y + 2 * dy) for dx, dy in grid.STEPS.values()]
        if unvisited := [cell for cell in beyond if cell in cells and cell not in floor]:
            cell = random.choice(unvisited)
            floor |= {((x + cell[0]) // 2, (y + cell[1]) // 2), cell}
            growing.append(cell)
        else:
            growing.pop(index)
    return grid.painted([WALL * (2 * across + 1)] * (2 * down + 1), dict.fromkeys(floor, FLOOR))


def _stretched(rows: list[str], random: Random) -> list[str]:
    """Return the map one row taller. A doubled row only lengthens the corridors that cross it."""
    doubled = random.randrange(2, len(rows) - 1, 2)
    return rows[: doubled + 1] + rows[doubled:]


def _furnished(rows: Rows, radius: int, random: Random) -> list[str]:
    start = random.choice(grid.find(rows, FLOOR))
    from_start = grid.distances(rows, {start: 0})
    goal = max(_within(from_start, 2 * radius), key=from_start.__getitem__)
    way = grid.route(from_start, goal)
    bear = random.choice(way[max(2, len(way) // 2) : -1])
    rows = grid.painted(rows, {start: START, goal: GOAL, bear: BEAR})

    safe = grid.distances(rows, {start: 0}, avoid=[BEAR])
    detour = grid.distances(rows, dict.fromkeys(way, 0))
    sword = max(_within(safe, radius), key=detour.__getitem__)
    return grid.painted(rows, {sword: SWORD})


def _within(distances: grid.Distances, limit: int) -> list[Point]:
    return [point for point, moves in distances.items() if 0 < moves <= limit]
