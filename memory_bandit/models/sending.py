"""Sends one request, and makes sure that a stream which broke off is never taken as whole."""

import json
from collections.abc import Callable
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import AIMessage, AIMessageChunk, message_chunk_to_message
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.messages.tool import invalid_tool_call
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, merge_configs
from langgraph.constants import TAG_NOSTREAM

from memory_bandit.models.protocols.written_calls import written_calls
from memory_bandit.models.replies import as_answer, finishes, fit_to_stream, problem_of
from memory_bandit.models.request import Exchange

# Gets the answer's text so far. A retry starts it again from nothing.
OnText = Callable[[str], None]


class _Chunks(BaseCallbackHandler):
    """LangGraph may stream a call that we did not ask to, and hand us only the sum."""

    def __init__(self) -> None:
        self.seen: list[AIMessageChunk] = []

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **_: Any) -> None:
        if isinstance(message := getattr(chunk, "message", None), AIMessageChunk):
            self.seen.append(message)


def send(
    exchange: Exchange, shown: bool, on_text: OnText | None, signals_finish: bool
) -> AIMessage:
    """Only text that is `shown` is streamed, so an answer given too early reaches nobody."""
    chunks = _Chunks()
    own: RunnableConfig = {"callbacks": [chunks], "tags": [] if shown else [TAG_NOSTREAM]}
    config = merge_configs(ensure_config(), own)
    if shown and on_text:
        reply = _streamed(exchange, config, on_text)
    else:
        reply = exchange.runnable.invoke(exchange.messages, config)
    if "error" in finishes(reply) or (chunks.seen and signals_finish and not finishes(reply)):
        raise IncompleteStreamError("the reply broke off before its end")
    return _with_strict_arguments(reply, chunks.seen)


def _streamed(exchange: Exchange, config: RunnableConfig, on_text: OnText) -> AIMessage:
    whole: AIMessage | None = None
    shown = ""
    for chunk in exchange.runnable.stream(exchange.messages, config):
        whole = whole + chunk if isinstance(whole, AIMessageChunk) else chunk
        if (
            whole is not None
            and chunk.text
            and (text := fit_to_stream(whole.text)) not in ("", shown)
        ):
            on_text(shown := text)
    joined = message_chunk_to_message(whole) if whole is not None else None
    reply = joined if isinstance(joined, AIMessage) else AIMessage("")
    # What was held back as a possible call has turned out to be the answer.
    text = as_answer(reply.text)
    if (
        text not in ("", shown)
        and not problem_of(reply)
        and not written_calls(text, exchange.on_offer)
    ):
        on_text(text)
    return reply


def _with_strict_arguments(reply: AIMessage, chunks: list[AIMessageChunk]) -> AIMessage:
    """LangChain closes unfinished JSON as it adds chunks up: `"amount": 12` may have been 1250."""
    with_calls = [chunk for chunk in chunks if chunk.tool_call_chunks]
    for call in add_ai_message_chunks(*with_calls).tool_call_chunks if with_calls else ():
        try:
            json.loads(call["args"] or "{}", strict=False)
        except (ValueError, RecursionError):
            broken = invalid_tool_call(name=call["name"], args=call["args"], id=call["id"])
            return reply.model_copy(update={"tool_calls": [], "invalid_tool_calls": [broken]})
    return reply
