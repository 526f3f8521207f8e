"""What the provider stand-ins share: a loopback server and a neutral view of each request.

Rules and error texts come from client source, vendor docs and public reports, not from the hosted
services, so some wording is approximate. Token counts are estimates::

    with AnthropicStandin(lambda request: Reply("Hello.")) as standin:
        ...  # set standin.env, then talk to init_chat_model(standin.spec)
        assert standin.rejections == []
"""

import contextlib
import hashlib
import json
import os
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar, Literal, Self, get_args

Json = dict[str, Any]
Stop = Literal["end", "length", "refusal", "content_filter", "dropped"]

KEY = "stand-in-key-for-tests"
TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


@dataclass
class Reply:
    """What the model says. Arguments given as a string are raw JSON text, valid or not."""

    text: str = ""
    calls: Sequence[tuple[str, Json | str]] = ()
    stop: Stop = "end"

    def __post_init__(self) -> None:
        if self.stop not in get_args(Stop):
            raise ValueError(f"Unknown stop {self.stop!r}")

    @property
    def raw_calls(self) -> list[tuple[str, str]]:
        return [(name, as_text(args)) for name, args in self.calls]

    @property
    def tokens(self) -> int:
        return estimate([self.text, self.raw_calls])


@dataclass
class Request:
    """One request as received. Header names are in lower case.

    The views of a rejected request are filled only as far as it could be read.
    """

    path: str
    headers: dict[str, str]
    body: Json = field(default_factory=dict)
    stream: bool = False
    rejection: str | None = None
    fault: str | None = None
    system: str = ""
    tools: dict[str, Json] = field(default_factory=dict)
    forced: bool = False
    allowed: list[str] | None = None
    json_schema: Json | None = None
    user_texts: list[str] = field(default_factory=list)
    text: str = ""
    tokens: int = 0
    cached_tokens: int = 0
    carries_thinking: bool = False


class ApiError(Exception):
    """An error response. Each stand-in puts the message and details in its provider's shape."""

    def __init__(self, message: str, status: int = 400, **details: Any) -> None:
        super().__init__(message)
        self.status, self.details = status, details


def require(condition: object, message: str, status: int = 400, **details: Any) -> None:
    if not condition:
        raise ApiError(message, status, **details)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_object(raw: str) -> Json | None:
    with contextlib.suppress(ValueError):
        if isinstance(value := json.loads(raw), dict):
            return value
    return None


def text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content or ""


