"""Keeps one session with an MCP server, and opens another when that one is lost."""

import asyncio
import json
import logging
import os
import tempfile
from dataclasses import dataclass
from typing import Any, TextIO

import httpx2
from fastmcp.client import Client
from fastmcp.client.transports import (
    ClientTransport,
    SSETransport,
    StdioTransport,
    StreamableHttpTransport,
)
from langchain_core.tools import BaseTool
from mcp import SessionNotFoundError
from mcp.types import (
    AudioContent,
    BlobResourceContents,
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ImageContent,
    ResourceLink,
    TextContent,
)
from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from memory_bandit.common.background import after_fork, described
from memory_bandit.common.upstream import add_mcp_middleware, no_beta_warnings
from memory_bandit.history.media import block_text, has_media
from memory_bandit.state import Json
from memory_bandit.tools.mcp.connection import Connection, Refused
from memory_bandit.tools.view import ToolResult

with no_beta_warnings():
    from langchain.mcp import as_langchain_tool

START_SECONDS = 60.0
_PROBE_SECONDS = 5.0
_STDERR_SHOWN = 2000

log = logging.getLogger(__name__)

# The SDK logs a traceback for each failure that it also raises. Unhandled, that goes to stderr.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Unreachable(Exception):
    """The server did not start or answer. The message may hold secrets."""


@dataclass(frozen=True)
class Offer:
    tools: dict[str, BaseTool]
    instructions: str
    hints: dict[str, dict[str, Any]]  # each tool's annotations


class _Session:
    """One connection. A task of its own holds it, since the task that opens it must close it."""

    def __init__(self, connection: Connection) -> None:
        self._suspect = False
        self._refusal = ""  # of the credentials, which the SDK words as any other failure
        self._offer: asyncio.Future[Offer | str] = asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._hold(connection))

    async def offer(self) -> Offer:
        offer = await asyncio.shield(self._offer)
        if isinstance(offer, str):
            raise (Refused if self._refusal else Unreachable)(offer)
        return offer

    async def call(self, name: str, args: Json) -> ToolResult:
        if name not in (await self.offer()).tools:
            raise Unreachable(f"it no longer offers {name}")
        self._refusal = ""
        try:
            return as_tool_result(await self._client.call_tool_mcp(name, args))
        except BaseException as error:
            self._suspect = True
            if self._refusal and isinstance(error, Exception):
                raise Refused(self._refusal) from None
            raise

    async def is_usable(self) -> bool:
        if self._holder.done():
            return False
        if not (self._suspect and self._offer.done()):
            return True
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                await self._client.list_tools()
        except Exception:
            return False
        self._suspect = False
        return True

    async def close(self) -> None:
        if not self._holder.cancelling():
            self._holder.cancel()
        await asyncio.wait([self._holder])

    async def _hold(self, connection: Connection) -> None:
        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as stderr:
            cause = "it was closed"
            try:
                await self._serve(self._transport(connection, stderr))
            except Exception as error:
                cause = self._refusal or _cause(error)
            finally:
                if not self._offer.done():
                    self._offer.set_result(f"{cause}\n{_last_lines(stderr)}".strip())

    async def _serve(self, transport: ClientTransport) -> None:
        self._client = Client(transport, log_handler=_ignore)
        add_mcp_middleware(self._client, _with_readable_tools)
        try:
            async with asyncio.timeout(START_SECONDS) as limit, self._client as client:
                listed = await client.list_tools()
                tools = {tool.name: await as_langchain_tool(tool, client) for tool in listed}
                annotated = ((one.name, one.annotations) for one in listed)
                hints = {name: own.model_dump(by_alias=True) for name, own in annotated if own}
                limit.reschedule(None)
                self._offer.set_result(Offer(tools, client.instructions or "", hints))
                await asyncio.Event().wait()
        finally:
            await transport.close()  # type: ignore[no-untyped-call]

    def _transport(self, connection: Connection, stderr: TextIO) -> ClientTransport:
        if connection.command:
            folder = str(connection.cwd)
            return StdioTransport(
                connection.command, connection.args, connection.env, folder, log_file=stderr
            )
        kind = SSETransport if connection.transport == "sse" else StreamableHttpTransport
        return kind(connection.url, connection.headers, httpx_client_factory=self._http_client)

    def _http_client(self, *_: Any, **options: Any) -> httpx2.AsyncClient:
        async def note_refusal(response: httpx2.Response) -> None:
            if response.status_code in (401, 403):
                self._refusal = f"HTTP {response.status_code} {response.reason_phrase}"

        options.setdefault("timeout", httpx2.Timeout(30.0, read=None))
        return httpx2.AsyncClient(**options, event_hooks={"response": [note_refusal]})


