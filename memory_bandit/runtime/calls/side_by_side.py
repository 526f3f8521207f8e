"""Runs several pieces of waiting work at once: on threads, or as tasks of the caller's loop."""

import asyncio
import concurrent.futures
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from memory_bandit.waiting import Waiting, on_own_thread, run_async, run_sync, wait, wait_for_all

T = TypeVar("T")

# Only a request to a model takes longer, and its reply is saved when it comes.
_SECONDS_TO_STOP = 3.0


def side_by_side(works: Sequence[Waiting[T]]) -> Waiting[list[T]]:
    """Give the results in order. An error is raised only once the others have ended."""
    if len(works) == 1:
        return [(yield from works[0])]
    return (yield from wait(partial(_on_threads, works), partial(_as_tasks, works)))


def _on_threads(works: Sequence[Waiting[T]]) -> list[T]:
    stop, running = Future[None](), list[Future[T]]()
    try:
        running.extend(on_own_thread(partial(run_sync, work), stop) for work in works)
        wait_for_all(running)
    except BaseException:
        stop.set_result(None)
        concurrent.futures.wait(running, _SECONDS_TO_STOP)
        raise
    return [future.result() for future in running]


async def _as_tasks(works: Sequence[Waiting[T]]) -> list[T]:
    tasks = [asyncio.create_task(run_async(work)) for work in works]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]
