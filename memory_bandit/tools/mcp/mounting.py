"""Mounts an MCP server's tools as a directory of subtools."""

from __future__ import annotations

import asyncio
import atexit
import logging
import re
from collections.abc import Iterable, Mapping
from concurrent.futures import wait
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from langchain_core.tools import BaseTool

from memory_bandit.common.background import BackgroundLoop, Job, described
from memory_bandit.common.waiting import Waiting
from memory_bandit.errors import InputError
from memory_bandit.events import ToolKind
from memory_bandit.prompts import Wording
from memory_bandit.state import Json
from memory_bandit.tools.adapters.functions import LEGAL_NAME, NAME_RULE
from memory_bandit.tools.adapters.langchain_tools import LangChainTool, hinted_kind
from memory_bandit.tools.adapters.limits import (
    MAX_RESULT,
    TIMEOUT,
    Limits,
    as_result,
    unknown_result,
)
from memory_bandit.tools.mcp.connection import Connection, Refused, Secrets, read_connection
from memory_bandit.tools.tool import Directory, Tool, ToolContext
from memory_bandit.tools.view import ToolResult

if TYPE_CHECKING:
    from memory_bandit.tools.mcp.session import Server

_LONGEST_DECLARED_NAME = 64
_LONGEST_SERVER_NAME = 32
_CLOSE_SECONDS = 10.0
_NAMES_SHOWN = 8

log = logging.getLogger(__name__)

_LOOP = BackgroundLoop()
# By connection, so that loading an agent again starts no second process.
_SERVERS: dict[str, Server] = {}


def mount_mcp(
    name: str,
    connection: Mapping[str, Any],
    *,
    timeout: float = TIMEOUT,
    max_result: int = MAX_RESULT,
) -> Directory:
    """Connect now, and stay connected until the process ends."""
    if not LEGAL_NAME.fullmatch(name) or len(name) > _LONGEST_SERVER_NAME:
        rule = NAME_RULE.format(length=_LONGEST_SERVER_NAME)
        raise InputError(f"{name!r} cannot be an MCP server's name: {rule}")
    filled, secrets = read_connection(name, connection)
    limits = Limits(filled.seconds or timeout, max_result)
    mount = _Mount(name, _server(filled, secrets), secrets, limits)
    try:
        offer = _LOOP.submit(mount.server.offer()).result()
    except Exception as error:
        target = secrets.hide(
            filled.command or re.sub(r"(?<=//)[^/]*@|\?.*", "", connection["url"])
        )
        cause = secrets.hide(str(error))
        problem = "refused the credentials" if isinstance(error, Refused) else "cannot be reached"
        raise InputError(f"MCP server {name} ({target}) {problem}: {cause}") from None
    segments = legal_segments(offer.tools, _LONGEST_DECLARED_NAME - len(f"{name}__"))
    tools = []
    for own, tool in offer.tools.items():
        try:
            tools.append(mount.subtool(segments[own], tool, hinted_kind(offer.hints.get(own))))
        except InputError as error:
            log.warning("MCP server %s: left out. %s", name, secrets.hide(str(error)))
            del segments[own]
    shown = list(segments.values())[:_NAMES_SHOWN]
    return Directory(
        path=f"/{name}",
        description=lambda say: say("mounts.server", names=shown, more=len(segments) - len(shown)),
        guidance=secrets.hide(offer.instructions)[:max_result],
        tools=tools,
    )


def legal_segments(names: Iterable[str], length: int) -> dict[str, str]:
    """Make a distinct path segment for each name. One that is legal as it stands is kept."""
    wanted = {name: _legal(name)[:length] for name in names}
    taken = {name for name, segment in wanted.items() if name == segment}
    for name in sorted(wanted.keys() - taken):
        stem, number = wanted[name], 1
        while wanted[name] in taken:
            number += 1
            wanted[name] = f"{stem[: length - len(str(number)) - 1].rstrip('_')}_{number}"
        taken.add(wanted[name])
    return wanted


def _legal(name: str) -> str:
    # `__` stands for a slash when a subtool is declared directly.
    segment = re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_") or "tool"
    return segment if segment[0].isalpha() else f"tool_{segment}"


@dataclass(frozen=True)
class _Mount:
    name: str
    server: Server
    secrets: Secrets
    limits: Limits

    def subtool(self, segment: str, remote: BaseTool, kind: ToolKind) -> Tool:
        adapted = LangChainTool(remote)

        def run(args: Json, ctx: ToolContext) -> Waiting[ToolResult]:
            adapted.validate(args)
            job = Job.of(partial(self._call, remote.name, args, ctx.say))
            return (yield from self.limits.run(job, ctx.say, ctx.slot))

        return Tool(
            name=f"/{self.name}/{segment}",
            description=self.secrets.hide(adapted.description or remote.name),
            parameters=self.secrets.hide_within(adapted.parameters),
            run=run,
            validate=adapted.validate,
            kind=kind,
            source=(self.server, remote.name),
            external=True,
            parallel=kind == "read_only",
        )

    async def _call(self, tool: str, args: Json, say: Wording) -> ToolResult:
        try:
            answer = await asyncio.wrap_future(_LOOP.submit(self.server.call(tool, args)))
            # A server gives the same error result for a refusal as for a crash halfway.
            answer = replace(as_result(answer, say), may_have_acted=True)
        except Refused as error:
            answer = ToolResult(say("mounts.server_refused", name=self.name, cause=error), ok=False)
        except Exception as error:
            cause = described(error).removeprefix("Unreachable: ")
            answer = unknown_result(say("mounts.server_failed", name=self.name, cause=cause))
        result = as_result(answer, say)
        hide = self.secrets.hide
        return replace(result, text=hide(result.text), returned=hide(result.returned))


def _server(connection: Connection, secrets: Secrets) -> Server:
    try:
        from memory_bandit.tools.mcp.session import Server
    except ImportError as error:
        raise InputError(
            f"MCP servers need the `mcp` extra: pip install '.[mcp]' in a clone ({error})"
        ) from error
    key = connection.model_dump_json()
    if key not in _SERVERS:
        _hide_in_request_log(secrets)
        _SERVERS.setdefault(key, Server(connection))
    return _SERVERS[key]


def _hide_in_request_log(secrets: Secrets) -> None:
    """Hide secrets in the URLs that the HTTP client logs at level INFO."""

    def hide(record: logging.LogRecord) -> bool:
        record.msg, record.args = secrets.hide(record.getMessage()), ()
        return True

    logging.getLogger("httpx2").addFilter(hide)


@atexit.register
def close_servers() -> None:
    """End every session, and with it any process that was started for it."""
    wait([_LOOP.submit(server.close()) for server in list(_SERVERS.values())], _CLOSE_SECONDS)
