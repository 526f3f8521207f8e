"""The one retry layer, for chat and embeddings. The providers' own retries are turned off."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from time import sleep
from typing import TypeVar

from langchain_core import exceptions as langchain

from memory_bandit.errors import InputError, MemoryBanditError, ModelError
from memory_bandit.redaction import redact

T = TypeVar("T")

BACKOFF_SECONDS = (1, 2, 4, 8, 16)
LONGEST_WAIT_SECONDS = 300
_TRANSIENT_NAME = re.compile("Timeout|Connect|Transport|Protocol|IncompleteStream|JSONDecode")
_SERVER_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")

log = logging.getLogger(__name__)


class FatalModelError(ModelError):
    """Waiting will not help: the key, the model's name or the quota has to change."""


class RejectedRequestError(ModelError):
    """The provider refused this request as it was written."""


class ContextFullError(ModelError):
    """The request is longer than the model can read."""


def request_timeout() -> float:
    """Seconds to wait for one answer."""
    text = os.environ.get("MBW_TIMEOUT") or "120"
    if not re.fullmatch(r"\d{1,5}(\.\d+)?", text) or not float(text):
        raise InputError(f"MBW_TIMEOUT must be a positive number of seconds, not {text!r}")
    return float(text)


def with_retries(call: Callable[[], T], *, what: str) -> T:
    """The call's result, waiting out passing faults; otherwise a `ModelError` with the cure."""
    pauses = iter(BACKOFF_SECONDS)
    while True:
        try:
            return call()
        except MemoryBanditError:
            raise
        except Exception as error:
            said = _what_it_said(error)
            failure = _lasting_failure(error, f"The {what} request failed", said)
            pause, asked = next(pauses, None), _server_delay(error)
            if failure is None and pause is not None and asked <= LONGEST_WAIT_SECONDS:
                wait = max(pause, asked)
                log.warning("The %s request failed; retrying in %g s (%.120s)", what, wait, said)
                sleep(wait)
                continue
            failure = failure or ModelError(f"The {what} service is not answering. ({said})")
            # A traceback prints the cause, so one that quotes a key is left out.
            leaks = any(redact(str(cause)) != str(cause) for cause in _causes(error))
            raise failure from (None if leaks else error)


def _lasting_failure(error: Exception, failed: str, said: str) -> ModelError | None:
    """None if the fault may pass."""
    causes = list(_causes(error))
    status = next(filter(None, map(_status, causes)), None)
    text = " ".join(map(str, causes))
    if isinstance(error, langchain.ContextOverflowError) or "exceed_context_size" in text:
        return ContextFullError(f"{failed}: it is too long for this model. ({said})")
    if status in (401, 403) or "API_KEY_INVALID" in text:
        cure = "Set a valid key (for Gemini, GOOGLE_API_KEY)"
        return FatalModelError(f"{failed}: the API key was refused. {cure}. ({said})")
    if status == 404:
        cure = "Check the name given to --model or --embeddings"
        return FatalModelError(f"{failed}: the model was not found. {cure}. ({said})")
    if status == 429 and re.search("PerDay|insufficient_quota", text):
        cure = "Wait for it to reset, raise it, or choose another --model"
        return FatalModelError(f"{failed}: the daily quota is used up. {cure}. ({said})")
    if status in (408, 409, 429) or (status or 0) >= 500 or any(map(_is_transient, causes)):
        return None
    return (RejectedRequestError if status else ModelError)(f"{failed}. ({said})")


def _what_it_said(error: Exception) -> str:
    """The provider's own sentence, if it can be told from the dump around it."""
    messages = (getattr(cause, "message", None) for cause in _causes(error))
    text = next((message for message in messages if isinstance(message, str)), str(error))
    return redact(f"{type(error).__name__}: {' '.join(text.split())}")[:600]


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _status(error: BaseException) -> int | None:
    codes = (getattr(error, name, None) for name in ("status_code", "code"))
    return next((code for code in codes if isinstance(code, int) and code >= 400), None)


def _is_transient(error: BaseException) -> bool:
    """By name, since every provider brings its own HTTP library and exception classes."""
    if isinstance(error, langchain.ModelRateLimitError):
        return True
    return any(_TRANSIENT_NAME.search(kind.__name__) for kind in type(error).__mro__)


def _server_delay(error: Exception) -> float:
    for cause in _causes(error):
        if found := _SERVER_DELAY.search(str(getattr(cause, "details", ""))):
            return float(found[1])
        headers = getattr(getattr(cause, "response", None), "headers", None) or {}
        if re.fullmatch(r"\d+(\.\d+)?", after := str(headers.get("retry-after", ""))):
            return float(after)
    return 0
