"""What a seed lays out: the clues in the order that they are shown, and the locks."""

from itertools import product
from random import Random
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

COLOURS, ANIMALS, KEYS = 8, 8, 8  # as many as each language names


class Options(BaseModel):
    """The size of the dungeon, and where this thread enters it."""

    model_config = ConfigDict(extra="forbid")

    clues: int = Field(20, ge=6, le=COLOURS * ANIMALS, description="Locks that a room tells of.")
    locks: int = Field(16, ge=4, description="Those of them that are met. The last is the chest's.")
    expedition: Literal[1, 2, "1", "2"] | None = Field(
        None, description="Play only this one. Give the second the first one's seed and bank."
    )

    @model_validator(mode="after")
    def _has_a_clue_for_each_lock(self) -> Self:
        if self.locks > self.clues:
            raise ValueError(f"there cannot be more locks than clues, and locks is {self.locks}")
        return self


class Room(NamedTuple):
    kind: Literal["clue", "change", "door", "chest"]
    expedition: int
    colour: int
    animal: int
    key: int  # that the room names, or that opens it


def rooms_of(seed: int, options: Options) -> list[Room]:
    """Lay out both expeditions, and return the rooms of those that are played.

    A fifth of the clues are changed later. The first expedition ends with an eighth of the locks.
    """
    random = Random(seed)
    signs = random.sample([*product(range(COLOURS), range(ANIMALS))], options.clues)
    keys = {sign: random.randrange(KEYS) for sign in signs}
    rooms = [Room("clue", 1, *sign, keys[sign]) for sign in signs]
    for sign in random.sample(signs, options.clues // 5):
        keys[sign] = (keys[sign] + random.randrange(1, KEYS)) % KEYS
        told = next(at for at, room in enumerate(rooms) if (room.colour, room.animal) == sign)
        rooms.insert(random.randint(told + 1, len(rooms)), Room("change", 1, *sign, keys[sign]))
    *doors, chest = random.sample(signs, options.locks)
    for place, sign in enumerate(doors):
        rooms.append(Room("door", 1 + (place >= options.locks // 8), *sign, keys[sign]))
    rooms.append(Room("chest", 2, *chest, keys[chest]))
    return [one for one in rooms if int(options.expedition or one.expedition) == one.expedition]
