"""The one retry layer, for chat and embeddings. The providers' own retries are turned off."""

import logging
import os
import re
from asyncio import sleep as async_sleep
from collections.abc import Callable
from functools import partial
from time import sleep
from typing import TypeVar

from memory_bandit.common.redaction import redact
from memory_bandit.common.waiting import Waiting, wait
from memory_bandit.errors import InputError, MemoryBanditError, ModelError
from memory_bandit.models.failures import causes, lasting_failure, server_delay, what_it_said

T = TypeVar("T")

BACKOFF_SECONDS = (1, 2, 4, 8, 16)
LONGEST_WAIT_SECONDS = 300

log = logging.getLogger(__name__)


def request_timeout() -> float:
    """Seconds to wait for one answer."""
    text = os.environ.get("MBW_TIMEOUT") or "120"
    if not re.fullmatch(r"\d{1,5}(\.\d+)?", text) or not float(text):
        raise InputError(f"MBW_TIMEOUT must be a positive number of seconds, not {text!r}")
    return float(text)


def with_retries(call: Callable[[], Waiting[T]], *, what: str) -> Waiting[T]:
    """The call's result, waiting out passing faults; otherwise a `ModelError` with the cure."""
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
