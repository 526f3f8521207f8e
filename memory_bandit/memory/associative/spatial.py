"""What a task shows of its world, and the tree of places that an agent builds from it."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, with_config

from memory_bandit.state import Place

LEVELS = 4  # world, sector, arena, object
MAX_EVENT_TEXT = 10_000
MAX_PLACES = 1000
POSITIONS_KEPT = 4

Poignancy = Annotated[int, Field(ge=1, le=10)]

_Term = Annotated[str, Field(max_length=200)]
_Coordinate = Annotated[int, Field(gt=-(2**62), lt=2**62)]
_CHECKED = ConfigDict(extra="forbid", revalidate_instances="always", allow_inf_nan=False)


def levels(address: str) -> list[str]:
    return [" ".join(name.split()) for name in address.split(":")]


def _canonical_address(address: str) -> str:
    names = levels(address)
    if len(names) > LEVELS or not all(names):
        raise ValueError("must be world:sector:arena:object, or the first one to three of these")
    return ":".join(names)


@with_config(_CHECKED)
@dataclass(frozen=True)
class Event:
    """Something that can be noticed.

    Attributes:
        text: Up to 10,000 characters. A longer message from the user is cut to that.
        poignancy: From 1 for the trivial to 10 for the vital.
        subject: Is kept in the note, and becomes one of its keywords.
        predicate: Is kept in the note.
        object: Is kept in the note, and becomes one of its keywords.
        ends: A predicate that no longer holds. Notes with it and the same subject and object are
            superseded.
    """

    text: Annotated[str, Field(pattern=r"\S", max_length=MAX_EVENT_TEXT)]
    _: KW_ONLY
    poignancy: Poignancy = 3
    subject: _Term | None = None
    predicate: _Term | None = None
    object: _Term | None = None
    ends: _Term | None = None


@with_config(_CHECKED)
@dataclass(frozen=True)
class Tile:
    """A piece of the world that is in view.

    Attributes:
        address: `world:sector:arena:object`, or its first levels, in up to 200 characters.
        position: Its `(x, y)`.
        distance: From the agent, in any unit. Of equally near events, the more poignant comes
            first.
        collision: Whether it blocks the way. The model is told, and the task enforces it.
        events: What is happening there.
    """

    address: Annotated[_Term, AfterValidator(_canonical_address)]
    _: KW_ONLY
    position: tuple[_Coordinate, _Coordinate] | None = None
    distance: Annotated[float, Field(ge=0)] = 0
    collision: bool = False
    events: Sequence[Event] = ()


def tiles_by_address(tiles: Iterable[Tile]) -> dict[str, list[Tile]]:
    """Return the tiles at or under each address: a world, a sector, an arena or an object."""
    index: dict[str, list[Tile]] = {}
    for tile in tiles:
        names = levels(tile.address)
        for depth in range(1, len(names) + 1):
            index.setdefault(":".join(names[:depth]), []).append(tile)
    return index


def extended(places: Sequence[Place], in_view: Sequence[Tile]) -> list[Place]:
    """Return the places with those in view last.

    Past the limit, the longest unseen are forgotten.
    """
    looked_at = {(_arena(tile.address), tile.position) for tile in in_view}
    known: dict[str, Place] = {}
    for place in places:
        arena = _arena(place["address"])
        unseen = [[x, y] for x, y in place["positions"] if (arena, (x, y)) not in looked_at]
        # An object goes once all its tiles are seen; if it is still there, it is put back below.
        if unseen or not place["positions"]:
            known[place["address"]] = {**place, "positions": unseen}
    # Parents come after their children, so that they are forgotten after them.
    for address, tiles in reversed(tiles_by_address(in_view).items()):
        known[address] = _sighted(address, tiles, known.pop(address, None))
    return list(known.values())[-MAX_PLACES:]


def _arena(address: str) -> str:
    return ":".join(levels(address)[: LEVELS - 1])


def _sighted(address: str, tiles: Sequence[Tile], before: Place | None) -> Place:
    """Make the places that are in view. Only an object has positions and a collision flag."""
    if len(levels(address)) < LEVELS:
        return Place(address=address, positions=[], collision=False)
    here = dict.fromkeys(tile.position for tile in tiles)
    positions = [list(point) for point in here if point] + (before["positions"] if before else [])
    collision = all(tile.collision for tile in tiles)
    return Place(address=address, positions=positions[:POSITIONS_KEPT], collision=collision)
