"""Apply the time limit and the size limit to a user's tool."""

import logging
import re
import threading
import time
from asyncio import CancelledError
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from langchain_core.tools import ToolException
from langgraph.errors import GraphInterrupt
from langgraph.types import Command
from pydantic_core import to_json

from memory_bandit.common.background import Job, Overdue, Raised, described, value_within
from memory_bandit.common.redaction import redact
from memory_bandit.common.storable import storable
from memory_bandit.common.waiting import Waiting
from memory_bandit.errors import InputError
from memory_bandit.history.media import has_media, split_content
from memory_bandit.prompts import Wording
from memory_bandit.rules.record import MAX_RECORDED_RESULT
from memory_bandit.tools.in_flight import CallSlot
from memory_bandit.tools.tool import ExternalResult
from memory_bandit.tools.view import ToolResult

TIMEOUT = 60.0
MAX_RESULT = 20_000
_MOST_CAUSES = 10
_GATEWAY_FAILURES = (502, 504)  # the service behind the gateway may have done the work
_LOST = re.compile("Timeout|Disconnected|RemoteProtocolError|IncompleteRead")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    timeout: float = TIMEOUT
    max_result: int = MAX_RESULT

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= threading.TIMEOUT_MAX:
            raise InputError(f"timeout must be a number of seconds above 0, not {self.timeout}")
        if not isinstance(self.max_result, int) or self.max_result < 1:
            raise InputError(f"max_result must be at least 1 character, not {self.max_result!r}")

    def run(self, job: Job, say: Wording, slot: CallSlot | None = None) -> Waiting[ExternalResult]:
        """Run the job, and make a result of whatever becomes of it."""
        if slot and (kept := slot.kept_call()):
            job = Job(kept.result)
        elif slot and slot.is_taken():
            return ExternalResult(say("mounts.still_running"), ok=False, outcome="stopped")
        deadline = time.monotonic() + self.timeout
        try:
            note = partial(slot.note, deadline=deadline) if slot else lambda _: None
            result = as_result((yield from value_within(self.timeout, job, note)), say)
        except Overdue:
            result = unknown_result(say("mounts.timeout", seconds=f"{self.timeout:g}"))
        except Raised as raised:
            if isinstance(raised.error, GraphInterrupt):
                raise raised.error from None
            log.debug("A tool raised:", exc_info=raised.error)
            cause = described(raised.error)
            text, acted = say("mounts.raised", error=cause), may_have_acted(raised.error)
            result = ExternalResult(text, ok=False, returned=cause, may_have_acted=acted)
            if answer_was_lost(raised.error):
                result = unknown_result(text)
        return self.cut(result, say)

    def cut(self, result: ExternalResult, say: Wording) -> ExternalResult:
        """Shorten both texts to their limits. Keys go first, as half of one is not recognised."""
        text = redact(result.text)
        returned = text if result.returned == result.text else redact(result.returned)
        shown: str = storable(text[: self.max_result])
        if len(text) > self.max_result:
            shown += f"\n{say('mounts.cut', shown=self.max_result, total=len(text))}"
        kept = storable(returned[: max(self.max_result, MAX_RECORDED_RESULT)])
        has_more = returned is text and len(kept) > self.max_result
        return replace(
            result, text=shown, returned=kept, cut_at=self.max_result if has_more else None
        )


def may_have_acted(error: BaseException) -> bool:
    """Return whether an error may have come halfway.

    A `ToolException` says that nothing was done.
    """
    return not isinstance(error, ToolException) or answer_was_lost(error)


def answer_was_lost(error: BaseException) -> bool:
    """Return whether an error, or one behind it, says that an answer was lost and not refused.

    Clients have timeouts of their own that are no `TimeoutError`, so those go by their names.
    """
    lost = TimeoutError | CancelledError | ConnectionResetError | ConnectionAbortedError
    cause: object = error
    for _ in range(_MOST_CAUSES):
        if not isinstance(cause, BaseException):
            break
        if _status_of(cause) in _GATEWAY_FAILURES:
            return True
        if isinstance(cause, lost) or any(
            _LOST.search(kind.__name__) for kind in type(cause).__mro__
        ):
            return True
        cause = cause.__cause__ or cause.__context__ or getattr(cause, "reason", None)
    return False


def _status_of(error: BaseException) -> object:
    """Return the HTTP status, wherever the usual clients keep it."""
    holders, names = (error, getattr(error, "response", None)), ("status_code", "status")
    return next(filter(None, (getattr(one, name, None) for one in holders for name in names)), None)


def unknown_result(text: str) -> ExternalResult:
    """Make the result of a call that may have taken effect."""
    return ExternalResult(text, ok=False, outcome="unknown")


def as_result(value: Any, say: Wording) -> ExternalResult:
    """Turn what a tool returned into text. Images and PDFs among content blocks stay beside it."""
    if isinstance(value, ExternalResult):
        return value
    if isinstance(value, Command):
        return unknown_result(say("mounts.command"))
    result = value if isinstance(value, ToolResult) else ToolResult(value)
    content: Any = result.text
    content, media = split_content(content, strict=False) if has_media(content) else (content, [])
    returned = _as_text(content)
    text = returned if returned.strip() else say("mounts.attached" if media else "mounts.empty")
    return ExternalResult(text, bool(result.ok), result.world, media=media, returned=returned)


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
