"""What each action does."""

from copy import deepcopy

from memory_bandit.builtin_agents.maze import world
from memory_bandit.builtin_agents.maze.maps import grid
from memory_bandit.builtin_agents.maze.maps.grid import BEAR, GOAL, SWORD, WALL
from memory_bandit.builtin_agents.maze.world import Action, Maze, Result

EFFECTIVE: frozenset[Result] = frozenset({"moved", "arrived", "won", "took", "waited"})


def play(before: Maze, action: Action | None) -> Maze:
    """The game one move later. No action is a missed turn, which costs the move too."""
    maze = deepcopy(before)
    result = _carry_out(maze, action)
    maze["moves"] += 1
    maze["last"] = {"action": action, "result": result}
    if result in ("mauled", "lost"):
        maze["position"] = list(world.start(maze["rows"]))
    if result == "arrived":
        maze["phase"] = "closing" if maze["quiz"] else "over"
    return maze


def at_goal(maze: Maze) -> bool:
    return grid.tile(maze["rows"], world.position(maze)) == GOAL


def _carry_out(maze: Maze, action: Action | None) -> Result:
    match action:
        case None:
            return "missed"
        case "wait":
            return "waited"
        case "fight":
            return _fight(maze)
        case "take":
            return _take(maze)
        case _:
            return _walk(maze, action)


def _walk(maze: Maze, direction: str) -> Result:
    target = grid.step(world.position(maze), direction)
    symbol = grid.tile(world.current_rows(maze), target)
    if symbol == WALL:
        return "blocked"
    if symbol == BEAR:
        return "mauled"
    maze["position"] = list(target)
    return "arrived" if symbol == GOAL else "moved"


def _fight(maze: Maze) -> Result:
    bears = world.within_reach(maze, BEAR)
    if not bears:
        return "no_bear"
    if not maze["taken"]:
        return "lost"
    maze["killed"] += map(list, bears)
    return "won"


def _take(maze: Maze) -> Result:
    swords = world.within_reach(maze, SWORD)
    maze["taken"] += map(list, swords)
    return "took" if swords else "no_sword"
