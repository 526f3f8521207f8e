"""How an MCP server is reached, and which parts of that must never be shown."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from memory_bandit.common.validation import validated
from memory_bandit.errors import InputError, closest

_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}")
# What other clients keep in the same block, and which means nothing here.
OF_OTHER_CLIENTS = ("autoApprove", "alwaysAllow", "description", "disabled", "enabled", "trust")
# A shorter value, such as a flag's `1`, is no secret, and hiding it would garble every result.
_SHORTEST_SECRET = 4


class Refused(Exception):
    """The server did not accept the credentials, and so ran nothing."""


class Connection(BaseModel):
    """An MCP server, as in the `mcpServers` that MCP clients are configured with.

    Attributes:
        transport: Is needed only for an old `sse` server. It may also be written `type`.
        command: A program to start, and to talk to over standard input and output.
        args: Its arguments.
        env: Its environment. It inherits only the basics, such as `PATH` and `HOME`.
        cwd: Where it starts. In an agent file, the file's folder by default.
        url: A Streamable HTTP server.
        headers: Such as `Authorization: Bearer ${SHOP_TOKEN}`.
        timeout: Replaces `tool_timeout` for this server. It is in seconds, but a multiple of 1,000
            or a value above 3,600 is read as milliseconds.
    """

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    transport: Literal["stdio", "http", "streamable_http", "streamable-http", "sse"] | None = Field(
        None, validation_alias=AliasChoices("transport", "type")
    )
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: Path = Path()
    url: str = ""
    headers: dict[str, str] = {}
    timeout: float | None = Field(None, gt=0, le=86_400_000)

    @property
    def seconds(self) -> float | None:
        """Some clients count seconds, and others milliseconds."""
        return self.timeout and (
            self.timeout / 1000 if self.timeout > 3600 or self.timeout % 1000 == 0 else self.timeout
        )

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`")
        if self.transport and (self.transport == "stdio") != bool(self.command):
            raise ValueError("`command` goes with the transport stdio, and `url` with the others")
        if self.command and self.headers:
            raise ValueError("`headers` go with `url`; a command takes `env`")
        if self.url and (self.args or self.env):
            raise ValueError("`args` and `env` go with `command`; a URL takes `headers`")
        return self


@dataclass(frozen=True)
class Secrets:
    """The values that were read from the environment, by the `${NAME}` that stands for each."""

    values: Mapping[str, str]

    def fill(self, text: str) -> str:
        return _VARIABLE.sub(
            lambda found: self.values.get(f"${{{found[1]}}}") or found[2] or "", text
        )

    def hide(self, text: str) -> str:
        names = {
            spelling: name
            for name, value in self.values.items()
            if len(value) >= _SHORTEST_SECRET
            for spelling in (value, quote(value), quote(value, safe=""), json.dumps(value)[1:-1])
        }
        if not names:
            return text
        longest_first = sorted(names, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, longest_first)), lambda found: names[found[0]], text)

    def hide_within(self, value: Any) -> Any:
        """Copy a JSON value, with `hide` applied to each string in it."""
        if isinstance(value, dict):
            return {key: self.hide_within(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide_within(item) for item in value]
        return self.hide(value) if isinstance(value, str) else value


def servers_in(written: Mapping[str, Any]) -> dict[str, Any]:
    """List the servers that are switched on. A whole `mcpServers` block may be pasted in."""
    block = written.get("mcpServers", written) if len(written) == 1 else written
    return {
        name: entry
        for name, entry in validated(dict[str, dict[str, Any]], block, ("mcp",)).items()
        if not entry.get("disabled") and entry.get("enabled", True)
    }


def read_connection(name: str, written: Mapping[str, Any]) -> tuple[Connection, Secrets]:
    """Read a connection, and fill in its variables. No error quotes any of its values."""
    try:
        connection = Connection.model_validate(
            {k: v for k, v in written.items() if k not in OF_OTHER_CLIENTS}
        )
    except ValidationError as error:
        raise InputError(f"MCP server {name}: {_first_problem(error)}") from None
    texts = [connection.url, *connection.env.values(), *connection.headers.values()]
    texts += [connection.command, *connection.args]
    used = [found for text in texts for found in _VARIABLE.finditer(text)]
    variables = {found[1] for found in used} & os.environ.keys()
    if unset := sorted({found[1] for found in used if found[2] is None} - variables):
        raise InputError(f"MCP server {name}: set {' and '.join(unset)} in the environment")
    secrets = Secrets({f"${{{variable}}}": os.environ[variable] for variable in variables})
    connection.command = secrets.fill(connection.command)
    connection.args = [secrets.fill(argument) for argument in connection.args]
    connection.url = secrets.fill(connection.url)
    connection.env = {key: secrets.fill(value) for key, value in connection.env.items()}
    connection.headers = {key: secrets.fill(value) for key, value in connection.headers.items()}
    connection.cwd = connection.cwd.expanduser().resolve()
    if connection.url and not connection.url.startswith(("http://", "https://")):
        raise InputError(f"MCP server {name}: `url` must start with http:// or https://")
    # The HTTP client would refuse these too, but by quoting them.
    for header, value in connection.headers.items():
        if not (value.isascii() and value.isprintable() and value == value.strip()):
            raise InputError(
                f"MCP server {name}: header {header} must be ASCII on one line, "
                "with no space at either end"
            )
    return connection, secrets


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown key `{key}`; the closest is `{closest(key, Connection.model_fields)}`"
    cause = problem["msg"].removeprefix("Value error, ")
    return f"`{key}`: {cause}" if key else cause
