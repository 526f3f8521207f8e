"""Runs a stream in a task of its own, so that it is cancelled once and can then tidy up.

AnyIO, which FastAPI runs on, cancels its task again at every `await`. LangGraph would never get to
stop the step that is running.
"""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TypeVar

T = TypeVar("T")


async def in_own_task(source: AsyncGenerator[T]) -> AsyncGenerator[T]:
    """The source goes on only when its next item is asked for."""
    given, wanted = asyncio.Queue[tuple[T] | None](), asyncio.Semaphore(0)

    async def pump() -> None:
        async with aclosing(source):
            async for item in source:
                given.put_nowait((item,))
                await wanted.acquire()

    task = asyncio.create_task(pump())
    task.add_done_callback(lambda _: given.put_nowait(None))
    try:
        while got := await given.get():
            yield got[0]
            wanted.release()
        task.result()
    finally:
        await _stopped(task)


async def _stopped(task: asyncio.Task[None]) -> None:
    cancelled = None
    task.cancel()
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled
