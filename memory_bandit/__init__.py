"""An agent harness where tool use is a schedule with receipts.

The names in `__all__` are the Python API. So are `memory_bandit.testing` and
`memory_bandit.toolkit`. Every other submodule is internal and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memory_bandit.agents.agent import Agent
    from memory_bandit.agents.bank import Bank
    from memory_bandit.agents.loading import load_agent
    from memory_bandit.agents.policy import Policy
    from memory_bandit.agents.thread import Thread
    from memory_bandit.definition.forms import Decision, Entry, Rule
    from memory_bandit.definition.nodes import Node, NodeResult
    from memory_bandit.definition.task import Briefing, Progress, Task
    from memory_bandit.errors import InputError, MemoryBanditError, ThreadBusyError
    from memory_bandit.events import LedgerEvent
    from memory_bandit.hosting.stored_threads import Result
    from memory_bandit.memory.associative.spatial import Event, Tile, tiles_by_address
    from memory_bandit.prompts import Wording
    from memory_bandit.tools.signatures import inline_tool
    from memory_bandit.tools.view import ToolResult, View

__version__ = "0.12.2"

__all__ = [
    "Agent",
    "Bank",
    "Briefing",
    "Decision",
    "Entry",
    "Event",
    "InputError",
    "LedgerEvent",
    "MemoryBanditError",
    "Node",
    "NodeResult",
    "Policy",
    "Progress",
    "Result",
    "Rule",
    "Task",
    "Thread",
    "ThreadBusyError",
    "Tile",
    "ToolResult",
    "View",
    "Wording",
    "inline_tool",
    "load_agent",
    "tiles_by_address",
]

# Imported on use: LangGraph takes a second to load, and `mbw --help` needs none of it.
_HOMES = {
    "Agent": "agents.agent",
    "Bank": "agents.bank",
    "Briefing": "definition.task",
    "Decision": "definition.forms",
    "Entry": "definition.forms",
    "Event": "memory.associative.spatial",
    "InputError": "errors",
    "LedgerEvent": "events",
    "MemoryBanditError": "errors",
    "Node": "definition.nodes",
    "NodeResult": "definition.nodes",
    "Policy": "agents.policy",
    "Progress": "definition.task",
    "Result": "hosting.stored_threads",
    "Rule": "definition.forms",
    "Task": "definition.task",
    "Thread": "agents.thread",
    "ThreadBusyError": "errors",
    "Tile": "memory.associative.spatial",
    "ToolResult": "tools.view",
    "View": "tools.view",
    "Wording": "prompts",
    "inline_tool": "tools.signatures",
    "load_agent": "agents.loading",
    "tiles_by_address": "memory.associative.spatial",
}


def _imported(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these
    __getattr__ = _imported
