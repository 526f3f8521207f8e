"""Lets code that waits be written once, and run both with and without an event loop.

Such code is a generator. Where it has to wait, it yields both ways of doing so. `run_sync` takes
the blocking way. `run_async` takes the awaited way on the caller's loop, and runs the code between
two waits, which may use the database, on a small pool of threads of our own.
"""

import asyncio
import contextvars
import os
import threading
from collections.abc import Awaitable, Callable, Collection, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

# More would only contend for the GIL with the application's loop.
POOL_THREADS = 4
# Ctrl-C reaches the main thread alone. Work on other threads learns of it when this is done.
stop_signal = contextvars.ContextVar[Future[None] | None]("stop_signal", default=None)


class Wait(NamedTuple):
    blocking: Callable[[], Any]
    awaited: Callable[[], Awaitable[Any]]


Waiting = Generator[Wait, Any, T]


def wait(blocking: Callable[[], T], awaited: Callable[[], Awaitable[T]]) -> Waiting[T]:
    value: T = yield Wait(blocking, awaited)
    return value


def wait_on_thread(blocking: Callable[[], T]) -> Waiting[T]:
    """Wait for slow work of ours that has no async form."""
    return wait(blocking, lambda: to_the_end(on_own_thread(blocking)))


def as_waiting(work: Waiting[T] | T) -> Waiting[T]:
    return (yield from work) if isinstance(work, Generator) else work


def run_sync(generator: Waiting[T]) -> T:
    """Drive a generator with blocking calls. A stop is raised in it at its next wait."""
    reached, stop = _advanced(generator.send, None), stop_signal.get()
    while isinstance(reached, Wait):
        try:
            if stop and stop.done():
                stop = None
                raise KeyboardInterrupt
            go_on = partial(_advanced, generator.send, reached.blocking())
        except BaseException as error:
            go_on = partial(_advanced, generator.throw, error)
        reached = go_on()
    return reached[0]  # type: ignore[no-any-return]


async def run_async(generator: Waiting[T]) -> T:
    """Drive a generator on the event loop. A cancellation is raised in it at its next wait."""
    context, go_on = contextvars.copy_context(), partial(_advanced, generator.send, None)
    while True:
        stretch = _pool(os.getpid()).submit(context.run, go_on)
        try:
            reached = await to_the_end(stretch)
            if not isinstance(reached, Wait):
                return reached[0]  # type: ignore[no-any-return]
            go_on = partial(_advanced, generator.send, await reached.awaited())
        except BaseException as error:
            if generator.gi_frame is None or isinstance(error, GeneratorExit):  # type: ignore[attr-defined]
                raise
            go_on = partial(_advanced, generator.throw, error)


def wait_for_all(futures: Collection[Future[Any]], seconds: float | None = None) -> bool:
    """Block until the futures end, and return whether they did in time.

    A stop raises `KeyboardInterrupt`.
    """
    over, stop = threading.Event(), stop_signal.get()

    def check(done: Future[Any]) -> None:
        if done is stop or all(one.done() for one in futures):
            over.set()

    for future in [*futures, *filter(None, [stop])]:
        future.add_done_callback(check)
    over.wait(seconds)
    have_ended = all(one.done() for one in futures)
    if stop and stop.done() and not have_ended:
        raise KeyboardInterrupt
    return have_ended


def _advanced(resume: Callable[[Any], Wait], value: Any) -> Wait | tuple[Any]:
    try:
        return resume(value)
    except StopIteration as end:
        return (end.value,)


async def off_loop(function: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
    """Like `asyncio.to_thread`, but it leaves the application's own threads alone."""
    run = contextvars.copy_context().run
    return await to_the_end(_pool(os.getpid()).submit(run, function, *arguments, **keywords))


async def to_the_end(future: Future[T]) -> T:
    """Await a thread's work, and hold a cancellation back until it has ended."""
    try:
        await ended(future)
    except asyncio.CancelledError:
        while not future.done():
            with suppress(asyncio.CancelledError):
                await ended(future)
        raise
    return future.result()


def ended(future: Future[Any]) -> asyncio.Future[None]:
    """Wait for a future to end. Cancelling the wait does not cancel the work."""
    loop = asyncio.get_running_loop()
    signal: asyncio.Future[None] = loop.create_future()

    def settle() -> None:
        if not signal.done():
            signal.set_result(None)

    def tell(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(settle)

    future.add_done_callback(tell)
    return signal


def on_own_thread(function: Callable[[], T], stop: Future[None] | None = None) -> Future[T]:
    """Run a function on a daemon thread, so that one that hangs does not outlast the process."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    run = contextvars.copy_context().run
    run(stop_signal.set, stop)

    def work() -> None:
        try:
            future.set_result(run(function))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, name="mbw-work", daemon=True).start()
    return future


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(POOL_THREADS, thread_name_prefix="mbw")
