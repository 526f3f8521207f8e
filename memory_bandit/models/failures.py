"""Classify a provider's exception, and retry those that may pass."""

import logging
import os
import re
from asyncio import sleep as async_sleep
from collections.abc import Callable, Iterator
from functools import partial
from time import sleep
from typing import TypeVar

from langchain_core import exceptions as langchain

from memory_bandit.common.redaction import redact
from memory_bandit.common.waiting import Waiting, wait
from memory_bandit.errors import InputError, MemoryBanditError, ModelError

_TRANSIENT_NAME = re.compile("Timeout|Connect|Transport|Protocol|IncompleteStream|JSONDecode")
_SERVER_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window)|n_ctx|exceeds the context|(?:prompt|input) is too long"
    r"|request[ _]too[ _]large",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:context length (?:is|of)(?: only)?|n_ctx\W+|context size \(|tokens > |tokens allowed \("
    r"|Limit:?) ?(\d{3,9})|(\d{3,9}) maximum context length"
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_PASSING = re.compile(r"overloaded_error|server_error|api_error|rate_limit_error")

NO_FUNCTION_CALLING = "this model has no function calling. Use `protocol=steps` or `protocol=text`"


class ProviderError(ModelError):
    """A failure that waiting will not mend."""

    said = ""  # the provider's own sentence
    may_be_a_file = True  # the same request might pass without its attachments


class FatalModelError(ProviderError):
    """The key, the model's name or the quota has to change."""


class RejectedRequestError(ProviderError):
    """The provider refused this request as it was written."""


class ContextFullError(ProviderError):
    """The request is longer than the model can read, or than the server takes."""

    window: int | None = None  # in tokens, if the provider said


def lasting_failure(error: Exception, failed: str) -> ProviderError | None:
    """Return the error to raise, or None if the fault may pass."""
    chain, said = list(causes(error)), what_it_said(error)
    status = next(filter(None, map(_status, chain)), None)
    fields = ("code", "type", "body")
    text = " ".join(f"{one} {[getattr(one, name, '') for name in fields]}" for one in chain)
    failure: ProviderError
    if isinstance(error, langchain.ContextOverflowError) or status == 413 or _OVERFLOW.search(text):
        failure = ContextFullError(f"{failed}: it is too long for this model. ({said})")
        failure.may_be_a_file = status == 413 and "token" not in text.lower()  # too many bytes
        if not failure.may_be_a_file and (found := _WINDOW.search(text)):
            failure.window = int(found[1] or found[2])
    elif cause := _fatal_cause(status, text):
        failure = FatalModelError(f"{failed}: {cause}. ({said})")
        failure.may_be_a_file = status in (403, 404)  # as for a link that is private, or dead
    elif status in (408, 409, 429) or (status or 0) >= 500 or any(map(_is_transient, chain)):
        return None
    elif status:
        failure = RejectedRequestError(f"{failed}. ({said})")
    elif _came_in_mid_stream(error, text):
        return None
    else:  # the client raised before it sent anything
        failure = ProviderError(f"{failed}. ({said})")
    failure.said = said
    return failure


def _came_in_mid_stream(error: Exception, text: str) -> bool:
    answered = any(hasattr(one, "status_code") for one in causes(error))
    return answered or isinstance(error, langchain.ModelAPIError) or bool(_PASSING.search(text))


def _fatal_cause(status: int | None, text: str) -> str | None:
    if status in (401, 403) or "API_KEY_INVALID" in text:
        return "the API key was refused. Set a valid key (for Gemini, GOOGLE_API_KEY)"
    if status == 404:
        return "the model was not found. Check the name given as `model` or `embeddings`"
    if status == 402 or _NO_CREDIT.search(text):
        return "the account has no credit left. Add some, or choose another `model`"
    if status == 429 and "PerDay" in text:
        return "the daily quota is used up. Wait for it, raise it, or choose another `model`"
    if "does not support tools" in text:
        return NO_FUNCTION_CALLING
    return None


def what_it_said(error: Exception) -> str:
    """Return the provider's own sentence, if it can be told from the dump around it."""
    messages = (getattr(cause, "message", None) for cause in causes(error))
    text = next((message for message in messages if isinstance(message, str)), str(error))
    return redact(f"{type(error).__name__}: {' '.join(text.split())}")[:600]


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def server_delay(error: Exception) -> float:
    for cause in causes(error):
        if found := _SERVER_DELAY.search(str(getattr(cause, "details", ""))):
            return float(found[1])
        headers = getattr(getattr(cause, "response", None), "headers", None) or {}
        if re.fullmatch(r"\d+(\.\d+)?", after := str(headers.get("retry-after", ""))):
            return float(after)
    return 0


def _status(error: BaseException) -> int | None:
    codes = [getattr(error, name, None) for name in ("status_code", "code")]
    response = getattr(error, "response", None)
    codes.append(getattr(response, "status_code", None))
    if isinstance(response, dict):  # as botocore keeps it
        codes.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    numbers = (int(str(code)) for code in codes if re.fullmatch(r"[45]\d\d", str(code)))
    return next(numbers, None)


def _is_transient(error: BaseException) -> bool:
    """Return whether a retry may help.

    Errors are told by name, as each provider has its own classes.
    """
    if isinstance(error, langchain.ModelRateLimitError):
        return True
    return any(_TRANSIENT_NAME.search(kind.__name__) for kind in type(error).__mro__)


T = TypeVar("T")

BACKOFF_SECONDS = (1, 2, 4, 8, 16)
LONGEST_WAIT_SECONDS = 300

log = logging.getLogger(__name__)


def request_timeout() -> float:
    """Return the seconds to wait for one answer."""
    text = os.environ.get("MBW_TIMEOUT") or "120"
    if not re.fullmatch(r"\d{1,5}(\.\d+)?", text) or not float(text):
        raise InputError(f"MBW_TIMEOUT must be a positive number of seconds, not {text!r}")
    return float(text)


def with_retries(call: Callable[[], Waiting[T]], *, what: str) -> Waiting[T]:
    """Make a call, and retry after transient errors. Any other raises a `ModelError`."""
    pauses = iter(BACKOFF_SECONDS)
    while True:
        try:
            return (yield from call())
        except MemoryBanditError:
            raise
        except Exception as error:
            said = what_it_said(error)
            failure: ModelError | None = lasting_failure(error, f"The {what} request failed")
            pause, asked = next(pauses, None), server_delay(error)
            if failure is None and pause is not None and asked <= LONGEST_WAIT_SECONDS:
                delay = max(pause, asked)
                log.warning("The %s request failed; retrying in %g s (%.120s)", what, delay, said)
                yield from wait(partial(sleep, delay), partial(async_sleep, delay))
                continue
            failure = failure or ModelError(f"The {what} service is not answering. ({said})")
            # A traceback prints the cause, so one that quotes a key is left out.
            leaks = any(redact(str(cause)) != str(cause) for cause in causes(error))
            raise failure from (None if leaks else error)
