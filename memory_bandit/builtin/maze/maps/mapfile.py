"""Reads maps in either symbol set, and refuses those that cannot be played."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

from memory_bandit import InputError
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import BEAR, FLOOR, GOAL, START, SWORD, WALL, Point

MAX_SIDE = 201
MAX_BYTES = 1_000_000

CLASSIC = """
#########
#######G#
#.....#.#
#.###...#
#.#######
#B#####!#
#.#####.#
#.......#
####S####
#########
"""

_NAMES = {WALL: "wall", FLOOR: "floor", START: "start", GOAL: "goal", BEAR: "bear", SWORD: "sword"}


@dataclass(frozen=True)
class _Line:
    """One row of the map, and where it stands in the text."""

    source: str
    number: int
    indent: int
    text: str

    def error(self, x: int, cause: str) -> InputError:
        place = f"{self.source}, line {self.number}, column {self.indent + x + 1}"
        return InputError(f"{place}: {cause}")


def parse_map(text: str, source: str = "the map") -> list[str]:
    """Return the rows of a solvable map. Blank lines, and space around a row, are ignored."""
    lines = _lines(text, source)
    _check_size(lines)
    rows = [_symbols(line) for line in lines]
    _check_rectangle(lines)
    start, goal = _only(START, rows, lines), _only(GOAL, rows, lines)
    _check_solvable(rows, lines, start, goal)
    return rows


def _lines(text: str, source: str) -> list[_Line]:
    lines = [
        _Line(source, number, len(line) - len(line.lstrip()), line.strip())
        for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), start=1)
        if line.strip()
    ]
    if not lines:
        raise InputError(f"{source}: empty; draw one row a line with {_legend()}")
    return lines


def _check_size(lines: list[_Line]) -> None:
    if len(lines) > MAX_SIDE:
        raise lines[MAX_SIDE].error(0, f"too large: {len(lines)} rows; the limit is {MAX_SIDE}")
    for line in lines:
        if len(line.text) > MAX_SIDE:
            cause = f"too large: {len(line.text)} columns; the limit is {MAX_SIDE}"
            raise line.error(MAX_SIDE, cause)


def _symbols(line: _Line) -> str:
    symbols = [unicodedata.normalize("NFKC", found).upper() for found in grid.to_ascii(line.text)]
    for x, symbol in enumerate(symbols):
        if symbol not in _NAMES:
            raise line.error(x, f"unknown symbol {line.text[x]!r}; use {_legend()}")
    return "".join(symbols)


def _check_rectangle(lines: list[_Line]) -> None:
    [(width, _)] = Counter(len(line.text) for line in lines).most_common(1)
    for line in lines:
        if len(line.text) != width:
            cause = f"ragged: this row has {len(line.text)} tiles, where others have {width}"
            raise line.error(min(len(line.text), width), cause)


def _only(symbol: str, rows: list[str], lines: list[_Line]) -> Point:
    found = grid.find(rows, symbol)
    if not found:
        place = f"{lines[0].source}, lines {lines[0].number} to {lines[-1].number}"
        raise InputError(f"{place}: no {_NAMES[symbol]}; mark one tile {_spellings(symbol)}")
    if len(found) > 1:
        x, y = found[1]
        raise lines[y].error(x, f"a second {_NAMES[symbol]}; a map has exactly one")
    return found[0]


def _check_solvable(rows: list[str], lines: list[_Line], start: Point, goal: Point) -> None:
    if grid.moves_to_goal(rows, start, armed=False) is not None:
        return
    from_start = grid.distances(rows, {start: 0})
    if goal not in from_start:
        raise lines[goal[1]].error(goal[0], "unsolvable: walls cut this goal off from the start")
    x, y = next(point for point in grid.route(from_start, goal) if grid.tile(rows, point) == BEAR)
    raise lines[y].error(x, "unsolvable: this bear is in the way, and no sword can be reached")


def _spellings(symbol: str) -> str:
    return f"{symbol} or {grid.draw([symbol])}"


def _legend() -> str:
    return ", ".join(f"{_spellings(symbol)} ({name})" for symbol, name in _NAMES.items())
