"""The assistant's definition: its options and its workflow."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from memory_bandit.builtin_agents.assistant.documents import documents_in
from memory_bandit.builtin_agents.assistant.tools import calculator, search, today_by
from memory_bandit.builtin_agents.assistant.web import web_client
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.task import Task, World
from memory_bandit.memory.dates import Zone, today
from memory_bandit.tools.signatures import worded
from memory_bandit.tools.tool import View


def may_change_a_note(view: View) -> bool:
    """With nothing to merge or to supersede, the kept message is all the note that is needed.

    Asked to distil a question, a small model makes up its answer and saves that.
    """
    if (view.message or "").rstrip().endswith(("?", "？")):
        return False
    searches = (call for call in reversed(view.calls) if call.name == "memory_semantic_search")
    return "[memory:" in next((call.result for call in searches), "")


_ENTRIES = [
    # The search comes first, or it would find the message itself.
    {"tool_name": "memory_semantic_search", "args": {"search_str": "{message}"}},
    {"tool_name": "/sys/keep_message", "args": {}},
    {
        "tool_name": "memory_new OR subwork_done",
        "aux_prompt": "say:assistant.tidy",
        "prob": 0.2,
        "pin": "stack",
        "when": may_change_a_note,
    },
    {"tool_name": "reply", "aux_prompt": "say:assistant.reply"},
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
        tools=(search, today_by(clock), calculator),
        workflows=WORKFLOWS,
        task=Task(options=AssistantOptions, start=_start),
        update_threads=True,
        clock=clock,
    )


def _start(view: View, options: dict[str, Any]) -> World:
    return {"docs": options.get("docs"), "web": options.get("web", False)}
