"""What a note is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StartingNote:
    """A note that a thread begins with. Without a `number` it takes the next free one."""

    title: str
    text: str
    number: int | None = None
    read_only: bool = True
