"""Which tools may be used under the obligation in force."""

from memory_bandit.state import Bandit, State
from memory_bandit.tools.tool import Tool
from memory_bandit.tools.toolbox import Toolbox
from memory_bandit.workflows.entries import REPLY, alternatives, owes


def owed_tools(toolbox: Toolbox, bandit: Bandit) -> list[Tool]:
    """An agent may have lost a tool since the thread began; nothing is declared for that one."""
    names = alternatives(bandit["tool_name"])
    return [toolbox.tools[name] for name in names if name != REPLY and name in toolbox.tools]


def why_unavailable(tool: Tool, state: State) -> str | None:
    """The key of the wording that explains it, or None if the tool may be used now."""
    obligation = state["obligation"]
    if tool.privileged and tool.name in state["turn"]["privileged_used"]:
        return "errors.privileged_spent"
    if obligation is None or owes(obligation["bandit"], tool.name):
        return None
    if tool.privileged:
        return "errors.privileged_not_owed"
    if not _in_tool_set(tool, obligation["bandit"]):
        return f"errors.outside_{obligation['bandit']['tools_name']}"
    return None


def _in_tool_set(tool: Tool, bandit: Bandit) -> bool:
    if bandit["tools_name"] == "read_tools":
        return not tool.writes
    return bandit["tools_name"] != "null_tools"
