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
    slot: "CallSlot"
    future: Future[Any]
    deadline: float  # by `time.monotonic`
    overdue: bool = False  # the model has been told so
    interrupted: bool = False


_started: LRUCache[Hashable, dict[str, Started]] = LRUCache(_THREADS_REMEMBERED)
_lock = threading.Lock()


@dataclass(frozen=True)
class CallSlot:
    """One call of one thread."""

    thread: Hashable
    tool: str
    call: str
    work: str  # what must not run beside itself: the tool, or for a parallel one the very call

    def kept_call(self) -> Future[Any] | None:
        """Return the call as a cancelled run began it, if its result is to be had."""
        earlier = self._calls().get(self.call)
        is_kept = earlier and earlier.interrupted and not earlier.future.cancelled()
        return earlier.future if earlier and is_kept else None

    def is_taken(self) -> bool:
        return any(slot.work == self.work for slot in self._left_running())

    def still_running(self) -> set[str]:
        """Name the thread's tools that have a call under way which nobody waits for."""
        return {slot.tool for slot in self._left_running()}

    def note(self, future: Future[Any], deadline: float) -> None:
        with _lock:
            _started.setdefault(self.thread, {})[self.call] = Started(self, future, deadline)

    def settle(self) -> None:
        """Note that the call's outcome is saved. If it still runs, it is overdue."""
        with _lock:
            calls = _started.get(self.thread, {})
            if (call := calls.pop(self.call, None)) and not call.future.done():
                call.overdue = True
                calls[f"overdue {id(call)}"] = call

    def _left_running(self) -> list["CallSlot"]:
        left = (one for one in self._calls().values() if one.overdue or one.interrupted)
        return [one.slot for one in left if not one.future.done()]

    def _calls(self) -> dict[str, Started]:
        with _lock:
            return dict(_started.get(self.thread, {}))


def at_end_of_run(thread: Hashable, interrupted: bool) -> list[Started]:
    """Forget the calls that have ended, and give those that were still being waited for."""
    with _lock:
        calls = _started.pop(thread, {})
        for call in calls.values():
            call.interrupted = interrupted and not call.overdue
        kept = {key: one for key, one in calls.items() if one.interrupted or not one.future.done()}
        if kept:
            _started[thread] = kept
    return [call for call in kept.values() if not call.overdue and not call.future.done()]
