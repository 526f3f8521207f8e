"""How long jobs report: the stage, how much of it is done, and of how much."""

from collections.abc import Callable

OnProgress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    pass
