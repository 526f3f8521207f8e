"""A picture that is made of the maze's symbols, as shapes to draw."""

import re

from memory_bandit.state import Json

_WALL, _FLOOR = "■", "□"
_PIECES = {"Ｓ": "start", "Ｇ": "goal", "◎": "bear", "△": "sword", "▼": "player"}
# Each fills a square of 24.
SHAPES = {
    "start": '<circle cx="12" cy="12" r="6" stroke-width="2.4"/>',
    "goal": '<path d="M6 4h2v1h11l-3 4.5 3 4.5H8v7H6z"/>',
    "sword": '<path d="M20 4v4l-8 7.5 2 2-1.5 1.5-2.5-2.5-4 4'
    'L3.5 18l4-4L5 11.5 6.5 10l2 2L16 4z"/>',
    "bear": '<circle cx="6.5" cy="7" r="3"/><circle cx="17.5" cy="7" r="3"/>'
    '<circle cx="12" cy="13" r="7.5"/><g fill="#fff"><circle cx="9.2" cy="11.2" r="1"/>'
    '<circle cx="14.8" cy="11.2" r="1"/><ellipse cx="12" cy="16" rx="3.2" ry="2.5"/></g>'
    '<ellipse cx="12" cy="15.3" rx="1.3" ry="1"/>',
    "player": '<circle cx="12" cy="12" r="11" opacity=".25"/>'
    '<circle cx="12" cy="12" r="7" stroke="#fff" stroke-width="2"/>',
}


def drawn_maze(picture: str) -> Json | None:
    rows = picture.splitlines()
    if not rows or not {*"".join(rows)} <= {_WALL, _FLOOR, *_PIECES}:
        return None
    runs = ((y, run) for y, row in enumerate(rows) for run in re.finditer(f"[^{_WALL}]+", row))
    return {
        "width": max(map(len, rows)),
        "height": len(rows),
        "floor": "".join(f"M{run.start()} {y}H{run.end()}v1H{run.start()}z" for y, run in runs),
        "pieces": [
            (_PIECES[symbol], x, y)
            for y, row in enumerate(rows)
            for x, symbol in enumerate(row)
            if symbol in _PIECES
        ],
    }
