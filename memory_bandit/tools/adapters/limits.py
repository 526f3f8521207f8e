"""The bounds on a tool that is not ours: how long it may run and how much it may say."""

import logging
import threading
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from langgraph.errors import GraphInterrupt
from langgraph.types import Command
from pydantic_core import to_json

from memory_bandit.background import Job, Overdue, Raised, value_within
from memory_bandit.errors import InputError
from memory_bandit.history.media import has_media, split_content
from memory_bandit.prompts import Wording
from memory_bandit.redaction import redact
from memory_bandit.storable import storable
from memory_bandit.tools.adapters.in_flight import Slot
from memory_bandit.tools.tool import MediaResult, ToolResult
from memory_bandit.waiting import Waiting

TIMEOUT = 60.0
MAX_RESULT = 20_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    timeout: float = TIMEOUT
    max_result: int = MAX_RESULT

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= threading.TIMEOUT_MAX:
            raise InputError(f"timeout must be a number of seconds above 0, not {self.timeout}")
        if self.max_result < 1:
            raise InputError(f"max_result must be at least 1 character, not {self.max_result}")

    def run(self, job: Job, say: Wording, slot: Slot | None = None) -> Waiting[ToolResult]:
        """Whatever becomes of the job, as a result that the model can be shown."""
        if earlier := slot and slot.earlier():
            assert slot is not None
            if earlier.interrupted and earlier.step == slot.step and not earlier.future.cancelled():
                job = Job(earlier.future.result)
            elif not earlier.future.done():
                return ToolResult(say("mounts.still_running"), ok=False)
        deadline = time.monotonic() + self.timeout
        try:
            note = partial(slot.note, deadline=deadline) if slot else lambda _: None
            result = as_result((yield from value_within(self.timeout, job, note)), say)
        except Overdue:
            if overdue := slot and slot.earlier():
                overdue.step = None
            result = ToolResult(say("mounts.timeout", seconds=f"{self.timeout:g}"), ok=False)
        except Raised as raised:
            if isinstance(raised.error, GraphInterrupt):
                raise raised.error from None
            log.debug("A tool raised:", exc_info=raised.error)
            result = ToolResult(say("mounts.raised", error=described(raised.error)), ok=False)
        return replace(result, text=self._cut(result.text, say))

    def _cut(self, text: str, say: Wording) -> str:
        """Keys go first, as half of one would not be recognised."""
        kept: str = storable(redact(text)[: self.max_result])
        if len(text) <= self.max_result:
            return kept
        return f"{kept}\n{say('mounts.cut', shown=self.max_result, total=len(text))}"


def as_result(value: Any, say: Wording) -> ToolResult:
    """With its text as text. Images and PDFs among content blocks are kept beside it."""
    if isinstance(value, Command):
        return ToolResult(say("mounts.command"), ok=False)
    result = value if isinstance(value, ToolResult) else ToolResult(value)
    content: Any = result.text
    media = list(getattr(result, "media", ()))
    if has_media(content):
        content, media = split_content(content, strict=False)
    text = _as_text(content)
    text = text if text.strip() else say("mounts.attached" if media else "mounts.empty")
    if media:
        return MediaResult(text, bool(result.ok), result.world, media=media)
    return ToolResult(text, bool(result.ok), result.world)


def described(error: BaseException) -> str:
    """The error's type and message, seen through the groups that task runners wrap it in."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    try:
        return to_json(value, fallback=_jsonable).decode()
    except ValueError:  # circular, or bytes that are no text
        return repr(value)


def _jsonable(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
