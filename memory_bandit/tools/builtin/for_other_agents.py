"""The note tools as LangChain tools, which need no thread."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numpy as np
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from memory_bandit.errors import Refusal
from memory_bandit.memory.store import Memory
from memory_bandit.prompts import Wording, localized
from memory_bandit.tools.builtin.notes import NOTE_TOOLS
from memory_bandit.tools.calling import mistakes_refused
from memory_bandit.tools.schemas import portable, resolved, unpacked
from memory_bandit.tools.tool import NoteContext, Tool, ToolContext
from memory_bandit.tools.view import ToolResult


def note_tools(memory: Callable[[], Memory], lang: str) -> list[BaseTool]:
    return [_as_langchain_tool(tool, memory, Wording(lang)) for tool in NOTE_TOOLS]


def _as_langchain_tool(tool: Tool, memory: Callable[[], Memory], say: Wording) -> BaseTool:
    def run(**given: Any) -> str:
        ctx = NoteContext(lang=say.lang, memory=cache(memory), random=np.random.default_rng)
        args = unpacked(given, resolved(tool.parameters))
        try:
            with mistakes_refused(tool, args, say):
                return cast(ToolResult, tool.run(args, cast(ToolContext, ctx))).text
        except Refusal as refusal:
            raise ToolException(say(refusal.key, **refusal.values)) from None

    return StructuredTool(
        name=tool.name,
        description=localized(tool.description, say),
        args_schema=portable(tool.parameters),
        func=run,
        handle_tool_error=True,
        metadata={"readOnlyHint": tool.kind == "read_only"},
    )
