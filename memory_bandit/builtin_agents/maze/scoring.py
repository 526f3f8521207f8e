"""The quiz, the score out of 100, and the reward for learning."""

from memory_bandit.builtin_agents.maze import rules, world
from memory_bandit.builtin_agents.maze.maps import grid, paths
from memory_bandit.builtin_agents.maze.maps.grid import BEAR, GOAL, SWORD, Point
from memory_bandit.builtin_agents.maze.world import Maze, Question

FULL_MARKS: dict[Question, int] = {"goal": 10, "hidden": 30}
_SHARE_MARKS = 20
_DEED_POINTS = 10
_POINTS_WITHIN_MOVES = {50: 40, 100: 30, 150: 20, 200: 10}


def right_answer(maze: Maze, question: Question) -> list[Point]:
    return grid.find(maze["rows"], *([GOAL] if question == "goal" else [BEAR, SWORD]))


def mark(maze: Maze, question: Question, answer: str) -> int:
    """The marks for an answer. Repeating a pair that the question itself gave does no harm."""
    right = set(right_answer(maze, question))
    given = {(0, 0), grid.size(maze["rows"]), world.start(maze["rows"])}
    named = set(grid.read_points(answer)) - (given - right)
    if named == right:
        return FULL_MARKS[question]
    if question == "goal" or not right:
        return 0
    return _SHARE_MARKS * len(named & right) // len(right)


def score_parts(maze: Maze) -> dict[str, int]:
    """What has been earned so far. Each part is earned once, so the sum is at most 100."""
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
    """How many moves nearer the goal the player is than at the start, by the best play."""
    at_first = paths.moves_to_goal(maze["rows"], world.start(maze["rows"]), armed=False)
    now = paths.moves_to_goal(
        world.current_rows(maze), world.position(maze), armed=bool(maze["taken"])
    )
    return 0 if at_first is None or now is None else at_first - now
