"""Reads the latest briefing, and the full map if one is in sight."""

import re
from dataclasses import dataclass
from functools import cache

from memory_bandit import Wording
from memory_bandit.builtin.maze.baseline.conversation import Conversation
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import SIGHT, WIDE_SYMBOLS, Point
from memory_bandit.builtin.maze.texts import LANGUAGES, wording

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
    """Matches a wording whose fields were given as `<name>`, so it follows any rewording."""
    text = re.escape(template)
    for name, expression in fields.items():
        text = text.replace(f"<{name}>", f"(?P<{name}>{expression})")
    return re.compile(text)


def look(talk: Conversation) -> Sight | None:
    """None outside a move. Any language will do, since a thread may be resumed in another."""
    languages = map(wording, LANGUAGES)
    found = [(one, say) for say in languages for one in _briefing(say).finditer(talk.told)]
    return _sight(*max(found, key=lambda pair: pair[0].start())) if found else None


def full_map(talk: Conversation) -> list[str] | None:
    """The map of the map note or of a question, if the messages still hold all of it."""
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
