"""Offers LangChain tools to an MCP client, over standard input and output."""

import asyncio
from collections.abc import Sequence
from typing import Any, cast

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.tools import Tool, ToolResult
from langchain_core.tools import BaseTool
from mcp.types import ToolAnnotations

from memory_bandit.tools.adapters.langchain_tools import answer_of, tool_call

_ONLY_ADD = ("memory_new", "memory_append_string")


class _Served(Tool):
    inner: Any

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        output = await asyncio.to_thread(self.inner.invoke, tool_call(self.inner, arguments))
        if not (answer := answer_of(output)).ok:
            raise ToolError(answer.text)
        return ToolResult(answer.text)


def serve(name: str, version: str, instructions: str, tools: Sequence[BaseTool]) -> None:
    """Serve until the client hangs up."""
    server = FastMCP(name, instructions=instructions, version=version)
    for tool in tools:
        reads = (tool.metadata or {}).get("readOnlyHint", False)
        server.add_tool(
            _Served(
                name=tool.name,
                description=tool.description,
                parameters=cast("dict[str, Any]", tool.args_schema),
                annotations=ToolAnnotations(
                    read_only_hint=reads,
                    destructive_hint=not reads and tool.name not in _ONLY_ADD,
                    open_world_hint=False,
                ),
                inner=tool,
            )
        )
    server.run("stdio", show_banner=False, log_level="CRITICAL")
