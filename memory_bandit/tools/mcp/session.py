"""Keeps one session with an MCP server, and opens another when that one is lost."""

import asyncio
import json
import logging
import os
import tempfile
from dataclasses import dataclass
from typing import Any, TextIO

from fastmcp.client import Client
from fastmcp.client.transports import (
    ClientTransport,
    SSETransport,
    StdioTransport,
    StreamableHttpTransport,
)
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, ToolException

from memory_bandit.background import described
from memory_bandit.history.media import block_text
from memory_bandit.state import Json
from memory_bandit.tools.adapters.langchain_tools import answer_of, tool_call
from memory_bandit.tools.mcp.connection import Connection
from memory_bandit.tools.tool import ToolResult
from memory_bandit.upstream import no_beta_warnings

with no_beta_warnings():
    from langchain.mcp import as_langchain_tool

START_SECONDS = 60.0
_PROBE_SECONDS = 5.0
_STDERR_SHOWN = 2000

# The SDK logs a traceback for each failure that it also raises. Unhandled, that goes to stderr.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Unreachable(Exception):
    """The server did not start or answer. The message may hold secrets."""


@dataclass(frozen=True)
class Offer:
    tools: dict[str, BaseTool]
    instructions: str


class _Session:
    """One connection. A task of its own holds it, since the task that opens it must close it."""

    def __init__(self, connection: Connection) -> None:
        self.suspect = False
        self._offer: asyncio.Future[Offer | str] = asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._hold(connection))

    async def offer(self) -> Offer:
        offer = await asyncio.shield(self._offer)
        if isinstance(offer, str):
            raise Unreachable(offer)
        return offer

    async def is_usable(self) -> bool:
        if self._holder.done():
            return False
        if not (self.suspect and self._offer.done()):
            return True
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                await self._client.list_tools()
        except Exception:
            return False
        self.suspect = False
        return True

    async def close(self) -> None:
        if not self._holder.cancelling():
            self._holder.cancel()
        await asyncio.wait([self._holder])

    async def _hold(self, connection: Connection) -> None:
        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as stderr:
            cause = "it was closed"
            try:
                await self._serve(_transport(connection, stderr))
            except Exception as error:
                cause = _cause(error)
            finally:
                if not self._offer.done():
                    self._offer.set_result(f"{cause}\n{_last_lines(stderr)}".strip())

    async def _serve(self, transport: ClientTransport) -> None:
        self._client = Client(transport, log_handler=_ignore)
        try:
            async with asyncio.timeout(START_SECONDS) as limit, self._client as client:
                listed = await client.list_tools()
                tools = {tool.name: await as_langchain_tool(tool, client) for tool in listed}
                limit.reschedule(None)
                self._offer.set_result(Offer(tools, client.instructions or ""))
                await asyncio.Event().wait()
        finally:
            await transport.close()  # type: ignore[no-untyped-call]


class Server:
    """Every method runs on the same event loop."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._session: _Session | None = None
        self._lock = asyncio.Lock()

    async def offer(self) -> Offer:
        return await (await self._usable_session()).offer()

    async def call(self, name: str, args: Json) -> ToolResult:
        """Call a tool. A call that is lost is never sent again here: it may have had its effect."""
        session = await self._usable_session()
        tool = (await session.offer()).tools.get(name)
        if tool is None:
            raise Unreachable(f"it no longer offers {name}")
        # Raised, a failure shows by its cause whether the tool or the connection failed.
        tool.handle_tool_error = False
        try:
            message = await tool.ainvoke(tool_call(tool, args))
        except ToolException as error:
            if error.__cause__ is None:
                return ToolResult(str(error), ok=False)
            session.suspect = True
            raise Unreachable(_cause(error.__cause__)) from None
        except BaseException:
            session.suspect = True
            raise
        answer: ToolResult = answer_of(_with_structured_content(message))
        return answer

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    async def _usable_session(self) -> _Session:
        async with self._lock:
            if self._session is None or not await self._session.is_usable():
                await self.close()
                self._session = _Session(self._connection)
            return self._session


def _with_structured_content(message: ToolMessage) -> ToolMessage:
    """Most servers repeat it as text, and then it is shown once."""
    structured = (message.artifact or {}).get("structured_content")
    if structured is None:
        return message
    blocks = [message.content] if isinstance(message.content, str) else message.content
    texts = [block_text(block) for block in blocks]
    said = [*texts, *map(_parsed, texts)]
    plain = structured["result"] if list(structured) == ["result"] else structured
    if structured in said or plain in (*said, texts, list(map(_parsed, texts))):
        return message
    written = json.dumps(structured, ensure_ascii=False, separators=(",", ":"))
    return message.model_copy(update={"content": [*filter(None, blocks), written]})


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _transport(connection: Connection, stderr: TextIO) -> ClientTransport:
    if connection.command:
        folder = str(connection.cwd)
        return StdioTransport(
            connection.command, connection.args, connection.env, folder, log_file=stderr
        )
    kind = SSETransport if connection.transport == "sse" else StreamableHttpTransport
    return kind(connection.url, headers=connection.headers)


def _cause(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return f"no answer within {START_SECONDS:g} s"
    return described(error).removeprefix("RuntimeError: ")


def _last_lines(stderr: TextIO) -> str:
    """Whole lines only: half a secret would not be recognised and hidden."""
    start = max(0, stderr.seek(0, os.SEEK_END) - _STDERR_SHOWN)
    stderr.seek(start)
    return "".join(stderr.readlines()[1 if start else 0 :])


async def _ignore(message: Any) -> None:
    """Drop a server's log line, which would be printed across the user's terminal."""
