"""The calls of each thread that this process has started, and that may still be running.

A plain function cannot be stopped. So one that is overdue, or whose run was cancelled, is not
called again beside itself, and the result of the latter is kept for the run that resumes.
"""

import threading
from collections.abc import Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from cachetools import LRUCache

_THREADS_REMEMBERED = 10_000


@dataclass
class Started:
    future: Future[Any]
    deadline: float  # by `time.monotonic`
    step: str | None  # what the call was made for; None once its outcome has been told
    interrupted: bool = False


_started: LRUCache[Hashable, dict[str, Started]] = LRUCache(_THREADS_REMEMBERED)
_lock = threading.Lock()


@dataclass(frozen=True)
class Slot:
    """One tool of one thread, at the step that calls it."""

    thread: Hashable
    tool: str
    step: str

    def kept_call(self) -> Future[Any] | None:
        """Give the call that a cancelled run began at this step, if its result is to be had."""
        earlier = self._calls().get(self.tool)
        if earlier and earlier.interrupted and earlier.step == self.step:
            return None if earlier.future.cancelled() else earlier.future
        return None

    def still_running(self) -> list[str]:
        """Name the thread's tools that have a call under way."""
        return sorted(tool for tool, call in self._calls().items() if not call.future.done())

    def note(self, future: Future[Any], deadline: float) -> None:
        with _lock:
            _started.setdefault(self.thread, {})[self.tool] = Started(future, deadline, self.step)

    def note_overdue(self) -> None:
        if overdue := self._calls().get(self.tool):
            overdue.step = None

    def _calls(self) -> dict[str, Started]:
        with _lock:
            return dict(_started.get(self.thread, {}))


def at_end_of_run(thread: Hashable, interrupted: bool) -> list[Started]:
    """Forget the calls that have ended, and give those that were still being waited for."""
    with _lock:
        calls = _started.pop(thread, {})
        for call in calls.values():
            call.interrupted = interrupted and call.step is not None
        kept = {
            tool: one for tool, one in calls.items() if one.interrupted or not one.future.done()
        }
        if kept:
            _started[thread] = kept
    return [call for call in kept.values() if call.step and not call.future.done()]
