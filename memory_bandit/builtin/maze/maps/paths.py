"""Shortest ways through a map."""

import heapq
from collections.abc import Collection, Mapping
from functools import lru_cache

from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import BEAR, GOAL, SWORD, WALL, Point, Rows

Distances = dict[Point, int]


def distances(rows: Rows, sources: Mapping[Point, int], avoid: Collection[str] = ()) -> Distances:
    """Moves between each reachable tile and the nearest source, from that source's own count.

    Passing a bear costs one move more, for the fight.
    """
    found: Distances = {}
    frontier = sorted((moves, point) for point, moves in sources.items())
    while frontier:
        moves, point = heapq.heappop(frontier)
        if point in found:
            continue
        found[point] = moves
        cost = 2 if grid.tile(rows, point) == BEAR else 1
        for neighbour in grid.neighbours(point):
            symbol = grid.tile(rows, neighbour)
            if symbol != WALL and symbol not in avoid and neighbour not in found:
                heapq.heappush(frontier, (moves + cost, neighbour))
    return found


def route(from_source: Distances, target: Point) -> list[Point]:
    """The tiles from the source of `distances` to a target that it reached, both included."""
    way = [target]
    while from_source[way[-1]] > 0:
        reached = [point for point in grid.neighbours(way[-1]) if point in from_source]
        way.append(min(reached, key=from_source.__getitem__))
    return way[::-1]


def moves_to_goal(rows: Rows, position: Point, *, armed: bool) -> int | None:
    """The moves of the best play from here, fetching a sword if that pays; None if hopeless."""
    return _to_goal(tuple(rows), armed).get(position)


@lru_cache(maxsize=8)
def _to_goal(rows: tuple[str, ...], armed: bool) -> Distances:
    goals = dict.fromkeys(grid.find(rows, GOAL), 0)
    if armed:
        return distances(rows, goals)
    with_sword = _to_goal(rows, True)
    after_taking = {
        point: with_sword[point] + 1
        for sword in grid.find(rows, SWORD)
        for point in grid.reach(sword)
        if point in with_sword and grid.tile(rows, point) != BEAR
    }
    return distances(rows, after_taking | goals, avoid=[BEAR])
