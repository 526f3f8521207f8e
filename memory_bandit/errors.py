"""The errors that users see. Each message names the cause, and is shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

KeyPath = tuple[str | int, ...]  # the keys and indexes that lead to a value in nested data


# LangGraph's server hides the message of a plain `Exception`.
class MemoryBanditError(RuntimeError):
    """Something failed for a known reason, such as the provider or the database.

    The thread, if there is one, can be resumed.
    """


class InputError(MemoryBanditError, ValueError):
    """A file, option or value was refused before anything was changed."""


class DefinitionError(InputError):
    """A mistake at a known place in nested data, which a file's reader turns into a line."""

    def __init__(self, place: KeyPath, problem: str) -> None:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
        super().__init__(f"{path.removeprefix('.')}: {problem}" if place else problem)
        self.place, self.problem = place, problem


class StorageError(MemoryBanditError):
    """The database cannot be reached, read or written."""


class ThreadBusyError(MemoryBanditError):
    """Another runner holds the thread."""


class ModelError(MemoryBanditError):
    """A provider failed for good, or for longer than it is worth waiting."""


class Refusal(Exception):
    """A call that the model got wrong. It carries a key of the wording, and that text's values."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values


def closest(name: str, known: Iterable[str], cutoff: float = 0) -> str:
    """Return the known name most like `name`, or an empty string if none is `cutoff` alike."""
    folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name[:200].casefold(), list(folded), n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else ""


def nearest_hint(name: str, known: Iterable[str]) -> str:
    """Word the end of a message about an unknown name. It is empty if no name is known."""
    return f"; the nearest is {nearest!r}" if (nearest := closest(name, known)) else ""