def _encode(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode()


def estimate(units: Iterable[Any]) -> int:
    return sum(len(_encode(unit)) for unit in units) // 4


def digest(value: Any) -> str:
    return hashlib.sha256(_encode(value)).hexdigest()[:24]


def prefixes(units: Iterable[Any]) -> list[tuple[str, int]]:
    """A key and a token count for each prefix of a prompt."""
    found, running, size = [], hashlib.sha256(), 0
    for data in map(_encode, units):
        running.update(data)
        size += len(data)
        found.append((running.hexdigest()[:24], size // 4))
    return found


def nonce() -> str:
    return os.urandom(8).hex()


def pieces(text: str) -> list[str]:
    """Split a text for streaming. Long texts get long pieces, since clients are slow per chunk."""
    size = max(16, len(text) // 4 + 1)
    return [text[start : start + size] for start in range(0, len(text), size)]


def sse(data: Json | str, event: str | None = None) -> str:
    return (f"event: {event}\n" if event else "") + f"data: {as_text(data)}\n\n"


def subschemas(schema: Any) -> Iterable[Json]:
    if not isinstance(schema, dict):
        return
    yield schema
    named = [s for key in ("properties", "$defs") for s in schema.get(key, {}).values()]
    listed = [s for key in ("anyOf", "oneOf", "allOf") for s in schema.get(key, [])]
    for child in (*named, *listed, schema.get("items")):
        yield from subschemas(child)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"Unexpected token {name}")


class Standin:
    """The server. An exception raised by the policy is raised again on leaving the context."""

    provider: ClassVar[str]
    default_model: ClassVar[str]
    # Fault name -> status, message and details. "mid_stream" holds its unstreamed form.
    faults: ClassVar[dict[str, tuple[int, str, Json]]]
    stream_type: ClassVar[str] = "text/event-stream"

    def __init__(
        self,
        policy: Callable[[Request], Reply],
        *,
        window: int = 1_000_000,
        max_bytes: int = 32 * 2**20,
        model: str | None = None,
    ) -> None:
        self.max_bytes = max_bytes
        self.policy, self.window, self.model = policy, window, model or self.default_model
        self.requests: list[Request] = []
        self.overflows = 0
        self._queued: list[str] = []
        self._crashes: list[BaseException] = []
        self._cache: set[str] = set()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        members = {
            "do_POST": lambda http: self._serve(http),
            "do_GET": lambda http: self._serve(http),
            "log_message": lambda *_: None,
            "disable_nagle_algorithm": True,
            "wbufsize": 1 << 20,  # headers and body leave in one write
        }
        handler = type("Handler", (BaseHTTPRequestHandler,), members)
        server = type("Server", (ThreadingHTTPServer,), {"request_queue_size": 128})
        self._server = server(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        if self._crashes:
            raise self._crashes[0]

    @property
    def spec(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def env(self) -> dict[str, str]:
        raise NotImplementedError

    @property
    def rejections(self) -> list[str]:
        return [request.rejection for request in self.requests if request.rejection]

    def queue(self, fault: str, times: int = 1) -> None:
        """Make the next valid requests fail, without asking the policy."""
        if fault not in self.faults:
            raise ValueError(f"{type(self).__name__} has only the faults {sorted(self.faults)}")
        with self._lock:
            self._queued += [fault] * times

    def _read(self, request: Request) -> None:
        """Fill the request's views, and raise ApiError if it breaks a rule."""
        raise NotImplementedError

    def _overflow(self, request: Request) -> ApiError | None:
        """The answer to a request that is longer than the window."""
        raise NotImplementedError

    def _error_body(self, error: ApiError) -> Json:
        raise NotImplementedError

    def _whole(self, request: Request, reply: Reply) -> Json:
        raise NotImplementedError

    def _events(self, request: Request, reply: Reply) -> list[str]:
        raise NotImplementedError

    def _stream_error(self, request: Request, error: ApiError) -> str:
        raise NotImplementedError

    def _lookup(self, request: Request) -> Json | None:
        """Answer a request that is not for generation. These stay out of ``requests``."""
        return None

    def _serve(self, http: BaseHTTPRequestHandler) -> None:
        raw = http.rfile.read(int(http.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in http.headers.items()}
        request = Request(http.path.partition("?")[0], headers)
        status = 200
        try:
            answer = self._lookup(request) or self._answer(request, raw)
        except ApiError as error:
            status, answer = error.status, self._error_body(error)
        except BaseException as crash:  # pytest.fail is not an Exception
            self._crashes.append(crash)
            # Not a 5xx, which some clients would retry for an hour.
            status, answer = 400, self._error_body(ApiError(f"The stand-in crashed: {crash!r}"))
        streamed = isinstance(answer, list)
        data = ("".join(answer) if streamed else json.dumps(answer)).encode()
        with contextlib.suppress(ConnectionError):
            http.send_response(status)
            http.send_header("Content-Type", self.stream_type if streamed else "application/json")
            http.send_header("Content-Length", str(len(data)))
            http.end_headers()
            http.wfile.write(data)
            http.wfile.flush()

    def _answer(self, request: Request, raw: bytes) -> Json | list[str]:
        require(raw, f"There is no {request.path}", 404)
        self.requests.append(request)
        self._admit(request, raw)
        require(len(raw) <= self.max_bytes, "Request exceeds the maximum size", 413)
        with self._lock:
            if request.tokens > self.window and (overflow := self._overflow(request)):
                self.overflows += 1
                raise overflow
            request.fault = self._queued.pop(0) if self._queued else None
        if request.fault:
            status, message, details = self.faults[request.fault]
            error = ApiError(message, status, **details)
            if request.fault != "mid_stream" or not request.stream:
                raise error
            begun = self._events(request, Reply("The answer begins", stop="dropped"))
            return [*begun, self._stream_error(request, error)]
        reply = self.policy(request)
        return self._events(request, reply) if request.stream else self._whole(request, reply)

    def _admit(self, request: Request, raw: bytes) -> None:
        try:
            try:
                request.body = dict(json.loads(raw, parse_constant=_refuse_constant))
                request.stream = bool(request.body.get("stream"))
                self._read(request)
            except (AttributeError, LookupError, TypeError, ValueError) as flaw:
                raise ApiError(f"The request body is malformed: {flaw!r}") from flaw
        except ApiError as error:
            request.rejection = str(error)
            raise
