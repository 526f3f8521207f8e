"""The notes that a log's changes add up to."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any

from memory_bandit.errors import StorageError
from memory_bandit.memory.note import (
    ASSISTANT,
    RESERVED_NUMBERS,
    USER,
    Note,
    number_after,
    number_of,
    voice_of,
)

CHANGE_FORMAT = 4
# A change is stamped with the first format that can say it, since a revision's id is its hash.
_FORMAT_3_FIELDS = {"speaker", "valid_until", "pinned"}
_FORMAT_1_OPS = ("seed", "add", "replace", "append", "delete", "read", "hit", "banked")
READS_KEPT = 10

NoteChange = dict[str, Any]
# The fields of an imported entry that its digest may leave out.
Details = dict[str, Any]
_DETAILS = ("keywords", "created_at", "valid_until", "pinned")


def format_of(change: NoteChange) -> int:
    given = [*change.get("notes", ()), change.get("fields", {})]
    if any("quote" in fields for fields in given):
        return 4
    if change["op"] == "seen" or not all(map(_FORMAT_3_FIELDS.isdisjoint, given)):
        return 3
    marked = "supersedes" in change or any("superseded_by" in n for n in change.get("notes", ()))
    return 1 if change["op"] in _FORMAT_1_OPS and not marked else 2


class NoteSet:
    """Stored changes are replayed by `apply`, so what an operation means may never change."""

    def __init__(self, first_number: int) -> None:
        self.notes: dict[str, Note] = {}  # oldest first
        self.slots: dict[str, int] = {}  # every id there has been, numbered from 0
        self.ids: list[str] = []  # by slot
        self.written: dict[str, None] = {}  # ids by last write, less untouched starting notes
        self.imported: dict[int, str] = {}  # the id that each imported entry got, by its digest
        self._digests: dict[str, int] = {}  # the other way round
        self.entered: dict[str, Details] = {}  # as each imported note's entry last gave them
        self.origins: dict[str, str | None] = {}  # the path that each imported note came from
        self.undated: set[str] = set()  # starting notes, which are not as old as their thread
        self.journal: list[str] = []  # the id of every note added, edited or deleted, in order
        self.pinned: set[str] = set()
        self.speakers: dict[str, str] = {}  # each name as it was first typed, by `voice_of`
        self.unseen: dict[str, None] = {}  # people's messages that no one has read for the profile
        self._outdated: dict[str, list[str]] = defaultdict(list)  # by what once superseded them
        self.last_read: deque[str] = deque(maxlen=READS_KEPT)
        self.starting_keywords: list[str] = []
        self.next_number = first_number

    def apply(self, change: NoteChange, time: str) -> None:
        if change.get("format") not in range(1, CHANGE_FORMAT + 1):
            raise StorageError("These notes were written by a newer release; upgrade to read them.")
        match change:
            case {"op": "seed", "notes": notes, "keywords": keywords}:
                self._add(notes, time)
                self.undated |= {note["id"] for note in notes if "created_at" not in note}
                self.starting_keywords += keywords
            case {"op": "add", "notes": notes}:
                ids = self._add(notes, time)
                self.written.update(dict.fromkeys(filter(self.notes.__contains__, ids)))
                self.unseen.update(dict.fromkeys(filter(self._is_a_persons_message, ids)))
                if "digests" in change:
                    self._note_digests(change["digests"], ids)
                    self.origins.update(dict.fromkeys(ids, change.get("origin")))
                    self.entered.update(zip(ids, map(details_of, notes), strict=True))
                for old in filter(None, map(self.notes.get, change.get("supersedes", ()))):
                    self._mark(old, ids[0])
            case {"op": "update", "id": target}:
                self._put(edited(self.notes[target]._replace(updated_at=time), change))
                if not self._is_a_persons_message(target):
                    self.unseen.pop(target, None)
                if "digest" in change:
                    self.imported.pop(self._digests.get(target, 0), None)
                    self._note_digests([change["digest"]], [target])
                    self.entered[target] = details_of(
                        self.entered.get(target, {}) | change["fields"]
                    )
            case {"op": "adopt", "ids": ids, "origin": origin}:
                self.origins.update(dict.fromkeys(ids, origin))
            case {"op": "replace" | "append", "id": target}:
                self._put(edited(self.notes[target], change)._replace(updated_at=time))
                self.unseen.pop(target, None)  # it now holds a model's words
            case {"op": "seen", "ids": ids}:
                for key in ids:
                    self.unseen.pop(key, None)
            case {"op": "delete" | "erased", "id": target}:
                self._remove(target, erased=change["op"] == "erased")
            case {"op": "read", "id": target, "weight": weight}:
                self._count([target], weight)
                self.last_read.append(target)
            case {"op": "hit", "ids": ids, "weight": weight}:
                self._count(ids, weight)
            case {"op": "banked", "of": operation, "id": target}:
                if operation == "read":
                    self.last_read.append(target)
            case _:
                raise StorageError("The log of notes is damaged: it holds an unknown change.")

    def _add(self, entries: Sequence[NoteChange], time: str) -> list[str]:
        made = partial(Note, created_at=time, updated_at=time)
        # Of an erased note only the id is left, so that it is never given out again.
        added = [fields["id"] for fields in entries]
        for fields in entries:
            if len(fields) > 1:
                self._keep(with_speaker(made(**fields)))
        self.slots.update(zip(added, count(len(self.ids))))
        self.ids += added
        self.journal += added
        numbers = [n for n in map(number_of, added) if n not in RESERVED_NUMBERS]
        self.next_number = max(self.next_number, number_after(max(numbers, default=0)))
        return added

    def _is_a_persons_message(self, key: str) -> bool:
        return key in self.notes and self.notes[key].is_a_persons_message

    def _note_digests(self, digests: Sequence[int], ids: Sequence[str]) -> None:
        self.imported.update(zip(digests, ids, strict=False))
        self._digests.update(zip(ids, digests, strict=False))

    def _keep(self, note: Note) -> None:
        self.notes[note.id] = note
        (self.pinned.add if note.pinned else self.pinned.discard)(note.id)
        if note.speaker:
            self.speakers.setdefault(voice_of(note.speaker), note.speaker)
        if note.superseded_by:
            self._outdated[note.superseded_by].append(note.id)

    def _mark(self, old: Note, successor: str | None) -> None:
        self._keep(old._replace(superseded_by=successor))
        self.journal.append(old.id)

    def _remove(self, target: str, erased: bool) -> None:
        """Remove a note. Deleting also takes back its marks on other notes; erasing does not."""
        gone = self.notes.pop(target, None)
        self.written.pop(target, None)
        self.entered.pop(target, None)
        self.unseen.pop(target, None)
        self.pinned.discard(target)
        self.journal.append(target)
        later = gone.superseded_by if gone else None
        for old in filter(None, map(self.notes.get, self._outdated.pop(target, ()))):
            if old.superseded_by == target and not erased:
                self._mark(old, None if later == old.id else later)

    def _put(self, note: Note) -> None:
        self._keep(with_speaker(note))
        self.written.pop(note.id, None)
        self.written[note.id] = None
        self.undated.discard(note.id)
        self.journal.append(note.id)

    def _count(self, ids: Sequence[str], weight: float) -> None:
        for note in filter(None, map(self.notes.get, ids)):
            self.notes[note.id] = note._replace(access_count=round(note.access_count + weight, 6))


def details_of(entry: NoteChange) -> Details:
    return {name: entry[name] for name in _DETAILS if entry.get(name)}


def with_speaker(note: Note) -> Note:
    """Give a kept message its speaker: the user, or whom a title before format 3 names."""
    if note.kind != "chat" or note.speaker:
        return note
    is_answer = note.source_id and re.match(r"Assistant(?::| \(|$)", note.title)
    return note._replace(speaker=ASSISTANT if is_answer else USER)


def edited(note: Note, change: NoteChange) -> Note:
    if change["op"] == "update":
        return note._replace(**change["fields"])
    if change["op"] == "append":
        return note._replace(text=note.text + change["text"])
    old, new = change["old"], change["new"]
    return note._replace(title=note.title.replace(old, new), text=note.text.replace(old, new))


class Follower:
    """Something derived from a note set, and brought up to date only when it is needed."""

    def __init__(self, note_set: NoteSet) -> None:
        self.note_set = note_set
        self._seen = 0

    def behind(self) -> bool:
        return self._seen < len(self.note_set.journal)

    def pending(self) -> dict[str, Note | None]:
        """Return the notes changed since `caught_up`, oldest first. None is a deleted one."""
        return {key: self.note_set.notes.get(key) for key in self.note_set.journal[self._seen :]}

    def caught_up(self) -> None:
        self._seen = len(self.note_set.journal)
