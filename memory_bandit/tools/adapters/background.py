"""Runs users' code on daemon threads, so that no hang outlasts its timeout or the process."""

import asyncio
import contextlib
import contextvars
import inspect
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_SECONDS_TO_PROVE_ALIVE = 1.0


class Overdue(Exception):
    """The wait ran out. Unlike `TimeoutError`, the code that was run cannot have raised it."""


class Raised(Exception):
    """Carries whatever the code raised, so that its `SystemExit` is not taken for the caller's."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(error)
        self.error = error


class _DaemonThreads(ThreadPoolExecutor):
    """A thread for each job. The standard pool joins its threads at exit, hung or not."""

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def work() -> None:
            try:
                future.set_result(fn(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=work, name="mbw-tool", daemon=True).start()
        return future


class BackgroundLoop:
    """An event loop that lasts between calls, as the clients and locks bound to it need."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    def submit(self, awaitable: Awaitable[T]) -> Future[T]:
        """Start the work in a copy of the caller's context. Cancelling the future cancels it."""

        async def finish() -> T:
            return await awaitable

        return asyncio.run_coroutine_threadsafe(finish(), self._running())

    def abandon_if_blocked(self) -> None:
        """Blocking code cannot be cancelled, so later work gets a loop of its own."""
        if wait([self.submit(asyncio.sleep(0))], _SECONDS_TO_PROVE_ALIVE).not_done:
            with self._lock:
                self._loop = None

    def _running(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(_DaemonThreads())
                _DaemonThreads().submit(_run_for_ever, self._loop)
            return self._loop


def _run_for_ever(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # A task that exits stops its loop, after passing the exception on to whoever waits.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


_TOOL_LOOP = BackgroundLoop()


def call_within(seconds: float, function: Callable[[], Any]) -> Any:
    """The function's value, awaited if need be. Raises `Overdue` or `Raised`."""
    deadline = time.monotonic() + seconds
    context = contextvars.copy_context()
    value = result_within(seconds, _DaemonThreads().submit(context.run, function))
    if not inspect.isawaitable(value):
        return value
    try:
        return result_within(deadline - time.monotonic(), context.run(_TOOL_LOOP.submit, value))
    except Overdue:
        _TOOL_LOOP.abandon_if_blocked()
        raise


def result_within(seconds: float, future: Future[T]) -> T:
    """The future's value, or `Overdue` or `Raised`. Work no longer waited for is cancelled."""
    finished = threading.Event()
    future.add_done_callback(lambda _: finished.set())
    try:
        if not finished.wait(seconds):
            raise Overdue
    finally:
        future.cancel()
    error = asyncio.CancelledError() if future.cancelled() else future.exception()
    if error is not None:
        raise Raised(error)
    return future.result()
