"""The loop of `mbw chat`."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from memory_bandit.agents.running import Invocation, RunChoices
from memory_bandit.cli.ui.run_loop import ask_decision, planned_settings, reporting_failures
from memory_bandit.cli.ui.terminal import tell
from memory_bandit.definition.agent import Definition
from memory_bandit.narration.lines import Json, describe, is_news
from memory_bandit.narration.text import printable

_FAREWELLS = ("/exit", "/quit")


class Speaker:
    """Prints answers to standard output as they are written, and the rest to standard error."""

    def __init__(self) -> None:
        self._shown = ""

    def on_text(self, so_far: str) -> None:
        if not so_far.startswith(self._shown):  # a retry has started the answer again
            self._end_line()
        print(printable(so_far[len(self._shown) :]), end="", flush=True)
        self._shown = so_far

    def on_event(self, event: Json) -> None:
        if event["type"] == "reply":
            if event["text"] != self._shown.strip():
                self.on_text(event["text"])
            self._end_line()
        elif is_news(event) and event["type"] in ("tool", "rule", "verdict", "summary"):
            self._end_line()
            tell(f"  · {describe(event, 100)}")

    def _end_line(self) -> None:
        if self._shown:
            print(flush=True)
        self._shown = ""


def converse(agent: Definition, choices: RunChoices, waiting: Json | None) -> None:
    """`waiting` is a call of an existing thread that still needs its decision."""
    context, settings = planned_settings(agent, choices)
    context.model(settings)  # a missing key is reported before anything is typed
    speaker = Speaker()
    choices = {**choices, "on_event": speaker.on_event, "on_text": speaker.on_text}
    tell(f"Talking to {agent.name} in the thread {choices['thread']}. /exit or Ctrl-D leaves.")
    with reporting_failures(choices, as_json=False):
        _settle(agent, choices, waiting)
        for message in _messages():
            result = Invocation(agent, message, choices).run()
            if result.reason:
                tell(result.reason)
            _settle(agent, choices, result.approval)


def _settle(agent: Definition, choices: RunChoices, approval: Json | None) -> None:
    while approval:
        decision = ask_decision(agent, approval)
        result = Invocation(agent, None, {**choices, "decision": decision}).run()
        if result.reason:
            tell(result.reason)
        approval = result.approval


def _messages() -> Iterator[str]:
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 - importing it gives `input` line editing
    with suppress(EOFError):
        while (line := input("> " if sys.stdin.isatty() else "").strip()) not in _FAREWELLS:
            if line:
                yield line
