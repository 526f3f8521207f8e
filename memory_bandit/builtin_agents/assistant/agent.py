"""The assistant's definition: its options, its two workflows, and which of them a turn runs."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from memory_bandit.builtin_agents.assistant.documents import documents_in
from memory_bandit.builtin_agents.assistant.tools import calculator, search, today_by
from memory_bandit.builtin_agents.assistant.web import web_client
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.task import Briefing, Task, World
from memory_bandit.tools.signatures import worded
from memory_bandit.tools.tool import View

_RECALL = {"tool_name": "memory_semantic_search", "aux_prompt": "say:assistant.recall"}
# It comes first, since a small model that has just searched saves what it found instead.
# Not mandatory: a note that could not be saved is no reason to leave the user unanswered.
_SAVE = {
    "tool_name": "memory_new OR subwork_done",
    "aux_prompt": "say:assistant.save",
    "pin": "stack",
}
_REPLY = {"tool_name": "reply", "aux_prompt": "say:assistant.reply"}

WORKFLOWS = {
    "main": {"title": "say:assistant.main", "pin": "de", "bandits": [_SAVE, _RECALL, _REPLY]},
    "question": {"title": "say:assistant.question", "pin": "de", "bandits": [_RECALL, _REPLY]},
}

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n")
_ASKS = re.compile(r"(?:\?!*|(?:ます|です|ません|でしょう|でした|ました)か。?)\s*$")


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


def assistant_definition(clock: Callable[[], date] = date.today) -> Definition:
    return Definition(
        name="assistant",
        source="assistant",
        instructions=worded("assistant.instructions"),
        tools=(search, today_by(clock), calculator),
        workflows=WORKFLOWS,
        task=Task(options=AssistantOptions, start=_start, brief=_brief),
    )


def _start(view: View, options: dict[str, Any]) -> World:
    return {"docs": options.get("docs"), "web": options.get("web", False)}


def _brief(view: View) -> Briefing:
    """Questions alone tell the assistant nothing, so they are spared the call that saves."""
    workflow = "question" if only_asks(view.message or "") else "main"
    return Briefing(workflow=workflow)


def only_asks(message: str) -> bool:
    sentences = _SENTENCE_END.split(unicodedata.normalize("NFKC", message))
    return all(_ASKS.search(sentence[-20:]) for sentence in map(str.strip, sentences) if sentence)
