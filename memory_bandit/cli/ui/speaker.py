"""Shows answers as they are written: as Markdown in a terminal, as plain text anywhere else."""

import shutil
import sys

from markdown_it import MarkdownIt
from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown

from memory_bandit.cli.ui.terminal import tell
from memory_bandit.common.event_lines import Json, describe, is_news
from memory_bandit.common.text import printable

# Rich's own parser takes `List<int>` for HTML, and drops it.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


class Speaker:
    """Answers go to standard output, and the rest to standard error."""

    def __init__(self) -> None:
        self._shown = ""
        self.told: list[str] = []  # the lines that it has said in this run

    def on_text(self, so_far: str) -> None:
        if not so_far.startswith(self._shown):  # a retry has started the answer again
            self.end()
        print(printable(so_far[len(self._shown) :]), end="", flush=True)
        self._shown = so_far

    def on_event(self, event: Json) -> None:
        if event["type"] in ("reply", "notice") and event["text"]:
            self.told += event["text"].splitlines()
            self.say(event["text"])
        elif event["type"] == "turn_start" and not (event["message"] or event["counts"]):
            tell(event["briefing"])  # a task's question, which the next answer is to
        elif is_news(event) and event["type"] in ("tool", "rule", "verdict", "summary"):
            self.end()
            tell(f"  · {describe(event, min(shutil.get_terminal_size((104, 0)).columns - 5, 100))}")

    def say(self, answer: str) -> None:
        if answer != self._shown.strip():
            self.on_text(answer)
        self.end()

    def end(self) -> None:
        if self._shown:
            print(flush=True)
        self._shown = ""


class MarkdownSpeaker(Speaker):
    """A draft is redrawn as it grows, and gives way to the answer that is delivered."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._draft: Live | None = None

    def on_text(self, so_far: str) -> None:
        if self._draft is None:
            self._draft = Live(
                console=self._console, transient=True, get_renderable=lambda: _markdown(self._shown)
            )
            self._draft.start()
        self._shown = so_far

    def say(self, answer: str) -> None:
        self.end()
        self._console.print(_markdown(answer))

    def end(self) -> None:
        if self._draft is not None:
            self._draft.stop()
        self._draft, self._shown = None, ""


def speaker() -> Speaker:
    console = Console(highlight=False)
    return (
        MarkdownSpeaker(console)
        if sys.stdout.isatty() and not console.is_dumb_terminal
        else Speaker()
    )


def _markdown(text: str) -> Markdown:
    shown = Markdown("", hyperlinks=False)  # so that a link's address is seen
    shown.parsed = _PARSER.parse(printable(text))
    for token in shown.parsed:
        for part in token.children or ():
            part.content = printable(part.content)  # `&#27;` is an escape character by now
            if part.type == "softbreak":  # a map or an address keeps its lines
                part.type = "hardbreak"
    return shown
