"""Notes, hits and the progress of an import, for `mbw memory`."""

import sys
import time
from collections.abc import Iterator, Sequence

from memory_bandit.cli.ui.terminal import print_json
from memory_bandit.common.text import one_line, printable
from memory_bandit.memory.dates import Zone, day_of
from memory_bandit.memory.files.import_export import exported
from memory_bandit.memory.note import USER, Note
from memory_bandit.memory.profile import PROFILE_BYTES, profile_of
from memory_bandit.memory.search.hits import Hit
from memory_bandit.memory.store import Memory


def note_line(note: Note, text: str, zone: Zone, width: int = 80) -> str:
    outdated = f"  (superseded by {note.superseded_by})" if note.superseded_by else ""
    who = "" if note.speaker in (None, USER) else f"{one_line(note.speaker or '')}: "
    ending = f"  (until {note.valid_until})" if note.valid_until else ""
    said = f"{who}{one_line(text, width)}{outdated}{ending}"
    return f"{note.id}  {day_of(note.created_at, zone)}  {said}".rstrip()


def profile_lines(memory: Memory) -> Iterator[str]:
    shown, left_out = profile_of(memory)
    for note in shown:
        yield note_line(note, note.text, memory.zone, PROFILE_BYTES)
        for source in filter(None, map(memory.get, note.evidence)):
            yield f"    from {note_line(source, source.text, memory.zone)}"
    yield from left_out_lines(memory)
    if not (shown or left_out):
        yield "The profile is empty. `mbw memory edit ID --pin` adds a note to it."


def left_out_lines(memory: Memory) -> Iterator[str]:
    if left_out := profile_of(memory).left_out:
        yield f"Left out, as the profile holds {PROFILE_BYTES:,} bytes:"
        yield from (note_line(note, note.text, memory.zone) for note in left_out)


def print_note(note: Note, zone: Zone, *, as_json: bool) -> None:
    if as_json:
        print_json(exported(note))
        return
    details = {
        "kind": note.kind != "note" and note.kind,
        "edited": note.updated_at != note.created_at and day_of(note.updated_at, zone),
        "from": note.source_id,
        "keywords": ", ".join(note.keywords),
        "read-only": note.read_only and "yes",
        "pinned": note.pinned and "yes",
        "quote": note.quote,
    }
    lines = [f"{name}: {one_line(value, 200)}" for name, value in details.items() if value]
    print("\n".join([note_line(note, note.title, zone), *lines, "", printable(note.text)]))


def print_hits(hits: Sequence[Hit], zone: Zone, *, heading: str | None, as_json: bool) -> None:
    if as_json:
        print_json([hit.record() for hit in hits])
        return
    if heading is not None:
        print(f"# {one_line(heading)}")
    for note, score, snippet, copies in hits:
        print(f"{score:.2f}  {note_line(note, note.title, zone)}\n      {one_line(snippet, 220)}")
        if copies:
            print(f"      The same: {', '.join(copies)}")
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