class Server:
    """Every method runs on the same event loop."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._session: _Session | None = None
        self._lock = asyncio.Lock()
        self._inherited: list[object] = []
        after_fork(self._leave_to_the_parent)

    def _leave_to_the_parent(self) -> None:
        """Keep a forked process's garbage collector from closing the parent's session."""
        self._inherited.append(self._session)
        self._session, self._lock = None, asyncio.Lock()

    async def offer(self) -> Offer:
        return await (await self._usable_session()).offer()

    async def call(self, name: str, args: Json) -> ToolResult:
        """Call a tool. Only a call that the server has surely not run is sent again."""
        try:
            return await (await self._usable_session()).call(name, args)
        except SessionNotFoundError:
            return await (await self._usable_session()).call(name, args)

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    async def _usable_session(self) -> _Session:
        async with self._lock:
            if self._session is None or not await self._session.is_usable():
                await self.close()
                self._session = _Session(self._connection)
            return self._session


async def _with_readable_tools(message: Any, send: Any) -> Json:
    """Mend or leave out an odd tool in a listing. The library would refuse the whole list.

    `outputSchema` goes too: a call whose result misses it has taken effect all the same.
    """
    result: Json = await send(message)
    if message.method != "tools/list" or not isinstance(result.get("tools"), list):
        return result
    readable = []
    for listed in result["tools"]:
        try:
            schema = {"type": "object", **(listed.get("inputSchema") or {})}
            tool = {**listed, "inputSchema": schema}
            tool.pop("outputSchema", None)
            alone = result | {"tools": [tool]}
            validate_server_result(message.method, message.context.protocol_version, alone)
        except (ValidationError, TypeError, AttributeError):
            name = listed.get("name") if isinstance(listed, dict) else None
            log.warning("The MCP tool %.100r is left out, since it is not listed as one.", name)
        else:
            readable.append(tool)
    return result | {"tools": readable}


def _cause(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return f"no answer within {START_SECONDS:g} s"
    return described(error).removeprefix("RuntimeError: ")


def _last_lines(stderr: TextIO) -> str:
    """Return the last whole lines, since half a secret would not be recognised and hidden."""
    start = max(0, stderr.seek(0, os.SEEK_END) - _STDERR_SHOWN)
    stderr.seek(start)
    return "".join(stderr.readlines()[1 if start else 0 :])


async def _ignore(message: Any) -> None:
    """Drop a server's log line, which would be printed across the user's terminal."""


def as_tool_result(result: CallToolResult) -> ToolResult:
    blocks = [*map(_block, result.content)]
    texts = [*map(block_text, blocks)]
    if (structured := result.structured_content) is not None and not _is_said(structured, texts):
        texts.append(json.dumps(structured, ensure_ascii=False, separators=(",", ":")))
        blocks.append(_text(texts[-1]))
    content: Any = blocks if has_media(blocks) else "\n".join(filter(None, texts))
    return ToolResult(content, ok=not result.is_error)


def _block(content: ContentBlock) -> Json:
    """Convert a content block, or name one that no model can be shown. A link is never fetched."""
    match content:
        case TextContent(text=text):
            return _text(text)
        case ImageContent(data=data, mime_type=mime_type):
            return {"type": "image", "base64": data, "mime_type": mime_type}
        case AudioContent(mime_type=mime_type):
            return _text(f"[audio {mime_type}]")
        case ResourceLink():
            return _text(" ".join(filter(None, [content.name, content.uri, content.description])))
        case EmbeddedResource(resource=BlobResourceContents(blob=data, mime_type=known)):
            kind = "image" if (known or "").startswith("image/") else "file"
            return {"type": kind, "base64": data, "mime_type": known}
    return _text(getattr(content.resource, "text", ""))


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _is_said(structured: Any, texts: list[str]) -> bool:
    """Return whether the structured content is repeated as text, as most servers do."""
    parsed = [*map(_parsed, texts)]
    is_wrapped = isinstance(structured, dict) and list(structured) == ["result"]
    plain = structured["result"] if is_wrapped else structured
    return structured in parsed or plain in (*texts, *parsed, texts, parsed)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
