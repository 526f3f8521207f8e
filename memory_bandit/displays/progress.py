"""Shows how a long run is getting on, if it was started in a notebook."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import iscoroutinefunction
from typing import Any

from memory_bandit.displays.maze import drawn_maze
from memory_bandit.displays.rendering import rendered
from memory_bandit.narration.lines import describe, is_news
from memory_bandit.state import Json

SECONDS_BEFORE_IT_SHOWS = 1.0
_SECONDS_BETWEEN_UPDATES = 0.25


@contextmanager
def showing_progress(choices: Any) -> Iterator[Any]:
    """Give the choices of a run, with a listener added."""
    ipython, listener = sys.modules.get("IPython"), choices.get("on_event")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")) or iscoroutinefunction(listener):
        yield choices
        return
    board = _Board(ipython.display.DisplayHandle())

    def on_event(event: Json) -> None:
        board.take(event)
        if listener:
            listener(event)

    try:
        yield {**choices, "on_event": on_event}
    finally:
        board.clear()


class _Board:
    def __init__(self, handle: Any) -> None:
        self._handle, self._is_shown = handle, False
        self._due = time.monotonic() + SECONDS_BEFORE_IT_SHOWS
        self._picture, self._news, self._calls = "", "", 0

    def take(self, event: Json) -> None:
        self._picture = event.get("picture") or self._picture
        self._news = describe(event) if is_news(event) else self._news
        self._calls += event.get("usage", event).get("model_calls", 0)
        if time.monotonic() < self._due:
            return
        standing = {"turn": event["turn"], "calls": self._calls, "news": self._news}
        html = rendered(
            "progress", picture=self._picture, maze=drawn_maze(self._picture), **standing
        )
        show = self._handle.update if self._is_shown else self._handle.display
        show({"text/html": html, "text/plain": f"turn {event['turn']}"}, raw=True)
        self._is_shown, self._due = True, time.monotonic() + _SECONDS_BETWEEN_UPDATES

    def clear(self) -> None:
        if self._is_shown:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)
