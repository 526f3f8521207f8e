"""The calls of each thread that this process has started, and that may still be running.

A plain function cannot be stopped. So one that is overdue, or whose run was cancelled, is not
called again beside itself, and the result of the latter is kept for the run that resumes.
"""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

_THREADS_REMEMBERED = 10_000


@dataclass
class Started:
    future: Future[Any]
    deadline: float  # by `time.monotonic`
    step: str | None  # what the call was made for; None once its outcome has been told
    interrupted: bool = False


_started: OrderedDict[Hashable, dict[str, Started]] = OrderedDict()
_lock = threading.Lock()


@dataclass(frozen=True)
class Slot:
    """One tool of one thread, at the step that calls it."""

    thread: Hashable
    tool: str
    step: str

    def earlier(self) -> Started | None:
        return _started.get(self.thread, {}).get(self.tool)

    def note(self, future: Future[Any], deadline: float) -> None:
        with _lock:
            _started.setdefault(self.thread, {})[self.tool] = Started(future, deadline, self.step)
            if len(_started) > _THREADS_REMEMBERED:
                _started.popitem(last=False)


def at_end_of_run(thread: Hashable, interrupted: bool) -> list[Started]:
    """Gives the calls that were still being waited for."""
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
