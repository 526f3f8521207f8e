"""Which tools may be used under the obligation in force."""

from memory_bandit.state import Bandit, Obligation, State
from memory_bandit.tools.tool import Tool
from memory_bandit.tools.toolbox import Toolbox
from memory_bandit.workflows.enforcement import open_alternatives
from memory_bandit.workflows.entries import REPLY, alternatives, owes


def is_lost(bandit: Bandit, toolbox: Toolbox) -> bool:
    """Whether the agent has lost, since the thread began, every tool that would meet the entry."""
    return not any(n == REPLY or n in toolbox.tools for n in alternatives(bandit["tool_name"]))


def tools_to_call(obligation: Obligation, toolbox: Toolbox) -> list[Tool]:
    """Those that a rule wants first, or else the owed ones."""
    needed = [toolbox.tools[name] for name in obligation["needs"] if name in toolbox.tools]
    names = open_alternatives(obligation)
    return needed or [toolbox.tools[name] for name in names if name in toolbox.tools]


def why_unavailable(tool: Tool, state: State) -> str | None:
    """The key of the wording that explains it, or None if the tool may be used now."""
    obligation = state["obligation"]
    if tool.privileged and tool.name in state["turn"]["privileged_used"]:
        return "errors.privileged_spent"
    if obligation is None or owes(obligation["bandit"], tool.name):
        return None
    if tool.privileged:
        return "errors.privileged_not_owed"
    if tool.name not in obligation["needs"] and not _in_tool_set(tool, obligation["bandit"]):
        return f"errors.outside_{obligation['bandit']['tools_name']}"
    return None


def _in_tool_set(tool: Tool, bandit: Bandit) -> bool:
    if bandit["tools_name"] == "read_tools":
        return not tool.writes
    return bandit["tools_name"] != "null_tools"
