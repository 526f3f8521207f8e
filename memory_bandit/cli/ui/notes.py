"""Search hits and the progress of an import, for `mbw memory`."""

import sys
import time
from collections.abc import Sequence

from memory_bandit.cli.ui.terminal import one_line, print_json
from memory_bandit.memory.search.hits import Hit


def print_hits(hits: Sequence[Hit], *, heading: str | None, as_json: bool) -> None:
    if as_json:
        print_json([hit.record() for hit in hits])
        return
    if heading is not None:
        print(f"# {one_line(heading)}")
    for note, score, snippet in hits:
        print(f"{score:.2f}  {note.id}  {one_line(note.title, 80)}\n      {one_line(snippet, 220)}")
    if not hits:
        print("No note found.")


class ProgressLine:
    """Redrawn in place on a terminal; elsewhere, a line now and then."""

    def __init__(self, *, quiet_if_quick: bool = False) -> None:
        self._live = sys.stderr.isatty()
        self._pause = 0.2 if self._live else 5
        self._due = time.monotonic() + (3 if quiet_if_quick else 0)
        self._shown = not quiet_if_quick

    def __call__(self, stage: str, done: int, total: int) -> None:
        finished = done >= total
        if time.monotonic() >= self._due or (finished and self._shown):
            end = "\r" if self._live and not finished else "\n"
            print(f"{stage}: {done:,} of {total:,}", end=end, file=sys.stderr, flush=True)
            self._due, self._shown = time.monotonic() + self._pause, True
