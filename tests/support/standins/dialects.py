"""Servers that speak Chat Completions with rules and errors of their own."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar

from tests.support.standins.base import KEY, ApiError, Json, Reply, Request, nonce, require, sse
from tests.support.standins.openai_chat import PARTS, REFUSAL, OpenAIChatStandin


def _in_words(reply: Reply) -> Reply:
    """Without a refusal field, a model that declines just says so."""
    return Reply(reply.text or REFUSAL) if reply.stop == "refusal" else reply


def _failed_choice() -> Json:
    return {"choices": [{"index": 0, "delta": {"content": ""}, "finish_reason": "error"}]}


def _listing(request: Request, path: str, **model: object) -> Json | None:
    return {"object": "list", "data": [model]} if request.path == path else None


class MistralStandin(OpenAIChatStandin):
    provider = "mistralai"
    default_model = "mistral-large-latest"
    forcing_words = ("required", "any")
    part_types = PARTS | {"thinking"}
    faults: ClassVar = {
        "rate_limit": (429, "Rate limit exceeded", {"type": "rate_limited", "code": "1300"}),
        "overloaded": (503, "Service unavailable.", {"type": "internal_server_error"}),
        "mid_stream": (500, "Internal server error", {"type": "internal_server_error"}),
        "bad_key": (401, "Unauthorized", {}),
    }

    @property
    def env(self) -> dict[str, str]:
        return {"MISTRAL_BASE_URL": f"{self.url}/v1", "MISTRAL_API_KEY": KEY}

    def _check_messages(self, messages: list[Json]) -> None:
        super()._check_messages(messages)
        order = {"type": "invalid_request_message_order", "code": "3230"}
        for before, role in pairwise(message["role"] for message in messages):
            legal = before != "tool" or role in ("tool", "assistant")
            require(legal, f"Unexpected role '{role}' after role 'tool'", **order)
        last = messages[-1]
        legal = last["role"] in ("user", "tool") or last.get("prefix")
        require(legal, f"Expected last role User or Tool but got {last['role']}", **order)
        for message in messages:
            calls = message.get("tool_calls") or []
            filled = message["role"] != "assistant" or message.get("content") or calls
            require(filled, "Assistant message must have either content or tool_calls.")
            for call in calls:
                rule = "must be a-z, A-Z, 0-9, with a length of 9."
                legal = re.fullmatch(r"[a-zA-Z0-9]{9}", call["id"])
                require(legal, f"Tool call id was {call['id']} but {rule}")

    def _cached(self, units: list[Json]) -> int:
        return 0

    def _overflow(self, request: Request) -> ApiError:
        return ApiError(
            f"Prompt contains {request.tokens} tokens and 0 draft tokens, too large for model "
            f"with {self.window} maximum context length",
            type="invalid_request_invalid_args",
            code="3051",
        )

    def _error_body(self, error: ApiError) -> Json:
        return {"object": "error", **super()._error_body(error)["error"]}

    def _call_id(self) -> str:
        return nonce()[:9]

    def _whole(self, request: Request, reply: Reply) -> Json:
        if reply.stop == "content_filter":  # there is no such finish reason
            reply = replace(reply, stop="refusal")
        return super()._whole(request, _in_words(reply))

    def _call_deltas(self, index: int, call: Json) -> list[Json]:
        return [call | {"index": index}]

    def _closing(self, request: Request, finish: Json, usage: Json) -> list[Json]:
        return [finish | {"usage": usage}]  # always sent: there is no stream_options

    def _stream_error(self, request: Request, error: ApiError) -> str:
        return sse(self._head(request, "chat.completion.chunk") | _failed_choice())


class DeepSeekStandin(OpenAIChatStandin):
    provider = "deepseek"
    default_model = "deepseek-v4-pro"
    faults: ClassVar = {
        "rate_limit": (429, "Rate limit reached.", {"type": "rate_limit_error"}),
        "overloaded": (503, "Server overloaded.", {"type": "service_unavailable_error"}),
        "mid_stream": (500, "Internal server error.", {"type": "server_error"}),
        "no_credit": (402, "Insufficient Balance", {"type": "unknown_error"}),
        "bad_key": (401, "Authentication Fails", {"type": "authentication_error"}),
    }

    @property
    def env(self) -> dict[str, str]:
        return {"DEEPSEEK_API_BASE": f"{self.url}/v1", "DEEPSEEK_API_KEY": KEY}

    def _check_messages(self, messages: list[Json]) -> None:
        super()._check_messages(messages)
        require(
            all(m.get("reasoning_content") is not None for m in messages if m.get("tool_calls")),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )

    def _overflow(self, request: Request) -> ApiError:
        return ApiError(
            f"This model's maximum context length is {self.window} tokens. However, you requested "
            f"{request.tokens} tokens ({request.tokens} in the messages, 0 in the completion). "
            "Please reduce the length of the messages or completion.",
            code="invalid_request_error",
        )

    def _message(self, request: Request, reply: Reply) -> Json:
        thought = {"reasoning_content": "Let me work out the next step."}
        return super()._message(request, _in_words(reply)) | thought

    def _usage(self, request: Request, reply: Reply) -> Json:
        return super()._usage(request, reply) | {
            "prompt_cache_hit_tokens": request.cached_tokens,
            "prompt_cache_miss_tokens": request.tokens - request.cached_tokens,
        }


class OpenRouterStandin(OpenAIChatStandin):
    provider = "openrouter"
    default_model = "qwen/qwen3-coder"
    faults: ClassVar = {
        "rate_limit": (429, "Rate limit exceeded.", {}),
        "overloaded": (503, "No provider is available for this model.", {}),
        "mid_stream": (502, "Provider disconnected unexpectedly", {}),
        "no_credit": (402, "Insufficient credits. Add more and retry the request.", {}),
        "bad_key": (401, "User not found.", {}),
    }

    @property
    def env(self) -> dict[str, str]:
        return {"OPENROUTER_API_BASE": f"{self.url}/v1", "OPENROUTER_API_KEY": KEY}

    def _overflow(self, request: Request) -> ApiError:
        return ApiError(
            f"This endpoint's maximum context length is {self.window} tokens. However, you "
            f"requested about {request.tokens} tokens ({request.tokens} of text input)."
        )

    def _error_body(self, error: ApiError) -> Json:
        return {"error": {"message": str(error), "code": error.status}}

    def _stream_error(self, request: Request, error: ApiError) -> str:
        head = self._head(request, "chat.completion.chunk")
        return sse(head | self._error_body(error) | _failed_choice())


class LlamaCppStandin(OpenAIChatStandin):
    faults: ClassVar = {
        "overloaded": (503, "Loading model", {"type": "unavailable_error"}),
        "mid_stream": (500, "Compute error.", {"type": "server_error"}),
        "bad_key": (401, "Invalid API Key", {"type": "authentication_error"}),
    }

    def _lookup(self, request: Request) -> Json | None:
        meta = {"n_ctx": self.window, "n_ctx_train": 2**20}
        return _listing(request, "/v1/models", id="model.gguf", meta=meta)

    def _overflow(self, request: Request) -> ApiError:
        return ApiError(
            f"request ({request.tokens} tokens) exceeds the available context size "
            f"({self.window} tokens), try increasing it",
            type="exceed_context_size_error",
            n_prompt_tokens=request.tokens,
            n_ctx=self.window,
        )

    def _error_body(self, error: ApiError) -> Json:
        plain = {"code": error.status, "message": str(error), "type": "invalid_request_error"}
        return {"error": plain | error.details}

    def _message(self, request: Request, reply: Reply) -> Json:
        return super()._message(request, _in_words(reply))


class VllmStandin(OpenAIChatStandin):
    def _lookup(self, request: Request) -> Json | None:
        return _listing(request, "/v1/models", id=self.model, max_model_len=self.window)

    def _overflow(self, request: Request) -> ApiError:
        return ApiError(
            f"You passed {request.tokens} input tokens and requested 0 output tokens. However, "
            f"the model's context length is only {self.window} tokens."
        )


class LmStudioStandin(OpenAIChatStandin):
    def _lookup(self, request: Request) -> Json | None:
        loaded = {"max_context_length": 2**20, "loaded_context_length": self.window}
        return _listing(request, "/v1/models", id=self.model) or _listing(
            request, "/api/v0/models", id=self.model, **loaded
        )

    def _overflow(self, request: Request) -> ApiError:
        kept = f"n_keep ({request.tokens}) >= n_ctx ({self.window})"
        return ApiError(f"Cannot truncate prompt with {kept}")


class OllamaAsOpenAIStandin(OpenAIChatStandin):
    """Only Ollama's own API tells the window, and only of a model that is loaded.

    `overflows` counts the requests of which Ollama would drop a part without a word.
    """

    is_loaded = False

    def _lookup(self, request: Request) -> Json | None:
        if request.path == "/api/generate":
            self.is_loaded = True
            return {"done": True, "done_reason": "load"}
        if request.path == "/api/ps":
            running = {"name": f"{self.model}:latest", "context_length": self.window}
            return {"models": [running] * self.is_loaded}
        return _listing(request, "/v1/models", id=f"{self.model}:latest", owned_by="library")
