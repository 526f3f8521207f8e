"""What the baseline player reads from its conversation: results, the map, and what is in view."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage

from memory_bandit import Wording
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import SIGHT, WIDE_SYMBOLS, Point
from memory_bandit.builtin.maze.texts import LANGUAGES, wording

Json = dict[str, Any]

_OWED = re.compile(r"^\[owed\] (.+)$", re.MULTILINE)
_KANA = re.compile("[ぁ-ん]")


class Call(NamedTuple):
    tool: str  # a declared tool, or a subtool's path
    args: Json


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[BaseMessage]
    tools: Mapping[str, Json]  # the parameters of each tool on offer

    @cached_property
    def say(self) -> Wording:
        return wording("ja" if _KANA.search(self.messages[0].text) else "en")

    @cached_property
    def told(self) -> str:
        """Everything from the user's side."""
        return "\n\n".join(m.text for m in self.messages if isinstance(m, HumanMessage))

    @cached_property
    def latest(self) -> str:
        """The last message from the user's side."""
        return next(m.text for m in reversed(self.messages) if isinstance(m, HumanMessage))

    @cached_property
    def owed(self) -> list[list[str]]:
        """The alternatives of each call owed; none if only an answer or a summary is wanted."""
        line = _OWED.fullmatch(self.latest.rpartition("\n")[2])
        return [owed.split(" OR ") for owed in line[1].split("; ")] if line else []

    def fresh_results(self, tool: str) -> list[str]:
        """Return a tool's results from the last reply, if no instruction has come since."""
        results: list[str] = []
        for message in reversed(self.messages):
            if not isinstance(message, ToolMessage):
                break
            if message.name == tool and message.status == "success":
                results.append(message.text)
        return results[::-1]

    def failures(self) -> int:
        return sum(isinstance(m, ToolMessage) and m.status == "error" for m in self.messages)

    def declared_name(self, tool: str) -> str | None:
        name = tool.lstrip("/").replace("/", "__")
        return name if name in self.tools else None

    def offers(self, tool: str) -> bool:
        return bool(self.declared_name(tool)) or (tool[0] == "/" and "subtool_do" in self.tools)


_ROWS = f"[{WIDE_SYMBOLS}]+(?:\n[{WIDE_SYMBOLS}]+)*"
_PAIR = r"\(\d+, \d+\)"
_SCRATCHPAD = re.compile("<scratchpad>(.*?)</scratchpad>", re.DOTALL)


@dataclass(frozen=True)
class Sight:
    """What one move's briefing says."""

    number: int
    position: Point
    armed: bool
    tiles: dict[Point, str]
    scratchpad: str

    def where(self, symbol: str) -> frozenset[Point]:
        return frozenset(point for point, seen in self.tiles.items() if seen == symbol)


def pattern(template: str, **fields: str) -> re.Pattern[str]:
    """Make a pattern from a wording, with a named group for each field, so rewording is safe."""
    text = re.escape(template)
    for name, expression in fields.items():
        text = text.replace(f"<{name}>", f"(?P<{name}>{expression})")
    return re.compile(text)


def look(talk: Conversation) -> Sight | None:
    """Read the latest view of the maze, in either language. Return None outside a move."""
    languages = map(wording, LANGUAGES)
    found = [(one, say) for say in languages for one in _briefing(say).finditer(talk.told)]
    return _sight(*max(found, key=lambda pair: pair[0].start())) if found else None


def full_map(talk: Conversation) -> list[str] | None:
    """Return the map of the map note or of a question, if the messages still hold all of it."""
    for message in reversed(talk.messages):
        for say in map(wording, LANGUAGES):
            if found := _full_map(say).search(message.text):
                return grid.to_ascii(found["map"]).splitlines()
    return None


def _sight(found: re.Match[str], say: Wording) -> Sight:
    [(x, y)] = grid.read_points(found["position"])
    rows = grid.to_ascii(found["view"]).splitlines()
    scratchpad = _SCRATCHPAD.findall(found.string)
    return Sight(
        number=int(found["number"]),
        position=(x, y),
        armed=found["inventory"] == say("maze.armed"),
        tiles={
            (x + dx, y + dy): symbol
            for dy, row in enumerate(rows, -SIGHT)
            for dx, symbol in enumerate(row, -SIGHT)
        },
        scratchpad=scratchpad[-1] if scratchpad else "",
    )


@cache
def _briefing(say: Wording) -> re.Pattern[str]:
    around = say("maze.surroundings", position="<position>", inventory="<inventory>", view="<view>")
    text = say("maze.move", number="<number>", surroundings=around)
    return pattern(text, number=r"\d+", position=_PAIR, inventory=".*", view=_ROWS)


@cache
def _full_map(say: Wording) -> re.Pattern[str]:
    text = say("maze.full_map", size="<size>", start="<start>", map="<map>")
    # The legend's last entry is worded otherwise in the notes of older threads.
    return pattern(text.rpartition("？")[0], size=_PAIR, start=_PAIR, map=_ROWS)
