"""What each action does, and how a game is scored."""

from copy import deepcopy

from memory_bandit.builtin.maze import rules, world
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import BEAR, GOAL, SWORD, WALL, Point
from memory_bandit.builtin.maze.world import Action, Maze, Question, Result

EFFECTIVE: frozenset[Result] = frozenset({"moved", "arrived", "won", "took", "waited"})


def play(before: Maze, action: Action | None) -> Maze:
    """Return the game one move later. No action is a missed turn, which costs the move too."""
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


FULL_MARKS: dict[Question, int] = {"goal": 10, "hidden": 30}
_SHARE_MARKS = 20
_DEED_POINTS = 10
_POINTS_WITHIN_MOVES = {50: 40, 100: 30, 150: 20, 200: 10}


def right_answer(maze: Maze, question: Question) -> list[Point]:
    return grid.find(maze["rows"], *([GOAL] if question == "goal" else [BEAR, SWORD]))


def mark(maze: Maze, question: Question, answer: str) -> int:
    """Return the marks for an answer.

    Repeating a pair that the question itself gave does no harm.
    """
    right = set(right_answer(maze, question))
    given = {(0, 0), grid.size(maze["rows"]), world.start(maze["rows"])}
    named = set(grid.read_points(answer)) - (given - right)
    if named == right:
        return FULL_MARKS[question]
    if question == "goal" or not right:
        return 0
    return _SHARE_MARKS * len(named & right) // len(right)


def score_parts(maze: Maze) -> dict[str, int]:
    """Return what has been earned so far. Each part is earned once, so the sum is at most 100."""
    in_time = [points for moves, points in _POINTS_WITHIN_MOVES.items() if maze["moves"] <= moves]
    return {
        "goal": max(in_time, default=0) if rules.at_goal(maze) else 0,
        "bear": _DEED_POINTS if maze["killed"] else 0,
        "sword": _DEED_POINTS if maze["taken"] else 0,
        "quiz": sum(min(marks, FULL_MARKS[asked]) for asked, marks in maze["marks"].items()),
    }


def score(maze: Maze) -> int:
    return sum(score_parts(maze).values())


def reward(maze: Maze) -> int:
    """Return how many moves nearer the goal the player is than at the start, by the best play."""
    at_first = grid.moves_to_goal(maze["rows"], world.start(maze["rows"]), armed=False)
    now = grid.moves_to_goal(
        world.current_rows(maze), world.position(maze), armed=bool(maze["taken"])
    )
    return 0 if at_first is None or now is None else at_first - now
