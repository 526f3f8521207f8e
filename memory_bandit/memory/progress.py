"""The type of a progress callback: the stage, how much of it is done, and the total."""

from collections.abc import Callable

OnProgress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    pass
