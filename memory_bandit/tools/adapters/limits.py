"""The bounds on a tool that is not ours: how long it may run and how much it may say."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from memory_bandit.errors import InputError
from memory_bandit.prompts import Wording
from memory_bandit.storable import storable
from memory_bandit.tools.adapters.background import Overdue, Raised, call_within
from memory_bandit.tools.tool import ToolResult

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

    def run(self, function: Callable[[], Any], say: Wording) -> ToolResult:
        """Whatever becomes of the function, as a result that the model can be shown."""
        try:
            result = as_result(call_within(self.timeout, function), say)
        except Overdue:
            result = ToolResult(say("mounts.timeout", seconds=f"{self.timeout:g}"), ok=False)
        except Raised as raised:
            log.debug("A tool raised:", exc_info=raised.error)
            result = ToolResult(say("mounts.raised", error=described(raised.error)), ok=False)
        return ToolResult(self._cut(result.text, say), result.ok, result.world)

    def _cut(self, text: str, say: Wording) -> str:
        kept: str = storable(text[: self.max_result])
        if len(text) <= self.max_result:
            return kept
        return f"{kept}\n{say('mounts.cut', shown=self.max_result, total=len(text))}"


def as_result(value: Any, say: Wording) -> ToolResult:
    result = value if isinstance(value, ToolResult) else ToolResult(value)
    text = _as_text(result.text)
    return ToolResult(text if text.strip() else say("mounts.empty"), bool(result.ok), result.world)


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
