"""A run holds its thread's lock; if it is cancelled, until the tool that it started has ended."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Hashable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, asynccontextmanager, contextmanager, nullcontext, suppress

from memory_bandit.common.waiting import ended, off_loop, on_own_thread
from memory_bandit.erasing.threads import finish_erasing_or_warn, queue
from memory_bandit.errors import StorageError
from memory_bandit.runtime.context import Context
from memory_bandit.storage.thread_erasures import stages_of, still_holding
from memory_bandit.tools.in_flight import Started, at_end_of_run

# A request that is tried again at once waits so long for its cancelled self, and is then refused.
LINGER_WAIT_SECONDS = 5

_lingering: dict[Hashable, Future[None]] = {}
_lock = threading.Lock()


@contextmanager
def thread_lock(context: Context) -> Iterator[None]:
    if earlier := _lingering.get(context.thread_key):
        wait([earlier], LINGER_WAIT_SECONDS)
    held, interrupted = ExitStack(), False
    _take(held, context)
    try:
        yield
    except BaseException as error:
        interrupted = not isinstance(error, Exception)
        raise
    finally:
        _release(held, context, interrupted)


@asynccontextmanager
async def async_thread_lock(context: Context) -> AsyncIterator[None]:
    """Take the thread's lock off the event loop, where the server refuses file access."""
    if _lingering and (earlier := _lingering.get(await off_loop(lambda: context.thread_key))):
        await asyncio.wait([ended(earlier)], timeout=LINGER_WAIT_SECONDS)
    held, taken, interrupted = ExitStack(), list[bool](), False
    try:
        await off_loop(lambda: taken.append(_take(held, context)))
        yield
    except BaseException as error:
        interrupted = not isinstance(error, Exception)
        raise
    finally:
        if taken:
            await off_loop(_release, held, context, interrupted)


def _take(held: ExitStack, context: Context) -> bool:
    with ExitStack() as taking:
        taking.enter_context(context.db.lock_thread(context.thread_id))
        _erase_if_due(context)
        held.enter_context(taking.pop_all())
    return True


def _erase_if_due(context: Context) -> None:
    """Rewrite the thread if a note was erased while it was running."""
    for erasure, words, stage in context.erased_meanwhile():
        if context.thread_id not in still_holding(context.db, erasure):
            queue(context.db, context.thread_id, erasure, words, stage)
    if {"due", "rewritten"} & {*stages_of(context.db, context.thread_id)}:
        finish_erasing_or_warn(context.db, context.thread_id)


def _release(held: ExitStack, context: Context, interrupted: bool) -> None:
    key = context.thread_key
    if not (running := at_end_of_run(key, interrupted)):
        with held, suppress(StorageError) if interrupted else nullcontext():
            _erase_if_due(context)
        return
    with _lock:
        _lingering[key] = on_own_thread(lambda: _release_after(running, held, key))


def _release_after(running: list[Started], held: ExitStack, key: Hashable) -> None:
    for call in running:
        with suppress(BaseException):
            call.future.exception(max(call.deadline - time.monotonic(), 0))
    with _lock:
        held.close()
        del _lingering[key]
