"""What the model is told as each round begins."""

from memory_bandit import Briefing, Wording
from memory_bandit.builtin.maze import narration, world
from memory_bandit.builtin.maze.world import Maze, Question


def briefing(maze: Maze, say: Wording) -> Briefing:
    match maze["phase"]:
        case "playing":
            return _move(maze, say)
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
    """A message that starts a game is none."""
    begun = maze["phase"] != "rules" and (maze["quiz"] or maze["moves"] > 0)
    return bool(message) and begun and maze["phase"] != "over"


def interlude(maze: Maze, say: Wording) -> Briefing:
    text = _lines(narration.score_so_far(maze, say), say("maze.paused"))
    return Briefing(
        text, workflow="talk", short=say("maze.paused_short"), counts=False, pauses=True
    )


def _move(maze: Maze, say: Wording) -> Briefing:
    number = maze["moves"] + 1
    if maze["last"]:
        action = maze["last"]["action"] or say("maze.nothing")
        before = say("maze.last", action=action, outcome=narration.last_result(maze, say))
    else:
        before = narration.correction(maze, "hidden", say) if maze["quiz"] else ""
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
