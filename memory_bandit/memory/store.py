"""The notes that a thread sees at one moment: its own, and its bank's."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import filterfalse, groupby, islice
from statistics import fmean
from typing import TYPE_CHECKING, Any

from memory_bandit.errors import InputError, Refusal
from memory_bandit.memory.dates import Zone, today
from memory_bandit.memory.fields import (
    check_edit,
    checked_fields,
    checked_update,
    refuse_if_too_long,
    starting_fields,
)
from memory_bandit.memory.log.position import LogPosition
from memory_bandit.memory.met import NotesMet, in_a_tool
from memory_bandit.memory.note import (
    ASSISTANT,
    FIRST_BANK_NUMBER,
    KINDS,
    USER,
    Kind,
    Note,
    StartingNote,
    id_of,
    note_id,
    number_of,
    shared_id,
    voice_of,
)
from memory_bandit.memory.note_set import NoteChange, NoteSet
from memory_bandit.memory.searcher import Searcher
from memory_bandit.storage.note_tables import bank_names

if TYPE_CHECKING:
    from numpy.random import Generator

    from memory_bandit.models.embeddings import Embedder
    from memory_bandit.models.reranking import Reranker
    from memory_bandit.storage.database import Database

READ_WEIGHT, SCHEDULED_READ_WEIGHT, HIT_WEIGHT = 1, 0.3, 0.1
_IDS_SUGGESTED = 8


class Memory:
    """Cheap to make. Each write is stored at once and moves `head`; keep the head to keep it.

    Methods that take an id want the canonical one, and raise `Refusal` for a model's mistake.
    """

    def __init__(
        self,
        db: Database,
        *,
        thread: str | None,
        head: str | None,
        bank: str | None = None,
        embedder: Embedder | None = None,
        turn: int = 0,
        shared: Sequence[str] = (),
        reranker: Reranker | None = None,
        zone: Zone = None,
        met: NotesMet | None = None,
        without_erased: Callable[[str], str] = str,
    ) -> None:
        """Open the notes.

        What is shown and written is added to `met`, and new text passes `without_erased`.
        """
        self._met, self._bank = met or in_a_tool.get() or NotesMet(), bank
        self._without_erased = without_erased
        self.position = LogPosition(db, thread, head, bank, shared)
        self.search = Searcher(self.position, embedder, turn, reranker, zone)
        self.zone = zone
        self.turn = turn

    @property
    def head(self) -> str | None:
        return self.position.head

    def get(self, any_id: str) -> Note | None:
        """Return the note, by any spelling of its id. No access is counted."""
        if elsewhere := shared_id(any_id, self.position.shared):
            bank = self.position.shared[elsewhere[0]]
            with self.position.logs(with_shared=True):
                note = bank.note_set.notes.get(elsewhere[1])
            return note and self.position.shown(bank, note)
        key = note_id(any_id) or ""
        with self.position.logs() as logs:
            return next(filter(None, (log.note_set.notes.get(key) for log in logs)), None)

    def shown(self, note: Note) -> Note:
        """Record that the thread, or one of its tools, is given some of the note's text."""
        self._met.show(note, self._bank)
        return note

    def written(self, key: str) -> str:
        self._met.write(key, self._bank)
        return key

    def is_dated(self, note: Note) -> bool:
        with self.position.logs() as logs:
            return note.id not in logs[0].note_set.undated

    def notes(self) -> list[Note]:
        """Return every note, oldest first, expired ones too."""
        with self.position.logs() as logs:
            return [note for log in logs for note in log.note_set.notes.values()]

    def pinned(self, *, superseded: bool = False) -> list[Note]:
        """Return the pinned notes that still hold, or else the superseded ones, oldest first."""
        with self.position.logs() as logs:
            notes = [log.note_set.notes[key] for log in logs for key in log.note_set.pinned]
        day = today(self.zone)
        current = (n for n in notes if bool(n.superseded_by) == superseded and not n.has_ended(day))
        living = (note for note in current if not note.expired(self.turn))
        return sorted(living, key=lambda note: (note.created_at, number_of(note.id)))

    def recent(self, top: int, kinds: Collection[Kind] = KINDS) -> list[Note]:
        """List notes, last written first, without expired ones and untouched starting notes."""
        with self.position.logs() as logs:
            each = [
                map(log.note_set.notes.__getitem__, reversed(log.note_set.written)) for log in logs
            ]
            notes = merge(*each, key=lambda note: note.updated_at, reverse=True)
            wanted = (note for note in notes if note.kind in kinds and not note.expired(self.turn))
            return list(islice(wanted, top))

    def sample(self, top: int, random: Generator) -> list[Note]:
        """Pick notes at random: writable ones, then read-only ones if those are too few."""
        with self.position.logs() as logs:
            drawn = _shuffled([log.note_set for log in logs], random)
            writable: list[Note] = []
            read_only: list[Note] = []
            for note in (note for note in drawn if not note.expired(self.turn)):
                (read_only if note.read_only else writable).append(note)
                if len(writable) == top:
                    break
        return (writable + read_only)[:top]

    def backlinks(self, target: str) -> list[str]:
        """Return the ids of the notes that link to this one or cite it, newest first."""
        with self.position.logs() as logs:
            sources = [source for log in logs for source in log.backlinks.to(target)]
        return sorted(sources, key=number_of, reverse=True)

    def citing(self, note: Note) -> list[Note]:
        """Return the notes that have this one as evidence, newest first."""
        sources = () if self.position.is_shared(note.id) else map(self.get, self.backlinks(note.id))
        return [one for one in sources if one and note.id in one.evidence]

    def some_ids(self) -> list[str]:
        """Return a few real ids to offer instead of a wrong one: the latest, then the first."""
        latest = [note.id for note in self.recent(_IDS_SUGGESTED // 2)]
        with self.position.logs() as logs:
            first = list(islice(logs[0].note_set.notes, _IDS_SUGGESTED))
        return list(dict.fromkeys(latest + first))[:_IDS_SUGGESTED]

    def statistics(self) -> dict[str, float | None]:
        with self.position.logs() as logs:
            last_read = set(logs[0].note_set.last_read)
        notes = self.notes()
        less_read = sorted(note.access_count for note in notes)[: (len(notes) + 1) // 2]
        return {
            "notes": len(notes),
            "variance_of_last_read": self.search.variance(last_read),
            "variance_of_all": self.search.variance({note.id for note in notes}),
            "mean_access_of_less_read_half": round(fmean(less_read or [0]), 4),
        }

    def seed(self, notes: Sequence[StartingNote], keywords: Sequence[str] = ()) -> None:
        """Return the thread its starting notes and keywords. They never reach a bank."""
        self.position.write_own(
            lambda note_set: [
                {
                    "op": "seed",
                    "notes": starting_fields(notes, note_set),
                    "keywords": list(keywords),
                }
            ]
        )

    def add(self, title: str, text: str, supersedes: Sequence[str] = (), **fields: Any) -> str:
        """Add a note, and return its id. `fields` are any others of `Note`, such as `kind`."""
        refuse_if_too_long(title, text)
        title, text = self._without_erased(title), self._without_erased(text)
        note = checked_fields({"title": title, "text": text, "turn": self.turn, **fields})
        if "quote" in note:
            note["quote"] = self._without_erased(note["quote"])
        if (speaker := note.get("speaker")) not in (None, USER, ASSISTANT):
            with self.position.logs() as logs:
                note["speaker"] = logs[-1].note_set.speakers.get(voice_of(speaker), speaker)
        marks = {"supersedes": list(supersedes)} if supersedes else {}
        request = {"op": "add", "note": note, **marks}
        key = self.position.write(request, lambda: [*map(self._supersedable, supersedes)])
        return self.written(key)

    def update(self, target: str, fields: Mapping[str, Any]) -> None:
        """Change a note for a person, even a read-only one, or raise `InputError`."""
        checked = checked_update(fields)

        def check() -> None:
            self.named(target)
            later, seen = checked.get("superseded_by"), {target}
            while later:
                if later in seen:
                    raise InputError(f"{target} cannot be superseded by a note that it supersedes.")
                note = self.named(later) if len(seen) == 1 else self.get(later)
                seen.add(later)
                later = note.superseded_by if note else None

        key = self.position.write({"op": "update", "id": target, "fields": checked}, check)
        if checked.keys() != {"superseded_by"}:  # that gives it no words for erasing to follow
            self.written(key)

    def named(self, any_id: object) -> Note:
        """Return the note that a person names. Raises `InputError`."""
        if note := self.get(str(any_id)):
            return note
        raise self.no_such_note(any_id)

    def no_such_note(self, any_id: object) -> InputError:
        bank, _, number = str(any_id).rpartition(":")
        advice = "`mbw memory list` shows the ids."
        if bank in bank_names(self.position.db) and (key := note_id(number)) and bank != "memory":
            advice = f"That is a shared note's id: ask the bank {bank!r} for {key}."
        return InputError(f"There is no note {str(any_id)[:100]!r}. {advice}")

    def replace(self, target: str, old: str, new: str) -> None:
        """Replace every `old` in the title and the text."""
        if not old:
            raise Refusal("memory.empty_from", id=target)
        self._edit({"op": "replace", "id": target, "old": old, "new": self._without_erased(new)})

    def append(self, target: str, text: str) -> None:
        self._edit({"op": "append", "id": target, "text": self._without_erased(text)})

    def delete(self, target: str) -> None:
        self._change({"op": "delete", "id": target}, lambda note: None)

    def read(self, target: str, weight: float = READ_WEIGHT) -> Note:
        """Return a note, and count it as read."""
        request = {"op": "read", "id": target, "weight": weight}
        if not self.position.is_shared(target):
            self.position.write(request, lambda: self._existing(target))
        return self._existing(target)

    def count_hits(self, ids: Iterable[str]) -> None:
        own = sorted(filterfalse(self.position.is_shared, ids), key=number_of)
        for _, together in groupby(own, self.position.in_bank):
            self.position.write({"op": "hit", "ids": list(together), "weight": HIT_WEIGHT})

    def _existing(self, target: str) -> Note:
        note = self.get(target)
        if note is None:
            raise Refusal("memory.unknown_id", given=target, ids=self.some_ids())
        return note

    def _writable(self, target: str) -> Note:
        note = self._existing(target)
        if note.read_only:
            raise Refusal("memory.read_only", id=target)
        return note

    def _edit(self, change: NoteChange) -> None:
        def check(note: Note) -> None:
            if note.pinned:  # the profile holds a person's words, and none of the model's
                raise Refusal("memory.read_only", id=note.id)
            check_edit(note, change)

        self._change(change, check)
        self.written(change["id"])

    def _change(self, change: NoteChange, check: Callable[[Note], None]) -> None:
        if self.position.is_shared(change["id"]):
            self._writable(change["id"])  # it is not, and this says why
        self.position.write(change, lambda: check(self._writable(change["id"])))

    def _supersedable(self, target: str) -> None:
        """Check that a note can be marked as outdated, which needs it in the new one's log."""
        self._writable(target)
        if self.position.in_bank(target) != self.position.in_bank(id_of(FIRST_BANK_NUMBER)):
            raise Refusal("memory.read_only", id=target)


def _shuffled(note_sets: Sequence[NoteSet], random: Generator) -> Iterator[Note]:
    own, bank = note_sets[0], note_sets[-1]
    for slot in random.permutation(sum(len(note_set.ids) for note_set in note_sets)):
        note_set, index = (own, slot) if slot < len(own.ids) else (bank, slot - len(own.ids))
        if note := note_set.notes.get(note_set.ids[index]):
            yield note
