"""Shows a run as it goes: a live panel in a terminal, plain lines anywhere else."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from memory_bandit.common.event_lines import Json, describe, is_news
from memory_bandit.common.text import one_line, printable, score_text

_CALLS_SHOWN = 12
# Emoji-free and two cells wide, so that a map stays square in every terminal.
_TILES = {
    "■": ("██", "grey42"),
    "□": ("  ", ""),
    "Ｓ": ("S ", "cyan"),
    "Ｇ": ("G ", "bold green"),
    "◎": ("B ", "bold red"),
    "△": ("! ", "bold yellow"),
    "▼": ("@ ", "bold magenta"),
}


@contextmanager
def watching(stream: TextIO, title: str, pace: float) -> Iterator[Callable[[Json], None]]:
    """Show a run, and yield the function that takes each event. `pace` slows a live panel."""
    console = Console(file=stream, highlight=False)
    if not stream.isatty() or console.is_dumb_terminal:
        yield lambda event: _print_line(event, stream)
        return
    board = Board(title, console)
    with Live(console=console, get_renderable=board.render, refresh_per_second=12):

        def show(event: Json) -> None:
            board.take(event)
            if event["type"] == "turn_end":
                time.sleep(pace)

        yield show


def _print_line(event: Json, stream: TextIO) -> None:
    if is_news(event):
        indent = "" if event["type"] == "turn_start" else "  "
        print(indent + describe(event), file=stream, flush=True)


class Board:
    def __init__(self, title: str, console: Console) -> None:
        self._title, self._console = title, console
        self._turn, self._owed, self._picture = 0, "", ""
        self._score: float | None = None
        self._calls: deque[Json] = deque(maxlen=_CALLS_SHOWN)
        self._usage: Counter[str] = Counter()

    def take(self, event: Json) -> None:
        self._turn = event["turn"]
        self._picture = event.get("picture") or self._picture
        match event["type"]:
            case "instruction":
                self._owed = "; ".join(event["owed"])
            case "turn_end":
                self._score = event["score"]
                self._owed = self._owed if event["status"] == "running" else ""
            case "model":
                self._usage["calls"] += event["model_calls"]
                self._usage["tokens"] += event["input_tokens"] + event["output_tokens"]
        if is_news(event) and event["type"] not in ("instruction", "turn_start"):
            self._calls.append(event)

    def render(self) -> RenderableType:
        score = "" if self._score is None else f" · score {score_text(self._score)}"
        usage = f"{self._usage['calls']:,} calls · {self._usage['tokens']:,} tokens"
        log = Group(
            _line(f"turn {self._turn}{score}", "bold"),
            _line(f"this run: {usage}", ""),
            _line(f"owed: {one_line(self._owed) or 'nothing'}", "yellow"),
            *(_line(describe(e), "red" * _went_wrong(e)) for e in list(self._calls)),
        )
        body = Table.grid(padding=(0, 2), expand=True)
        if picture := self._drawn_picture():
            body.add_column(no_wrap=True)
        body.add_column(ratio=1)
        body.add_row(*([picture] if picture else []), log)
        return Panel(body, title=Text(one_line(self._title)), title_align="left")

    def _drawn_picture(self) -> Text:
        rows = printable(self._picture).splitlines()
        if not all(tile in _TILES for row in rows for tile in row):
            return Text("\n".join(rows))
        rows = _around_player(rows, self._console.width // 4, max(self._console.height - 4, 5))
        return Text("\n").join(Text.assemble(*(_TILES[tile] for tile in row)) for row in rows)


def _went_wrong(event: Json) -> bool:
    return event["type"] == "rule" or not event.get("ok", True)


def _around_player(rows: list[str], width: int, height: int) -> list[str]:
    """Return the part of a large map that fits the terminal."""
    x, y = next(((row.index("▼"), y) for y, row in enumerate(rows) if "▼" in row), (0, 0))
    top = max(0, min(y - height // 2, len(rows) - height))
    left = max(0, min(x - width // 2, max(map(len, rows), default=0) - width))
    return [row[left : left + width] for row in rows[top : top + height]]


def _line(text: str, style: str) -> Text:
    return Text(text, style=style, no_wrap=True, overflow="ellipsis")
