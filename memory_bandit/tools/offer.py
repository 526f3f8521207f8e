"""Which tools may be used under the obligation in force."""

from memory_bandit.common.tool_names import REPLY, alternatives
from memory_bandit.state import Bandit, Obligation, State
from memory_bandit.tools.tool import Tool, Toolbox
from memory_bandit.workflows.enforcement import open_alternatives
from memory_bandit.workflows.entries import owes


def is_lost(bandit: Bandit, toolbox: Toolbox) -> bool:
    """Return whether the agent has since lost every tool that would meet the entry."""
    return not any(n == REPLY or n in toolbox.tools for n in alternatives(bandit["tool_name"]))


def tools_to_call(obligation: Obligation, toolbox: Toolbox) -> list[Tool]:
    """List the tools that a rule wants first, or else the owed ones."""
    needed = [toolbox.tools[name] for name in obligation["needs"] if name in toolbox.tools]
    names = open_alternatives(obligation)
    return needed or [toolbox.tools[name] for name in names if name in toolbox.tools]


def is_on_offer(tool: Tool, state: State) -> bool:
    """Return whether the model should be offered the tool now. The guards have the last word."""
    obligation = state["obligation"]
    if tool.privileged:
        owed = obligation is not None and owes(obligation["bandit"], tool.name)
        return owed and tool.name not in state["turn"]["privileged_used"]
    return obligation is None or is_in_tool_set(tool, obligation)


def is_in_tool_set(tool: Tool, obligation: Obligation) -> bool:
    """Return whether the tool is owed, wanted by a rule, or within the entry's `tools_name`."""
    bandit = obligation["bandit"]
    if owes(bandit, tool.name) or tool.name in obligation["needs"]:
        return True
    if bandit["tools_name"] == "read_tools":
        return not tool.writes
    return bandit["tools_name"] != "null_tools"
