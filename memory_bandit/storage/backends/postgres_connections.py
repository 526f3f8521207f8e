"""Connections to PostgreSQL, reused while they live and replaced after a restart."""

import re
import selectors
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import quote, urlencode

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.rows import TupleRow

from memory_bandit.errors import StorageError
from memory_bandit.storage.locations import PostgresUrl, malformed_url

Connection = psycopg.Connection[TupleRow]

POOLED_CONNECTIONS = 8
# The URL may override these. They bound the wait for a server that has vanished.
DEFAULTS = {
    "application_name": "mbw",
    "client_encoding": "UTF8",
    "connect_timeout": "4",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
# With a stray @, / or ?, libpq takes part of the password for a name, and quotes it in errors.
_UNAMBIGUOUS = re.compile(r"postgresql://([^@/?]*@)?[^@/?]*(/[^@?]*(\?.*)?|\?[^@]*)?")
_SECRET = re.compile("password|secret|_key")
_URL_PARTS = ("user", "host", "port", "dbname")


class Connections:
    """Unlike psycopg's pool, it fails at once and with the cause when the server is away."""

    def __init__(self, url: PostgresUrl) -> None:
        settings = _settings(url)
        self.location = _shown(settings)
        self._conninfo = make_conninfo("", **{**DEFAULTS, **settings})
        self._idle: deque[Connection] = deque()
        self._room = threading.BoundedSemaphore(POOLED_CONNECTIONS)
        self._closed = False

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        with self._room:
            connection = self._reuse() or self.connect()
            try:
                yield connection
            finally:
                reusable = connection.info.transaction_status == TransactionStatus.IDLE
                if reusable and not self._closed:
                    self._idle.append(connection)
                else:
                    connection.close()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, UnicodeError) as error:
            raise StorageError(
                f"Cannot use the database {self.location}: {_cause(error)}."
            ) from error

    def close(self) -> None:
        self._closed = True
        while connection := self._reuse():
            connection.close()

    def _reuse(self) -> Connection | None:
        with suppress(IndexError):
            while has_hung_up(connection := self._idle.pop()):
                connection.close()
            return connection
        return None

    def connect(self) -> Connection:
        if self._closed:
            raise StorageError(f"Cannot use the database {self.location}: it has been closed.")
        try:
            return psycopg.connect(self._conninfo, autocommit=True)
        except (psycopg.Error, UnicodeError) as error:
            cause = _cause(error)
        # Not chained: the driver's exception holds the connection's settings.
        raise StorageError(
            f"Cannot connect to the database {self.location}: {cause}. "
            "Check the URL and the password, and that the server is running."
        )


def has_hung_up(connection: Connection) -> bool:
    """Return whether the server has written to an idle connection, which means goodbye."""
    if connection.closed:
        return True
    with selectors.DefaultSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(timeout=0))


def _settings(url: PostgresUrl) -> dict[str, str]:
    # libpq's own complaints quote the URL, so they are dropped.
    with suppress(psycopg.Error, UnicodeError):
        settings = {key: str(value) for key, value in conninfo_to_dict(url.text).items()}
        if _UNAMBIGUOUS.fullmatch(url.text) and re.fullmatch(r"[\d,]*", settings.get("port", "")):
            return settings
    raise malformed_url()


def _shown(settings: dict[str, str]) -> str:
    """Return the URL without its secrets."""
    rest = {key: value for key, value in settings.items() if not _SECRET.search(key)}
    user, host, port, name = (quote(rest.pop(key, ""), safe=",") for key in _URL_PARTS)
    server = f"{user}@{host}:{port}".removeprefix("@").removesuffix(":")
    return f"postgresql://{server}/{name}?{urlencode(rest, quote_via=quote)}".removesuffix("?")


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].removeprefix("connection failed: ").rstrip(".")
