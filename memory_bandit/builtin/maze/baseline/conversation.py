"""Reads what is owed, and what has just happened, from the messages of one request."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage

from memory_bandit import Wording
from memory_bandit.builtin.maze.texts import wording

Json = dict[str, Any]

_OWED = re.compile(r"^\[owed\] (.+)$", re.MULTILINE)
_KANA = re.compile("[ぁ-ん]")


class Call(NamedTuple):
    tool: str  # a declared tool, or a subtool's path
    args: Json


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[BaseMessage]
    tools: Mapping[str, Json]  # the parameters of each tool on offer

    @cached_property
    def say(self) -> Wording:
        return wording("ja" if _KANA.search(self.messages[0].text) else "en")

    @cached_property
    def told(self) -> str:
        """Everything from the user's side."""
        return "\n\n".join(m.text for m in self.messages if isinstance(m, HumanMessage))

    @cached_property
    def latest(self) -> str:
        """The last message from the user's side."""
        return next(m.text for m in reversed(self.messages) if isinstance(m, HumanMessage))

    @cached_property
    def owed(self) -> list[list[str]]:
        """The alternatives of each call owed; none if only an answer or a summary is wanted."""
        line = _OWED.fullmatch(self.latest.rpartition("\n")[2])
        return [owed.split(" OR ") for owed in line[1].split("; ")] if line else []

    def fresh_results(self, tool: str) -> list[str]:
        """What the last reply's calls of a tool returned, if no instruction has come since."""
        results: list[str] = []
        for message in reversed(self.messages):
            if not isinstance(message, ToolMessage):
                break
            if message.name == tool and message.status == "success":
                results.append(message.text)
        return results[::-1]

    def failures(self) -> int:
        return sum(isinstance(m, ToolMessage) and m.status == "error" for m in self.messages)

    def declared_name(self, tool: str) -> str | None:
        name = tool.lstrip("/").replace("/", "__")
        return name if name in self.tools else None

    def offers(self, tool: str) -> bool:
        return bool(self.declared_name(tool)) or (tool[0] == "/" and "subtool_do" in self.tools)
