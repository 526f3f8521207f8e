"""HTML for a thread or its result, and the live display of a running step."""

import sys
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from inspect import iscoroutinefunction
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from memory_bandit.common.event_lines import (
    call_text,
    describe,
    entry_text,
    is_news,
    odds_text,
    outcome_label,
    totals,
)
from memory_bandit.state import Json
from memory_bandit.views.notebook.cleaning import cleaned
from memory_bandit.views.notebook.maze import SHAPES, drawn_maze


def rendered(name: str, **values: Any) -> str:
    return _environment().get_template(f"{name}.html").render(cleaned(values), shapes=SHAPES)


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("memory_bandit.views.notebook"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


LINES_SHOWN = 60
_TONES = {"ok": "good", "NOT RUN": "warn", "UNKNOWN": "warn", "FAILED": "bad"}


def thread_html(
    result: Json, events: Sequence[Json] = (), rule_based: Container[str] = ("baseline",)
) -> str:
    """Render a thread for a notebook. `result` is what `--json` prints."""
    picture = next((event["picture"] for event in reversed(events) if event.get("picture")), "")
    starts = (place for place, event in enumerate(events) if event["type"] == "turn_start")
    lines = [*filter(None, map(_line, events[max(starts, default=0) :]))]
    waiting = result["approval"]
    return rendered(
        "thread",
        result=result,
        totals=totals(result),
        is_rule_based=result["model"] in rule_based,
        waiting=waiting and call_text(waiting["tool"], waiting["args"]),
        picture=picture,
        maze=drawn_maze(picture),
        lines=lines[-LINES_SHOWN:],
        left_out=max(len(lines) - LINES_SHOWN, 0),
    )


def _line(event: Json) -> Json | None:
    match event:
        case {"type": "turn_start", "message": str(message)}:
            return _made("user", text=message)
        case {"type": "draw", "hits": 0}:
            return _made("no hit", entry_text(event), odds_text(event), tone="faint")
        case {"type": "draw"}:
            return _made(f"{event['hits']} drawn", entry_text(event), odds_text(event), "accent")
        case {"type": "tool"}:
            label, call = outcome_label(event), call_text(event["name"], event["args"])
            return _made(label.lower(), call, f"→ {event['result']}", _TONES[label])
        case {"type": "reply"}:
            return _made("reply", text=event["text"], tone="good")
        case {"type": "rule" | "failure"} | {"verdict": "given_up"}:
            return _made(event["type"], text=describe(event, 2000), tone="bad")
        case {"type": "approval" | "schedule" | "summary" | "held"}:
            return _made(event["type"], text=describe(event, 2000))
    return None


def _made(label: str, code: str = "", text: str = "", tone: str = "") -> Json:
    return {"label": label, "code": code, "text": text, "tone": tone}


SECONDS_BEFORE_IT_SHOWS = 1.0
_SECONDS_BETWEEN_UPDATES = 0.25


@contextmanager
def showing_progress(choices: Any) -> Iterator[Any]:
    """Return the choices of a run, with a listener added."""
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
