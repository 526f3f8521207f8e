"""Run an evaluation's trials, in order and within one budget."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from heapq import heappop, heappush
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Literal, NamedTuple

from memory_bandit.evaluation.trials import MICROS, Cost, Standing, Trial, advance

Start = Callable[[Trial, Cost], Future[str | None]]


class Ending(NamedTuple):
    status: Literal["done", "stopped", "failed", "interrupted"]
    reason: str | None = None


class Campaign:
    """Each running trial holds a share of the budget, and hands back what it does not spend."""

    def __init__(self, trials: Sequence[Trial], on_finish: Callable[["Campaign", Trial], None]):
        self._trials = list({trial.thread: trial for trial in trials}.values())
        self._on_finish = on_finish
        self.standings: dict[str, Standing] = {one.thread: one.standing() for one in self._trials}
        self.spent = Cost()
        # A heap of places in `_trials`, so that a paused trial goes on before a later one starts.
        self._waiting = [
            place
            for place, trial in enumerate(self._trials)
            if not self.standings[trial.thread].finished
        ]
        self._running: dict[Future[str | None], tuple[int, Cost]] = {}
        self._failure: str | None = None

    @property
    def finished(self) -> int:
        return sum(standing.finished for standing in self.standings.values())

    def run(self, budget: Cost, jobs: int) -> Ending:
        try:
            with workers(min(jobs, len(self._waiting))) as start:
                self._hand_out(start, budget, jobs)
                while self._running:
                    for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                        self._collect(future)
                    self._hand_out(start, budget, jobs)
        except KeyboardInterrupt:
            return self._cut_short(Ending("interrupted", "Interrupted."))
        except BrokenExecutor:
            return self._cut_short(Ending("failed", "A worker process died; try fewer --jobs."))
        if self._failure:
            return Ending("failed", self._failure)
        if not self._waiting:
            return Ending("done")
        if self.spent.calls >= budget.calls:
            limit = f"{budget.calls:,} calls (--max-calls)"
        elif self.spent.tokens >= budget.tokens:
            limit = f"{budget.tokens:,} tokens (--max-tokens)"
        else:
            limit = f"${budget.micros / MICROS:g} (--max-cost)"
        return Ending("stopped", f"The budget of {limit} is used up.")

    def _hand_out(self, start: Start, budget: Cost, jobs: int) -> None:
        free = budget.less(self.spent)
        for _, held in self._running.values():
            free = free.less(held)
        while not self._failure and not free.used_up:
            if not (takers := min(jobs - len(self._running), len(self._waiting))):
                return
            share = Cost(*(max(amount // takers, 1) for amount in free))
            place = heappop(self._waiting)
            self._running[start(self._trials[place], share)] = (place, share)
            free = free.less(share)

    def _collect(self, future: Future[str | None]) -> None:
        problem = future.result()
        place, _ = self._running.pop(future)
        trial = self._trials[place]
        if self._look_again(trial).finished:
            self._on_finish(self, trial)
        else:
            heappush(self._waiting, place)
        if problem and not self._failure:
            self._failure = f"The run {trial.thread} failed. {problem}"

    def _look_again(self, trial: Trial) -> Standing:
        before, now = self.standings[trial.thread], trial.standing()
        self.standings[trial.thread] = now
        self.spent = self.spent.plus(now.cost.less(before.cost))
        return now

    def _cut_short(self, ending: Ending) -> Ending:
        """Count what the trials in flight had done."""
        untouched = set(self._waiting)
        for place, trial in enumerate(self._trials):
            if place not in untouched and not self.standings[trial.thread].finished:
                self._look_again(trial)
        return ending


@contextmanager
def workers(count: int) -> Iterator[Start]:
    """Yield the function that starts a trial. A single worker is this process itself."""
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
