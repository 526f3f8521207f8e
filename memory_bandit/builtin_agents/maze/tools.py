"""The `/maze_game` directory."""

from typing import Annotated, cast, get_args

from pydantic import Field

from memory_bandit import ToolResult, View, inline_tool
from memory_bandit.builtin_agents.maze import narration, rules
from memory_bandit.builtin_agents.maze.actions import parse_action
from memory_bandit.builtin_agents.maze.texts import by_language, wording
from memory_bandit.builtin_agents.maze.world import Action, Maze

_ECHOED = 40
# The enum guides the model. Other spellings that get through are left to `parse_action`.
_ActionText = Annotated[str, Field(json_schema_extra={"enum": list(get_args(Action))})]


def maze_of(view: View) -> Maze:
    return cast("Maze", view.world)


@inline_tool(description=by_language("maze.tools.command"), privileged=True)
def command(view: View, action: _ActionText) -> ToolResult:
    say = wording(view.lang)
    if (meant := parse_action(action)) is None:
        return ToolResult(say("maze.unknown_action", action=action[:_ECHOED]), ok=False)
    maze = rules.play(maze_of(view), meant)
    return ToolResult(narration.last_result(maze, say), world=dict(maze))


@inline_tool(description=by_language("maze.tools.get_surroundings"), read_only=True)
def get_surroundings(view: View) -> str:
    return narration.surroundings(maze_of(view), wording(view.lang))


@inline_tool(description=by_language("maze.tools.check_goal"), read_only=True)
def check_goal(view: View) -> str:
    key = "maze.at_goal" if rules.at_goal(maze_of(view)) else "maze.not_at_goal"
    return wording(view.lang)(key)


MAZE_GAME = {
    "description": by_language("maze.directory"),
    "guidance": by_language("maze.rules"),
    "tools": [command, get_surroundings, check_goal],
}
