"""Worker processes that end with their parent, however it ends."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection

from memory_bandit.evaluation.trials import Cost, Trial, advance

Start = Callable[[Trial, Cost], Future[str | None]]


@contextmanager
def workers(count: int) -> Iterator[Start]:
    """Gives the function that starts a trial. A single worker is this process itself."""
    if count <= 1:
        yield _run_here
        return
    processes = get_context("spawn")
    lifeline, held = processes.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, processes, _end_with_parent, (lifeline,))

    def start(trial: Trial, allowance: Cost) -> Future[str | None]:
        # A new worker inherits this, so that Ctrl-C is the parent's alone to handle.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            return pool.submit(advance, trial, allowance)
        finally:
            signal.signal(signal.SIGINT, handler)

    with pool, lifeline, held:
        yield start


def _run_here(trial: Trial, allowance: Cost) -> Future[str | None]:
    done: Future[str | None] = Future()
    done.set_result(advance(trial, allowance))
    return done


def _end_with_parent(lifeline: Connection) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)  # every step is saved, so a thread resumes from this as from any kill

    threading.Thread(target=watch, daemon=True).start()
