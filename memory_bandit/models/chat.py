"""Asks a chat model once, in the chosen protocol, and asks again after an unusable reply."""

from collections.abc import Callable
from dataclasses import dataclass

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, message_chunk_to_message
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TAG_NOSTREAM

from memory_bandit.errors import ModelError
from memory_bandit.models.protocols.json_protocol import json_exchange
from memory_bandit.models.protocols.text_protocol import text_exchange
from memory_bandit.models.request import Exchange, Request
from memory_bandit.models.retry import RejectedRequestError, with_retries
from memory_bandit.settings import ModelProtocol
from memory_bandit.state import Usage

ATTEMPTS = 3
_BROKEN_FINISHES = (
    "MALFORMED",
    "SAFETY",
    "BLOCKLIST",
    "PROHIBITED",
    "RECITATION",
    "CONTENT_FILTER",
)

# Gets the answer's text so far. A retry starts it again from nothing.
OnText = Callable[[str], None]


@dataclass(frozen=True)
class Answer:
    message: AIMessage | None  # None if no attempt gave a usable reply
    usage: Usage
    problem: str | None = None


def ask(
    model: BaseChatModel,
    request: Request,
    protocol: ModelProtocol = "native",
    *,
    attempts: int = ATTEMPTS,
    for_user: bool = False,
    on_text: OnText | None = None,
) -> Answer:
    """Only text that is `for_user` is streamed, so an answer given too early reaches nobody."""
    exchange = _exchange(model, request, protocol)
    shown = for_user and exchange.streams
    config: RunnableConfig = {} if shown else {"tags": [TAG_NOSTREAM]}
    usage = Usage(model_calls=0, input_tokens=0, output_tokens=0)
    problem = None
    for _ in range(attempts):
        usage["model_calls"] += 1
        try:
            raw = with_retries(
                lambda: _send(exchange, config, on_text if shown else None), what="model"
            )
        except RejectedRequestError as error:
            if not request.forced:
                raise
            return Answer(None, usage, str(error))  # not every server can force a call
        if raw.usage_metadata:
            usage["input_tokens"] += raw.usage_metadata["input_tokens"]
            usage["output_tokens"] += raw.usage_metadata["output_tokens"]
        if (problem := _problem(raw)) is None:
            return Answer(exchange.read(raw), usage)
    return Answer(None, usage, problem)


def _exchange(model: BaseChatModel, request: Request, protocol: ModelProtocol) -> Exchange:
    if protocol == "json":
        return json_exchange(model, request)
    if protocol == "text":
        return text_exchange(model, request)
    if not request.tools:
        return Exchange(model, request.messages, streams=True)
    tools = [{"type": "function", "function": tool} for tool in request.tools]
    try:
        bound = model.bind_tools(tools, **({"tool_choice": "any"} if request.forced else {}))
    except NotImplementedError:
        raise ModelError("This model has no function calling; use --protocol text.") from None
    return Exchange(bound, request.messages, streams=True)


def _send(exchange: Exchange, config: RunnableConfig, on_text: OnText | None) -> AIMessage:
    if on_text is None:
        reply: AIMessage = exchange.runnable.invoke(exchange.messages, config)
        return reply
    whole: AIMessage | None = None
    for chunk in exchange.runnable.stream(exchange.messages, config):
        whole = whole + chunk if isinstance(whole, AIMessageChunk) else chunk
        if whole is not None and chunk.text:
            on_text(whole.text)
    joined = message_chunk_to_message(whole) if whole is not None else None
    return joined if isinstance(joined, AIMessage) else AIMessage("")


def _problem(reply: AIMessage) -> str | None:
    """Providers raise nothing for these, and keeping one would break the next request."""
    finish = str(reply.response_metadata.get("finish_reason") or "").upper()
    if finish.startswith(_BROKEN_FINISHES):
        return finish.lower()
    if reply.invalid_tool_calls:
        return "malformed_function_call"
    if not reply.tool_calls and not reply.text.strip():
        return "empty"
    return None
