"""The assistant's definition: its options and its workflow."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from memory_bandit.builtin_agents.assistant.documents import documents_in
from memory_bandit.builtin_agents.assistant.forget import asks_to_forget, forget, is_ordinary
from memory_bandit.builtin_agents.assistant.tools import calculator, search, today_by
from memory_bandit.builtin_agents.assistant.web import web_client
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.task import Task, World
from memory_bandit.memory.dates import Zone, today
from memory_bandit.tools.signatures import worded
from memory_bandit.tools.tool import View

_ENTRIES = [
    {"tool_name": "forget", "args": {"about": "{message}"}, "when": asks_to_forget},
    # The search comes first, or it would find the message itself.
    {
        "tool_name": "memory_semantic_search",
        "args": {"search_str": "{message}"},
        "when": is_ordinary,
    },
    {"tool_name": "/sys/keep_message", "args": {}, "when": is_ordinary},
    {"tool_name": "reply", "aux_prompt": "say:assistant.reply"},
    {"tool_name": "/sys/keep_answer", "args": {}, "when": is_ordinary},
    {"tool_name": "/sys/consolidate", "args": {}, "prob": 0.3, "pin": "stack"},
]
WORKFLOWS = {"main": {"title": "say:assistant.main", "pin": "de", "bandits": _ENTRIES}}


class AssistantOptions(BaseModel):
    """Nothing is searched, and so nothing is sent to a provider, unless it is named here."""

    model_config = ConfigDict(extra="forbid")

    docs: str | None = Field(None, description="A folder of Markdown and text files to search.")
    web: bool = Field(False, description="Search the web too. Needs the `web` extra.")

    @field_validator("docs", mode="before")
    @classmethod
    def _searchable(cls, docs: Any) -> Any:
        """Absolute, so that the thread can be resumed from another directory."""
        if not docs or not isinstance(docs, str | Path):
            return docs or None
        folder = Path(docs).expanduser().resolve()
        if not documents_in(folder):
            raise ValueError(f"{folder} holds no Markdown or text file")
        return str(folder)

    @field_validator("web")
    @classmethod
    def _installed(cls, web: bool) -> bool:
        if web:
            web_client()
        return web


def assistant_definition(clock: Callable[[Zone], date] = today) -> Definition:
    return Definition(
        name="assistant",
        source="assistant",
        instructions=worded("assistant.instructions"),
        tools=(search, today_by(clock), calculator, forget),
        workflows=WORKFLOWS,
        # Everything is kept for it, and what a small model writes into notes is often made up.
        undeclared=frozenset({"memory_new", "memory_update_string"}),
        task=Task(options=AssistantOptions, start=_start),
        update_threads=True,
        clock=clock,
    )


def _start(view: View, options: dict[str, Any]) -> World:
    return {"docs": options.get("docs"), "web": options.get("web", False)}
