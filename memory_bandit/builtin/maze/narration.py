"""What the model is told: the briefing of each round, and the result of each move."""

from memory_bandit import Briefing, Wording
from memory_bandit.builtin.maze import narration, rules, world
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import BEAR, SWORD
from memory_bandit.builtin.maze.world import Maze, Question


def surroundings(maze: Maze, say: Wording) -> str:
    """Return position, inventory and the true 5×5 view."""
    return say(
        "maze.surroundings",
        position=world.position(maze),
        inventory=say("maze.armed" if maze["taken"] else "maze.nothing"),
        view=grid.draw(grid.window(world.rows_with_player(maze), world.position(maze))),
    )


def last_result(maze: Maze, say: Wording) -> str:
    """Return what came of the last move, and what is within reach after it."""
    if maze["last"] is None:
        return ""
    return say(
        "maze.outcome",
        result=say(f"maze.results.{maze['last']['result']}", position=world.position(maze)),
        bear=world.within_reach(maze, BEAR),
        sword=world.within_reach(maze, SWORD),
    )


def full_map(maze: Maze, say: Wording) -> str:
    """Draw the map with bears and swords hidden, with its size, start and legend."""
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
    """Name the bears and swords in view, since words reach a summary and pictures do not."""
    rows, (x, y) = world.current_rows(maze), world.position(maze)
    return " ".join(
        say("maze.sighted", thing=say(f"maze.sights.things.{name}"), position=point)
        for symbol, name in ((BEAR, "bear"), (SWORD, "sword"))
        for point in grid.find(rows, symbol)
        if max(abs(point[0] - x), abs(point[1] - y)) <= grid.SIGHT
    )


def briefing(maze: Maze, say: Wording, must_look: bool = False) -> Briefing:
    match maze["phase"]:
        case "playing":
            return _move(maze, say, must_look)
        case "rules":
            return _exchange(say("maze.ready"), short="")
        case "goal":
            return _question(maze, "goal", say)
        case "hidden":
            return _question(maze, "hidden", say, narration.correction(maze, "goal", say))
        case "closing":
            score = narration.final_score(maze, say)
            return _exchange(_lines(score, say("maze.closing")), score)
        case "over":
            text = _lines(narration.final_score(maze, say), say("maze.talk"))
            return _exchange(text, say("maze.talk_short"), workflow="talk")


def is_interruption(maze: Maze, message: str | None) -> bool:
    """Return whether the user has written during a game.

    A message that starts one does not count.
    """
    begun = maze["phase"] != "rules" and (maze["quiz"] or maze["moves"] > 0)
    return bool(message) and begun and maze["phase"] != "over"


def interlude(maze: Maze, say: Wording) -> Briefing:
    text = _lines(narration.score_so_far(maze, say), say("maze.paused"))
    return Briefing(
        text, workflow="talk", short=say("maze.paused_short"), counts=False, pauses=True
    )


def _move(maze: Maze, say: Wording, must_look: bool) -> Briefing:
    number = maze["moves"] + 1
    if maze["last"]:
        action = maze["last"]["action"] or say("maze.nothing")
        before = say("maze.last", action=action, outcome=narration.last_result(maze, say))
    else:
        correction = narration.correction(maze, "hidden", say) if maze["quiz"] else ""
        before = _lines(correction, say("maze.opening"))
    before = _lines(before, say("maze.look") if must_look else "")
    now = say("maze.move", number=number, surroundings=narration.surroundings(maze, say))
    short = say("maze.move_short", number=number, position=world.position(maze))
    return Briefing(_lines(before, now), short=f"{short} {narration.sightings(maze, say)}".strip())


def _question(maze: Maze, question: Question, say: Wording, correction: str = "") -> Briefing:
    text = _lines(correction, narration.full_map(maze, say), say(f"maze.questions.{question}"))
    return _exchange(text, f"{correction} {say(f'maze.questions_short.{question}')}".strip())


def _exchange(text: str, short: str, workflow: str = "exchange") -> Briefing:
    return Briefing(text, workflow=workflow, short=short, counts=False)


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
