"""A stand-in for Ollama's chat API, which shortens a long prompt instead of refusing it."""

import json
from collections.abc import Callable
from typing import Any, ClassVar

from tests.support.standins.base import (
    ApiError,
    Json,
    Reply,
    Request,
    Standin,
    as_object,
    as_text,
    estimate,
    pieces,
    require,
)

DEFAULT_CONTEXT = 4096
ARCHITECTURE = "qwen3"


def _fit(messages: list[Json], tools: list[Json], context: int) -> list[Json]:
    """Drop the oldest messages, but never a system message or the last one."""
    kept = messages
    for start in range(len(messages)):
        kept = [m for m in messages[:start] if m["role"] == "system"] + messages[start:]
        if estimate([*tools, *kept]) <= context:
            break
    return kept


def _message_text(message: Json) -> str:
    calls = [call["function"] for call in message.get("tool_calls") or []]
    lines = [message.get("content"), *(f"{c['name']} {as_text(c['arguments'])}" for c in calls)]
    return "\n".join(filter(None, lines))


class OllamaStandin(Standin):
    """A request's views show what the model would see, so they lack any dropped messages."""

    provider = "ollama"
    default_model = "qwen3"
    stream_type = "application/x-ndjson"
    faults: ClassVar = {
        "overloaded": (503, "server busy, please try again. maximum pending requests exceeded", {}),
        "mid_stream": (500, "an error was encountered while running the model", {}),
    }

    def __init__(
        self, policy: Callable[[Request], Reply], *, tools: bool = True, **options: Any
    ) -> None:
        super().__init__(policy, **options)
        self.tools, self.truncations = tools, 0

    @property
    def env(self) -> dict[str, str]:
        return {"OLLAMA_HOST": self.url}

    def _lookup(self, request: Request) -> Json | None:
        if request.path != "/api/show":
            return None
        info = {"general.architecture": ARCHITECTURE, f"{ARCHITECTURE}.context_length": self.window}
        return {"model_info": info, "capabilities": ["completion", *["tools"] * self.tools]}

    def _read(self, request: Request) -> None:
        require(request.path == "/api/chat", "404 page not found", 404)
        body, tools = request.body, request.body.get("tools") or []
        request.stream = body.get("stream", True)
        require(self.tools or not tools, f"{body['model']} does not support tools")
        context = min((body.get("options") or {}).get("num_ctx") or DEFAULT_CONTEXT, self.window)
        kept = _fit(body["messages"], tools, context)
        texts = [(message["role"], _message_text(message)) for message in kept]
        request.system = "\n".join(text for role, text in texts if role == "system")
        request.user_texts = [text for role, text in texts if role == "user"]
        request.text = "\n".join(text for _, text in texts)
        request.tools = {t["function"]["name"]: t["function"].get("parameters", {}) for t in tools}
        request.json_schema = body["format"] if isinstance(body.get("format"), dict) else None
        request.tokens = min(estimate([*tools, *kept]), context)
        with self._lock:
            self.truncations += estimate([*tools, *body["messages"]]) > context

    def _error_body(self, error: ApiError) -> Json:
        return {"error": str(error)}

    def _whole(self, request: Request, reply: Reply) -> Json:
        message: Json = {"role": "assistant", "content": reply.text}
        for name, raw in reply.raw_calls:
            if (arguments := as_object(raw)) is None:  # what does not parse as a call stays text
                message["content"] += f'{{"name": "{name}", "arguments": {raw}'
            else:
                call = {"function": {"name": name, "arguments": arguments}}
                message.setdefault("tool_calls", []).append(call)
        return {
            "model": request.body["model"],
            "created_at": "2026-01-01T00:00:00Z",
            "message": message,
            "done": True,
            "done_reason": "length" if reply.stop in ("length", "dropped") else "stop",
            "prompt_eval_count": request.tokens,
            "eval_count": reply.tokens,
        }

    def _events(self, request: Request, reply: Reply) -> list[str]:
        whole, empty = self._whole(request, reply), {"role": "assistant", "content": ""}
        parts: list[Json] = [{"content": piece} for piece in pieces(whole["message"]["content"])]
        parts += [{"tool_calls": [call]} for call in whole["message"].get("tool_calls", [])]
        head = {"model": whole["model"], "created_at": whole["created_at"], "done": False}
        lines = [head | {"message": empty | part} for part in parts]
        if reply.stop != "dropped":
            lines.append(whole | {"message": empty})
        return [json.dumps(line) + "\n" for line in lines]

    def _stream_error(self, request: Request, error: ApiError) -> str:
        return json.dumps(self._error_body(error)) + "\n"
