"""A strict stand-in for OpenAI's Chat Completions API, and for servers that imitate it."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from tests.support.standins.base import (
    KEY,
    TOOL_NAME,
    ApiError,
    Json,
    Reply,
    Request,
    Standin,
    estimate,
    nonce,
    pieces,
    prefixes,
    require,
    sse,
    subschemas,
    text_of,
)

FINISHES = {"length": "length", "dropped": "length", "content_filter": "content_filter"}
PARTS = {"text", "image_url", "input_audio", "file", "refusal"}
REFUSAL = "I can't help with that."
SERVER_ERROR = "The server had an error while processing your request."


def check_strict(schema: Json, owner: str) -> None:
    for part in subschemas(schema):
        if part.get("type") == "object":
            closed = "'additionalProperties' is required to be supplied and to be false."
            require(part.get("additionalProperties") is False, f"Invalid schema {owner}: {closed}")
            complete = set(part.get("required", [])) == set(part.get("properties", {}))
            every = "'required' is required to be an array including every key in properties."
            require(complete, f"Invalid schema {owner}: {every}")


def read_options(request: Request, functions: list[Json], choice: Any, output: Json) -> None:
    """Read and check the tools, tool choice and output format, which both OpenAI APIs share."""
    request.tools = {f["name"]: f.get("parameters") or {} for f in functions}
    request.json_schema = output.get("schema")
    if not isinstance(choice, dict):
        request.forced = choice in ("required", "any")
        request.allowed = [] if choice == "none" else None
    elif choice["type"] == "allowed_tools":
        narrowed = choice.get("allowed_tools", choice)
        request.forced = narrowed["mode"] == "required"
        request.allowed = [tool.get("function", tool)["name"] for tool in narrowed["tools"]]
    else:
        request.forced, request.allowed = True, [choice.get("function", choice)["name"]]
    for i, function in enumerate(functions):
        name, pattern = function["name"], f"does not match pattern '^{TOOL_NAME.pattern}$'"
        require(TOOL_NAME.fullmatch(name), f"Invalid 'tools[{i}].function.name': {pattern}.")
        if function.get("strict"):
            check_strict(request.tools[name], f"for function '{name}'")
    only = "'tool_choice' is only allowed when 'tools' are specified."
    require(functions or not choice, only, param="tool_choice")
    for name in request.allowed or []:
        missing = f"Tool choice '{name}' not found in 'tools' parameter."
        require(name in request.tools, missing, param="tool_choice")
    if output.get("strict"):
        check_strict(output["schema"], f"for response_format '{output['name']}'")


def _units(body: Json) -> list[Json]:
    return [*(body.get("tools") or []), *body["messages"]]


def _message_text(message: Json) -> str:
    calls = [call["function"] for call in message.get("tool_calls") or []]
    lines = [text_of(message.get("content")), *(f"{c['name']} {c['arguments']}" for c in calls)]
    return "\n".join(filter(None, lines))


class OpenAIChatStandin(Standin):
    """``refuses_forcing`` imitates servers that take no required call and no response format."""

    provider = "openai"
    default_model = "local"
    forcing_words: ClassVar[tuple[str, ...]] = ("required",)
    part_types: ClassVar[set[str]] = PARTS
    faults: ClassVar = {
        "rate_limit": (
            429,
            "Rate limit reached on requests per min (RPM): Limit 500. Please try again in 120ms.",
            {"type": "requests", "code": "rate_limit_exceeded"},
        ),
        "too_large": (
            429,
            "Request too large for this model on tokens per min (TPM): Limit 30000, Requested "
            "45000. The input or output tokens must be reduced in order to run successfully.",
            {"type": "tokens", "code": "rate_limit_exceeded"},
        ),
        "no_credit": (
            429,
            "You exceeded your current quota, please check your plan and billing details.",
            {"type": "insufficient_quota", "code": "insufficient_quota"},
        ),
        "overloaded": (503, "The engine is currently overloaded.", {"type": "server_error"}),
        "mid_stream": (500, SERVER_ERROR, {"type": "server_error"}),
        "bad_key": (401, "Incorrect API key provided.", {"code": "invalid_api_key"}),
    }

    def __init__(
        self, policy: Callable[[Request], Reply], *, refuses_forcing: bool = False, **options: Any
    ) -> None:
        super().__init__(policy, **options)
        self.refuses_forcing = refuses_forcing

    @property
    def env(self) -> dict[str, str]:
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": KEY}

    def _read(self, request: Request) -> None:
        require(request.path == "/v1/chat/completions", f"Invalid URL (POST {request.path})", 404)
        body, messages = request.body, request.body["messages"]
        texts = [(message["role"], _message_text(message)) for message in messages]
        request.system = "\n".join(t for role, t in texts if role in ("system", "developer"))
        request.user_texts = [text for role, text in texts if role == "user"]
        request.text = "\n".join(text for _, text in texts)
        request.tokens = estimate(_units(body))
        request.cached_tokens = self._cached(_units(body))
        functions = [tool["function"] for tool in body.get("tools") or []]
        choice, output = body.get("tool_choice"), body.get("response_format") or {}
        read_options(request, functions, choice, output.get("json_schema", {}))
        known = isinstance(choice, dict) or choice in (None, "none", "auto", *self.forcing_words)
        require(known, f"Invalid value for 'tool_choice': {choice!r}.", param="tool_choice")
        if self.refuses_forcing:
            require(not request.forced, "This tool_choice is not supported.", param="tool_choice")
            require(not output, "response_format is not supported.", param="response_format")
        self._check_messages(messages)
        self._check_parameters(body)

    def _cached(self, units: list[Json]) -> int:
        return max((size for key, size in prefixes(units) if key in self._cache), default=0)

    def _check_messages(self, messages: list[Json]) -> None:
        require(messages, "Invalid 'messages': empty array.", param="messages")
        unanswered = (
            "An assistant message with 'tool_calls' must be followed by tool messages responding "
            "to each 'tool_call_id'."
        )
        asked: list[str] = []
        for i, message in enumerate(messages):
            content, calls = message.get("content"), message.get("tool_calls")
            require(calls != [], f"Invalid 'messages[{i}].tool_calls': empty array.")
            require(content is not None or calls, f"Invalid 'messages[{i}].content': got null.")
            for part in content if isinstance(content, list) else []:
                known = part["type"] in self.part_types
                require(known, f"Invalid value in 'messages[{i}].content': '{part['type']}'.")
            if message["role"] == "tool":
                stray = "must be a response to a preceding message with 'tool_calls'."
                require(message["tool_call_id"] in asked, f"Messages with role 'tool' {stray}")
                asked.remove(message["tool_call_id"])
            else:
                require(not asked, unanswered, param="messages")
                asked = [call["id"] for call in calls or []]
        require(not asked, unanswered, param="messages")

    def _check_parameters(self, body: Json) -> None:
        model = body["model"]
        require(body.get("tools") != [], "Invalid 'tools': empty array.", param="tools")
        only = "The 'stream_options' parameter is only allowed when 'stream' is enabled."
        require(body.get("stream") or not body.get("stream_options"), only)
        if re.match(r"gpt-5|o\d", model):
            refused = "Unsupported parameter: 'stop' is not supported with this model."
            require(not body.get("stop"), refused, param="stop", code="unsupported_parameter")
        if model.startswith("gpt-5.6") and body.get("tools"):
            require(
                body.get("reasoning_effort") == "none",
                f"Function tools with reasoning_effort are not supported for {model} in "
                "/v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'.",
                param="reasoning_effort",
            )

    def _overflow(self, request: Request) -> ApiError:
        return ApiError(
            f"This model's maximum context length is {self.window} tokens. However, your messages "
            f"resulted in {request.tokens} tokens. Please reduce the length of the messages.",
            param="messages",
            code="context_length_exceeded",
        )

    def _error_body(self, error: ApiError) -> Json:
        plain = {"type": "invalid_request_error", "param": None, "code": None}
        return {"error": {"message": str(error), **plain, **error.details}}

    def _call_id(self) -> str:
        return f"call_{nonce()}"

    def _message(self, request: Request, reply: Reply) -> Json:
        message: Json = {"role": "assistant", "content": reply.text}
        if reply.stop == "refusal":
            return message | {"content": None, "refusal": reply.text or REFUSAL}
        if reply.calls:
            message["content"] = reply.text or None
            message["tool_calls"] = [
                {"id": self._call_id(), "type": "function", "function": {"name": n, "arguments": a}}
                for n, a in reply.raw_calls
            ]
        return message

    def _usage(self, request: Request, reply: Reply) -> Json:
        return {
            "prompt_tokens": request.tokens,
            "completion_tokens": reply.tokens,
            "total_tokens": request.tokens + reply.tokens,
            "prompt_tokens_details": {"cached_tokens": request.cached_tokens},
        }

    def _head(self, request: Request, kind: str) -> Json:
        head = {"id": f"chatcmpl-{nonce()}", "object": kind, "created": 1}
        return head | {"model": request.body["model"], "system_fingerprint": "fp_standin"}

    def _whole(self, request: Request, reply: Reply) -> Json:
        self._cache.update(key for key, _ in prefixes(_units(request.body)))
        message = self._message(request, reply)
        finish = FINISHES.get(reply.stop, "tool_calls" if "tool_calls" in message else "stop")
        choices = [{"index": 0, "message": message, "finish_reason": finish}]
        usage = self._usage(request, reply)
        return self._head(request, "chat.completion") | {"choices": choices, "usage": usage}

    def _call_deltas(self, index: int, call: Json) -> list[Json]:
        opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        parts = pieces(call["function"]["arguments"])
        return [opening, *({"index": index, "function": {"arguments": part}} for part in parts)]

    def _closing(self, request: Request, finish: Json, usage: Json) -> list[Json]:
        wanted = (request.body.get("stream_options") or {}).get("include_usage")
        return [finish, {"choices": [], "usage": usage}] if wanted else [finish]

    def _events(self, request: Request, reply: Reply) -> list[str]:
        whole = self._whole(request, reply)
        message, finish = whole["choices"][0]["message"], whole["choices"][0]["finish_reason"]
        deltas: list[Json] = [{"role": "assistant", "content": ""}]
        for key in ("reasoning_content", "content", "refusal"):
            deltas += [{key: part} for part in pieces(message.get(key) or "")]
        for index, call in enumerate(message.get("tool_calls", [])):
            deltas += [{"tool_calls": [part]} for part in self._call_deltas(index, call)]
        chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
        head = self._head(request, "chat.completion.chunk")
        if reply.stop == "dropped":
            return [sse(head | chunk) for chunk in chunks]
        last = {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
        chunks += self._closing(request, last, whole["usage"])
        return [*(sse(head | chunk) for chunk in chunks), sse("[DONE]")]

    def _stream_error(self, request: Request, error: ApiError) -> str:
        return sse(self._error_body(error))
