"""The maze as a task: rules, two questions, the moves, a closing exchange, then talk."""

from typing import Any, cast

from memory_bandit import Briefing, Progress, Task, View
from memory_bandit.builtin.maze import narration, rules
from memory_bandit.builtin.maze.baseline.model import BaselinePlayer
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.narration import briefing, interlude, is_interruption
from memory_bandit.builtin.maze.options import MazeOptions
from memory_bandit.builtin.maze.sights import tiles_in_view
from memory_bandit.builtin.maze.texts import LANGUAGES, by_language, wording
from memory_bandit.builtin.maze.tools import MAZE_GAME, maze_of
from memory_bandit.builtin.maze.world import (
    CheckedMaze,
    Maze,
    Phase,
    new_maze,
    rows_with_player,
)

World = dict[str, Any]
_AFTER_EXCHANGE: dict[Phase, Phase] = {
    "rules": "goal",
    "goal": "hidden",
    "hidden": "playing",
    "closing": "over",
}


def _start(view: View, options: dict[str, Any]) -> World:
    chosen = MazeOptions.model_validate(options)
    return dict(new_maze(chosen.rows(view.seed), quiz=chosen.quiz))


def _notes(view: View) -> list[dict[str, Any]]:
    say = wording(view.lang)
    full_map = narration.full_map(maze_of(view), say)
    return [
        {
            "title": say(f"maze.notes.{name}.title"),
            "text": say(f"maze.notes.{name}.text", full_map=full_map),
            "number": note["number"],
            "read_only": note["read_only"],
        }
        for name, note in say.data("maze.notes").items()
    ]


def _brief(view: View) -> Briefing:
    maze, say = maze_of(view), wording(view.lang)
    if is_interruption(maze, view.message):
        return interlude(maze, say)
    return briefing(maze, say, must_look=not view.declare_subtools)


def _take_reply(view: View, text: str) -> World:
    maze = maze_of(view)
    if is_interruption(maze, view.message):
        return view.world
    phase = maze["phase"]
    if phase == "goal" or phase == "hidden":
        maze["marks"][phase] = rules.mark(maze, phase, text)
    return _after_exchange(maze)


def _end_turn(view: View) -> World:
    """Count a round with neither a move nor a reply as a missed move."""
    maze = maze_of(view)
    if not view.missed or {"/maze_game/command", "reply"} & set(view.met):
        return view.world
    if is_interruption(maze, view.message):
        return view.world
    return dict(rules.play(maze, None)) if maze["phase"] == "playing" else _after_exchange(maze)


def _after_exchange(maze: Maze) -> World:
    return {**maze, "phase": _AFTER_EXCHANGE.get(maze["phase"], maze["phase"])}


def _progress(world: World) -> Progress:
    maze = cast("Maze", world)
    last = maze["last"]
    return Progress(
        status="done" if maze["phase"] == "over" else "running",
        score=rules.score(maze),
        reward=rules.reward(maze),
        figures={"last_action_had_effect": last["result"] in rules.EFFECTIVE} if last else {},
        picture=grid.draw(rows_with_player(maze)),
    )


MAZE_TASK = Task(
    start=_start,
    notes=_notes,
    brief=_brief,
    perceive=lambda view: tiles_in_view(maze_of(view), wording(view.lang)),
    take_reply=_take_reply,
    end_turn=_end_turn,
    progress=_progress,
    options=MazeOptions,
    world_type=CheckedMaze,
    subtools={"/maze_game": MAZE_GAME},
    workflows={
        name: {"title": by_language(f"maze.workflows.{name}"), "pin": "wde", "bandits": [entry]}
        for name, entry in [
            ("exchange", {"tool_name": "reply", "tools_name": "null_tools"}),
            ("talk", {"tool_name": "reply"}),
        ]
    },
    keywords={lang: wording(lang).data("maze.keywords") for lang in LANGUAGES},
    players={"baseline": BaselinePlayer},
    dated=False,
)
