"""The tools `search`, `today` and `calculator`."""

import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from langchain_core.runnables import ensure_config
from pydantic import BaseModel, ConfigDict, Field, field_validator

from memory_bandit.common.background import Job
from memory_bandit.common.waiting import run_sync
from memory_bandit.errors import InputError, Refusal
from memory_bandit.memory.dates import Zone, zone_named
from memory_bandit.memory.dates import today as local_date
from memory_bandit.prompts import Wording
from memory_bandit.toolkit.arithmetic import calculate
from memory_bandit.toolkit.documents import Passage, documents_in, index_of, search_web, web_client
from memory_bandit.tools.adapters.limits import Limits
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, Tool, ToolContext
from memory_bandit.tools.view import ToolResult

PASSAGES_SHOWN = 4
MAX_QUERY = 500
_WEB_LIMITS = Limits(timeout=30)


class SearchOptions(BaseModel):
    """The options of a task whose world `search` reads. Nothing is searched unless named here."""

    model_config = ConfigDict(extra="forbid")

    docs: str | None = Field(None, description="A folder of Markdown and text files to search.")
    web: bool = Field(False, description="Search the web too. Needs the `web` extra.")

    @field_validator("docs", mode="before")
    @classmethod
    def _searchable(cls, docs: Any) -> Any:
        """Return the folder's absolute path, so that the thread can resume from elsewhere."""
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


@builtin(
    "search",
    "assistant.search",
    kind="read_only",
    is_of_use=lambda state: any(state["world"].values()),
)
def search(ctx: ToolContext, query: str) -> ToolResult:
    """Search the places that the user allowed. Succeed if any of them could be searched."""
    query, say = query.strip()[:MAX_QUERY], ctx.say
    if not query:
        raise Refusal("assistant.empty_query")
    results = []
    if folder := ctx.world.get("docs"):
        results.append(_in_documents(Path(folder), query, say))
    if ctx.world.get("web"):
        results.append(run_sync(_WEB_LIMITS.run(Job(lambda: _on_the_web(query, say)), say)))
    if not results:
        raise Refusal("assistant.nowhere")
    text = "\n\n".join(result.text for result in results)
    ok = any(result.ok for result in results)
    return BuiltinResult(text, ok=ok, short=say("assistant.searched") if ok else None)


def _allowed(folder: Path) -> Path:
    """Check the folder, which behind LangGraph's server a stranger may have named."""
    if "graph_id" not in ensure_config()["configurable"]:
        return folder
    if not folder.resolve().is_relative_to(Path(os.environ.get("MBW_DOCS_ROOT", "")).resolve()):
        raise InputError("a server searches only inside its working folder, or MBW_DOCS_ROOT")
    return folder


def _in_documents(folder: Path, query: str, say: Wording) -> ToolResult:
    try:
        index = index_of(_allowed(folder))
    except InputError as error:
        return ToolResult(say("assistant.documents_failed", cause=error), ok=False)
    lines = [_listed(index.search(query, PASSAGES_SHOWN)) or say("assistant.no_passage")]
    if index.unreadable:
        lines.append(say("assistant.unreadable", names=index.unreadable[:5]))
    return ToolResult("\n".join(lines))


def _on_the_web(query: str, say: Wording) -> str:
    return _listed(search_web(query, say.lang, PASSAGES_SHOWN)) or say("assistant.no_page")


def _listed(passages: list[Passage]) -> str:
    return "\n\n".join(f"({passage.source}) {passage.text}" for passage in passages)


def today_by(clock: Callable[[Zone], date]) -> Tool:
    @builtin("today", "assistant.today", kind="read_only")
    def today(ctx: ToolContext) -> str:
        day = clock(zone_named(ctx.state["settings"].get("timezone")))
        return f"{day:%Y-%m-%d} ({ctx.say.data('harness.weekdays')[day.weekday()]})"

    return today


today = today_by(local_date)


@builtin("calculator", "assistant.calculator", kind="read_only")
def calculator(ctx: ToolContext, expression: str) -> str:
    return calculate(expression)
