"""Puts the game into words for the model."""

from memory_bandit import Wording
from memory_bandit.builtin.maze import rules, world
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import BEAR, SWORD
from memory_bandit.builtin.maze.world import Maze, Question


def surroundings(maze: Maze, say: Wording) -> str:
    """Position, inventory and the true 5×5 view."""
    return say(
        "maze.surroundings",
        position=world.position(maze),
        inventory=say("maze.armed" if maze["taken"] else "maze.nothing"),
        view=grid.draw(grid.window(world.rows_with_player(maze), world.position(maze))),
    )


def last_result(maze: Maze, say: Wording) -> str:
    """What came of the last move, and what is within reach after it."""
    if maze["last"] is None:
        return ""
    return say(
        "maze.outcome",
        result=say(f"maze.results.{maze['last']['result']}", position=world.position(maze)),
        bear=world.within_reach(maze, BEAR),
        sword=world.within_reach(maze, SWORD),
    )


def full_map(maze: Maze, say: Wording) -> str:
    """The map with bears and swords hidden, under its size and start and above its legend."""
    rows = world.masked_rows(maze)
    return say("maze.full_map", size=grid.size(rows), start=world.start(rows), map=grid.draw(rows))


def correction(maze: Maze, question: Question, say: Wording) -> str:
    return say(
        f"maze.corrections.{question}",
        right=maze["marks"].get(question) == rules.FULL_MARKS[question],
        answer=grid.write_points(rules.right_answer(maze, question)) or say("maze.nothing"),
    )


def final_score(maze: Maze, say: Wording) -> str:
    parts = rules.score_parts(maze)
    return say("maze.final_score", moves=maze["moves"], score=rules.score(maze), **parts)


def score_so_far(maze: Maze, say: Wording) -> str:
    where = {"moves": maze["moves"], "position": world.position(maze)}
    return say("maze.score_so_far", score=rules.score(maze), **where, **rules.score_parts(maze))


def sightings(maze: Maze, say: Wording) -> str:
    """The bears and swords in view, in words that outlast the picture and reach a summary."""
    rows, (x, y) = world.current_rows(maze), world.position(maze)
    return " ".join(
        say("maze.sighted", thing=say(f"maze.sights.things.{name}"), position=point)
        for symbol, name in ((BEAR, "bear"), (SWORD, "sword"))
        for point in grid.find(rows, symbol)
        if max(abs(point[0] - x), abs(point[1] - y)) <= grid.SIGHT
    )
