"""Sends one request, and makes sure that a stream which broke off is never taken as whole."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, cast

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    UsageMetadata,
    message_chunk_to_message,
)
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.messages.tool import invalid_tool_call
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, merge_configs
from langgraph.constants import TAG_NOSTREAM
from pydantic import ValidationError

from memory_bandit.common.sent import Sent
from memory_bandit.common.waiting import ended, on_own_thread
from memory_bandit.models.dialects import AnyRunnable
from memory_bandit.models.replies import finishes

# Gets the answer's text so far. A retry starts it again from nothing.
OnText = Callable[[str], None]


class _Chunks(BaseCallbackHandler):
    """LangGraph may stream a call that we did not ask to, and hand us only the sum."""

    run_inline = True

    def __init__(self) -> None:
        self.seen: list[AIMessageChunk] = []

    def on_chat_model_start(self, *_: Any, **__: Any) -> None:
        """Do nothing.

        Without this, LangChain would turn every message into text for `on_llm_start`.
        """

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **_: Any) -> None:
        if isinstance(message := getattr(chunk, "message", None), AIMessageChunk):
            self.seen.append(message)


@dataclass
class Sending:
    """One try. Text reaches a graph's `messages` stream only through `on_text`."""

    runnable: AnyRunnable
    sent: Sent
    on_text: OnText | None
    showable: Callable[[str], str]
    signals_finish: bool
    is_async: bool

    def __post_init__(self) -> None:
        self._chunks, self._shown = _Chunks(), ""
        self._whole: Any = None

    def send(self, config: RunnableConfig | None = None) -> AIMessage:
        runnable, request = self.runnable, (self.sent.messages, self._own(config))
        try:
            if self.on_text is None:
                return self._checked(runnable.invoke(*request))
            for chunk in runnable.stream(*request):
                self._take(chunk)
        except Exception as error:
            return _as_reply(error)
        return self._checked(self._joined())

    async def asend(self, config: RunnableConfig | None = None) -> AIMessage:
        if not self.is_async:
            try:
                await ended(running := on_own_thread(lambda: self.send(config)))
            finally:
                self.on_text = None  # after a cancellation, the request ends unheard
            return running.result()
        runnable, request = self.runnable, (self.sent.messages, self._own(config))
        try:
            if self.on_text is None:
                return self._checked(await runnable.ainvoke(*request))
            async with aclosing(cast("AsyncGenerator[Any]", runnable.astream(*request))) as chunks:
                async for chunk in chunks:
                    self._take(chunk)
        except Exception as error:
            return _as_reply(error)
        return self._checked(self._joined())

    def _own(self, config: RunnableConfig | None) -> RunnableConfig:
        own: RunnableConfig = {"callbacks": [self._chunks], "tags": [TAG_NOSTREAM]}
        return merge_configs(ensure_config(config), own)

    def _take(self, chunk: Any) -> None:
        self._whole = self._whole + chunk if isinstance(self._whole, AIMessageChunk) else chunk
        if chunk.text:
            self._show(self.showable(self._whole.text))

    def _show(self, text: str) -> None:
        if self.on_text and text not in ("", self._shown):
            self._shown = text
            self.on_text(text)

    def _joined(self) -> AIMessage:
        joined = None if self._whole is None else message_chunk_to_message(self._whole)
        return joined if isinstance(joined, AIMessage) else AIMessage("")

    def _checked(self, reply: AIMessage) -> AIMessage:
        streamed = self._chunks.seen
        reasons = finishes(reply)
        if reasons[-1:] == ["error"] or (streamed and self.signals_finish and not reasons):
            raise IncompleteStreamError("the reply broke off before its end")
        return _with_strict_arguments(_with_billed_tokens(reply, streamed), streamed)


def _as_reply(error: Exception) -> AIMessage:
    """Return the reply behind an error that a client raises for one; raise any other."""
    if type(error).__name__ == "ContentFilterFinishReasonError":
        return AIMessage("", response_metadata={"finish_reason": "content_filter"})
    if type(error).__name__ == "LengthFinishReasonError":
        spent = cast(Any, error).completion.usage
        usage = spent and UsageMetadata(
            input_tokens=spent.prompt_tokens,
            output_tokens=spent.completion_tokens,
            total_tokens=spent.total_tokens,
        )
        return AIMessage("", usage_metadata=usage, response_metadata={"finish_reason": "length"})
    for one in error.errors() if isinstance(error, ValidationError) else ():
        if one["loc"][:1] == ("tool_calls",):  # arguments that are JSON but no object
            broken = invalid_tool_call(name="tool_call", args=json.dumps(one["input"], default=str))
            return AIMessage("", invalid_tool_calls=[broken])
    raise error


def _with_billed_tokens(reply: AIMessage, chunks: list[AIMessageChunk]) -> AIMessage:
    """Mend the counts of servers that stream running totals, or count reasoning apart."""
    counts = [one.usage_metadata for one in chunks if one.usage_metadata]
    # Increments give the prompt only once.
    are_totals = len(counts) > 1 and counts[-1]["input_tokens"] == counts[-2]["input_tokens"] > 0
    if not (spent := counts[-1] if are_totals else reply.usage_metadata):
        return reply
    uncounted = spent["total_tokens"] - spent["input_tokens"] - spent["output_tokens"]
    if uncounted > 0 and uncounted == spent.get("output_token_details", {}).get("reasoning"):
        spent = {**spent, "output_tokens": spent["output_tokens"] + uncounted}
    is_same = spent is reply.usage_metadata
    return reply if is_same else reply.model_copy(update={"usage_metadata": spent})


def _with_strict_arguments(reply: AIMessage, chunks: list[AIMessageChunk]) -> AIMessage:
    """Mark a streamed call with unfinished JSON as invalid.

    LangChain closes unfinished JSON as it adds chunks up: `"amount": 12` may have been 1250.
    """
    with_calls = [chunk for chunk in chunks if chunk.tool_call_chunks]
    for call in add_ai_message_chunks(*with_calls).tool_call_chunks if with_calls else ():
        try:
            json.loads(call["args"] or "{}", strict=False)
        except (ValueError, RecursionError):
            broken = invalid_tool_call(name=call["name"], args=call["args"], id=call["id"])
            return reply.model_copy(update={"tool_calls": [], "invalid_tool_calls": [broken]})
    return reply
