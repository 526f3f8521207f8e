"""The `/maze_game` directory."""

import re
import unicodedata
from typing import Annotated, cast, get_args

from pydantic import Field

from memory_bandit import ToolResult, View, inline_tool
from memory_bandit.builtin.maze import narration, rules
from memory_bandit.builtin.maze.texts import by_language, wording
from memory_bandit.builtin.maze.world import Action, Maze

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


_LONGEST = 80
_GO = "(?:(?:go|move|walk|step|head) )?(?:one (?:step|tile) )?(?:to )?(?:the )?"
_GO_JA = "(?:[にへ]?(?:行く|いく|進む|すすむ|動く|移動(?:する)?)|[にへ])?"
_WITH_SWORD = "(?: with (?:the |my |a )?sword)?"

_SPELLINGS: dict[Action, str] = {
    "up": f"{_GO}(?:up|upwards?|north)|[上北↑]{_GO_JA}",
    "down": f"{_GO}(?:down|downwards?|south)|[下南↓]{_GO_JA}",
    "left": f"{_GO}(?:left|west)|[左西←]{_GO_JA}",
    "right": f"{_GO}(?:right|east)|[右東→]{_GO_JA}",
    "fight": f"(?:fight|kill|attack|slay|defeat)(?: (?:the |a )?bear)?{_WITH_SWORD}"
    "|(?:剣で)?(?:(?:熊|クマ|くま)[をと])?(?:殺す|倒す|戦う|攻撃(?:する)?)",
    "take": "(?:take|get|grab|pick up|pickup)(?: (?:the |an? )?(?:sword|item|object|thing|it))?"
    "|(?:(?:物|もの|剣|アイテム)を)?(?:取る|とる|拾う)",
    "wait": "wait|stay|pass|(?:do )?nothing|(?:何|なに)もしない|待つ|待機(?:する)?",
}


def parse_action(text: str) -> Action | None:
    """Return the one action that the whole text names.

    A diagonal or a sequence is never guessed at.
    """
    if len(text) > _LONGEST:
        return None
    plain = unicodedata.normalize("NFKC", text).lower().replace("_", " ").replace("-", " ")
    words = " ".join(plain.split()).strip(" .!。\"'`「」")
    return next((name for name, spelt in _SPELLINGS.items() if re.fullmatch(spelt, words)), None)
