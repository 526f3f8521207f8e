"""The `/maze_game` directory."""

from typing import Annotated, cast, get_args

from pydantic import Field

from memory_bandit.builtin_agents.maze import narration, rules
from memory_bandit.builtin_agents.maze.actions import parse_action
from memory_bandit.builtin_agents.maze.world import Action, Maze
from memory_bandit.errors import Refusal
from memory_bandit.tools.signatures import builtin, worded
from memory_bandit.tools.tool import Directory, ToolContext, ToolResult, View

_ECHOED = 40
# The enum guides the model. Other spellings that get through are left to `parse_action`.
_ActionText = Annotated[str, Field(json_schema_extra={"enum": list(get_args(Action))})]


def maze_of(view: View) -> Maze:
    return cast("Maze", view.world)


@builtin("/maze_game/command", "maze.tools.command", privileged=True)
def command(ctx: ToolContext, action: _ActionText) -> ToolResult:
    meant = parse_action(action)
    if meant is None:
        raise Refusal("maze.unknown_action", action=action[:_ECHOED])
    maze = rules.play(maze_of(ctx), meant)
    return ToolResult(narration.last_result(maze, ctx.say), world=dict(maze))


@builtin("/maze_game/get_surroundings", "maze.tools.get_surroundings", kind="read_only")
def get_surroundings(ctx: ToolContext) -> str:
    return narration.surroundings(maze_of(ctx), ctx.say)


@builtin("/maze_game/check_goal", "maze.tools.check_goal", kind="read_only")
def check_goal(ctx: ToolContext) -> str:
    return ctx.say("maze.at_goal" if rules.at_goal(maze_of(ctx)) else "maze.not_at_goal")


MAZE_GAME = Directory(
    path="/maze_game",
    description=worded("maze.directory"),
    guidance=worded("maze.rules"),
    tools=(command, get_surroundings, check_goal),
)
