"""What a new game can be given. Studio shows this as a form."""

import re
import unicodedata
from random import Random
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.generator import MIN_SIDE, generate
from memory_bandit.builtin.maze.maps.mapfile import CLASSIC, MAX_BYTES, MAX_SIDE, parse_map


class MazeOptions(BaseModel):
    """Which maze to play. With nothing set, it is the classic map as drawn."""

    model_config = ConfigDict(extra="forbid")

    map: str | None = Field(
        default=None,
        max_length=MAX_BYTES,
        description="A map's text, one row a line: # wall, . floor, S start, G goal, B bear, "
        f"! sword (or ■□ＳＧ◎△). At most {MAX_SIDE} tiles a side.",
    )
    size: str | None = Field(
        default=None,
        max_length=20,
        description="Generate a maze of this size from the seed: WIDTHxHEIGHT, such as 15x11, "
        f"each from {MIN_SIDE} to {MAX_SIDE}.",
    )
    shuffle: bool = Field(default=False, description="Let the seed choose the orientation.")
    orientation: int = Field(
        default=0,
        ge=0,
        le=grid.ORIENTATIONS - 1,
        description="0 to 3 turn the map that many quarters clockwise; 4 to 7 mirror it first.",
    )
    quiz: bool = Field(
        default=True, description="Hold the quiz before the first move, and the closing exchange."
    )
    associative: bool = Field(
        default=False,
        description="Associative and spatial memory: note what comes into view, recall what is "
        "related, and reflect on it. This costs more tokens and a few more model calls.",
    )

    @field_validator("map")
    @classmethod
    def _playable(cls, text: str | None) -> str | None:
        return None if text is None else "\n".join(parse_map(text))

    @field_validator("size")
    @classmethod
    def _in_range(cls, text: str | None) -> str | None:
        return None if text is None else "{}x{}".format(*_parse_size(text))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.map and self.size:
            raise ValueError("give a map or a size to generate one, not both")
        if self.shuffle and self.orientation:
            raise ValueError("give an orientation or shuffle, not both")
        return self

    def rows(self, seed: int) -> list[str]:
        """Return the map that these options and the seed stand for."""
        random = Random(seed)
        if self.size:
            rows = generate(*_parse_size(self.size), random)
        else:
            rows = parse_map(self.map or CLASSIC)
        orientation = random.randrange(grid.ORIENTATIONS) if self.shuffle else self.orientation
        return grid.oriented(rows, orientation)


def _parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d+)\s*[xX×*]\s*(\d+)\s*", unicodedata.normalize("NFKC", text))
    if not found:
        raise ValueError(f"{text!r} is not WIDTHxHEIGHT, such as 15x11")
    width, height = int(found[1]), int(found[2])
    if min(width, height) < MIN_SIDE or max(width, height) > MAX_SIDE:
        fault = "small" if min(width, height) < MIN_SIDE else "large"
        raise ValueError(f"{width}x{height} is too {fault}; each side is {MIN_SIDE} to {MAX_SIDE}")
    return width, height
