"""Runs users' code so that no hang outlasts its timeout or the process."""

import asyncio
import concurrent.futures
import contextlib
import inspect
import os
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, ParamSpec, Self, TypeVar

from memory_bandit.common.waiting import Waiting, ended, on_own_thread, wait, wait_for_all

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


def described(error: BaseException) -> str:
    """Return the error's type and message, seen through the groups that task runners wrap it in."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}".removesuffix(": ")


class _DaemonThreads(ThreadPoolExecutor):
    """A thread for each job. The standard pool joins its threads at exit, hung or not."""

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return on_own_thread(partial(fn, *args, **kwargs))


def after_fork(forget: Callable[[], object]) -> None:
    """Register a function to run in a forked process, which has none of its parent's threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=forget)


class BackgroundLoop:
    """An event loop that lasts between calls, as the clients and locks bound to it need."""

    def __init__(self) -> None:
        self._forget()
        after_fork(self._forget)

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    def submit(self, awaitable: Awaitable[T]) -> Future[T]:
        """Start the work in a copy of the caller's context. Cancelling the future cancels it."""

        async def finish() -> T:
            return await awaitable

        return asyncio.run_coroutine_threadsafe(finish(), self._running())

    def abandon_if_blocked(self) -> None:
        """Give later work a new loop if blocking code holds this one."""
        if concurrent.futures.wait(
            [self.submit(asyncio.sleep(0))], _SECONDS_TO_PROVE_ALIVE
        ).not_done:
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


@dataclass(frozen=True)
class Job:
    function: Callable[[], Any]  # it may give an awaitable
    coroutine: Callable[[], Awaitable[Any]] | None = None  # what an event loop runs instead

    @classmethod
    def of(cls, function: Callable[[], Any]) -> Self:
        return cls(function, function if inspect.iscoroutinefunction(function) else None)

    def within(self, around: Callable[[], AbstractContextManager[Any]]) -> "Job":
        """Return the same job, with `around` entered wherever its code runs."""

        async def finish(start: Callable[[], Awaitable[Any]]) -> Any:
            with around():
                return await start()

        def function() -> Any:
            with around():
                value = self.function()
            return finish(lambda: value) if inspect.isawaitable(value) else value

        return Job(function, self.coroutine and partial(finish, self.coroutine))


OnStart = Callable[[Future[Any]], None]


def value_within(seconds: float, job: Job, on_start: OnStart = lambda _: None) -> Waiting[Any]:
    """Run a job with a time limit, and return its value, or raise `Overdue` or `Raised`.

    `on_start` gets a future that ends when the code really has.
    """
    return wait(
        partial(_blocking, seconds, job, on_start), partial(_awaited, seconds, job, on_start)
    )


def _blocking(seconds: float, job: Job, on_start: OnStart) -> Any:
    deadline = time.monotonic() + seconds
    on_start(running := on_own_thread(job.function))
    if not inspect.isawaitable(value := _value_by(deadline, running)):
        return value
    on_start(running := _TOOL_LOOP.submit(value))
    try:
        return _value_by(deadline, running)
    except Overdue:
        _TOOL_LOOP.abandon_if_blocked()
        raise


def _value_by(deadline: float, future: Future[T]) -> T:
    """Work that is no longer waited for is cancelled."""
    try:
        if not wait_for_all([future], deadline - time.monotonic()):
            raise Overdue
    finally:
        future.cancel()
    return _value_of(future)


async def _awaited(seconds: float, job: Job, on_start: OnStart) -> Any:
    deadline, start = time.monotonic() + seconds, job.coroutine
    if start is None:
        on_start(running := on_own_thread(job.function))
        if not inspect.isawaitable(value := await _avalue_by(deadline, running)):
            return value
        start = partial(_given, value)
    on_start(running := Future())
    task = asyncio.create_task(_report(start, running))
    task.add_done_callback(lambda _: running.done() or running.cancel())
    try:
        return await _avalue_by(deadline, running)
    finally:
        task.cancel()


def _given(value: T) -> T:
    return value


async def _report(start: Callable[[], Awaitable[Any]], future: Future[Any]) -> None:
    """Catch whatever the code raises, even `SystemExit`, so that the caller's loop goes on."""
    try:
        future.set_result(await start())
    except asyncio.CancelledError:
        raise
    except BaseException as error:
        future.set_exception(error)


async def _avalue_by(deadline: float, future: Future[T]) -> T:
    try:
        async with asyncio.timeout(deadline - time.monotonic()):
            await ended(future)
    except TimeoutError:
        raise Overdue from None
    return _value_of(future)


def _value_of(future: Future[T]) -> T:
    error = asyncio.CancelledError() if future.cancelled() else future.exception()
    if error is not None:
        raise Raised(error)
    return future.result()
