"""Tells a file's path from a database URL, without ever repeating a password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from memory_bandit.errors import InputError

DEFAULT_LOCATION = ".mbw/mbw.db"

_POSTGRES = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)
# A mistyped URL must not become the name of a new file, password and all.
_NOT_A_PATH = re.compile(r"://|password\s*=|^postgres(?:ql)?:|^[^/.~]{2}.*:.*@", re.IGNORECASE)


@dataclass(frozen=True)
class PostgresUrl:
    text: str = field(repr=False)


def resolve_location(location: str | Path | None) -> Path | PostgresUrl:
    """Resolve a database's location. None means $MBW_DB, or else the default."""
    text = str(location or os.environ.get("MBW_DB") or DEFAULT_LOCATION)
    if url := _POSTGRES.fullmatch(text.strip()):
        return PostgresUrl(f"postgresql://{url[1]}")
    if _NOT_A_PATH.search(text):
        raise malformed_url()
    if text == ":memory:":
        raise InputError("The database must be a file, which :memory: is not. Give a path.")
    try:
        return Path(text).expanduser().resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{text!r} is no path for a database: {error}.") from error


def malformed_url() -> InputError:
    return InputError(
        "The database URL is malformed (it is not shown, as it may hold a password). Give a "
        "file's path, or postgresql://user:password@host:port/database with any @ / ? & % or "
        "space in the password percent-encoded."
    )
