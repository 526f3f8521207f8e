"""Calls a tool with no engine behind it, and starts the test server."""

import sys
from pathlib import Path

from memory_bandit.common.waiting import as_waiting, run_sync
from memory_bandit.tools.tool import ToolContext
from memory_bandit.tools.view import ToolResult


def call(tool, args=None, **view):
    bench = ToolContext(state={}, toolbox=None, memory=None, random=None, **view)
    result = run_sync(as_waiting(tool.run(args or {}, bench)))
    return ToolResult(result.text, result.ok, result.world)


def by_name(directory):
    return {tool.name.rpartition("/")[2]: tool for tool in directory.tools}


def shop(*args):
    """The connection to a new process of `shop_server.py`."""
    script = Path(__file__).parent / "mcp" / "shop_server.py"
    return {"command": sys.executable, "args": [str(script), *args]}
