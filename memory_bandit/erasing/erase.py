"""Erases notes with their past. Running it again finishes a killed one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from memory_bandit.erasing.notes import versions_in
from memory_bandit.erasing.planning import NoteKey, Plan
from memory_bandit.erasing.provenance import Ledgers
from memory_bandit.erasing.scrubbing import Scrubber
from memory_bandit.erasing.threads import carry_out, queue
from memory_bandit.erasing.words import Words, squeezed
from memory_bandit.errors import InputError
from memory_bandit.memory.log.revisions import forget_logs
from memory_bandit.memory.met import home_of
from memory_bandit.memory.note import Note, note_id
from memory_bandit.memory.search.purging import purge
from memory_bandit.memory.store import Memory
from memory_bandit.storage import thread_erasures
from memory_bandit.storage.claims import bank_scope, rewrite_claims
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import (
    NoteLog,
    new_erasure,
    note_erasures_of,
    read_erasure,
    record_erasure,
    strike_out,
    written_at,
)
from memory_bandit.storage.rewriting import owns_checkpoints
from memory_bandit.storage.threads import thread_names, with_forks


@dataclass
class Erasing:
    """The erasing of some notes of one bank or thread. Nothing changes until `commit`."""

    db: Database
    log: NoteLog
    keys: list[str]
    words: Words
    plan: Plan
    chosen: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        db: Database,
        log: NoteLog,
        keys: list[str],
        chosen: Sequence[str] | None = None,
        *,
        asker: tuple[str, Words] | None = None,
        spared: Sequence[Note] = (),
        request: Sequence[str] = (),
    ) -> "Erasing":
        """Plan to erase notes.

        `asker` is the thread that asks, with its request. The `spared` notes repeat a part.
        The notes of the `request` go too, but their single words are no secret.
        """
        versions, asked = (
            [one.note for own in versions_in(db, log, some).values() for one in own]
            for some in (keys, request)
        )
        keys, versions = [*keys, *request], [_as_erased(one, keys) for one in versions]
        words, ids = Words.of(versions, chosen) | Words.of(asked, chosen=()), frozenset(keys)
        stays = {squeezed(note.text) for note in spared}
        words = replace(words, sentences=words.sentences - stays, ids=ids, erased_ids=ids)
        erased = [(one, key) for key in keys for one in _logs_holding(db, log, key)]
        erasing = cls(db, log, keys, words, Plan(Ledgers(db), erased), chosen or ())
        start = [*erasing._meeting(), *erasing._named_before(has_text=bool(versions))]
        erasing.plan.follow([*start, *([(asker[0], asker[1] | words)] if asker else [])])
        return erasing

    def _meeting(self, among: set[str] | None = None) -> Iterator[tuple[str, Words]]:
        if self.log.kind == "bank":
            yield from self.plan.ledgers.meeting(self.log, self.words, among)
        else:
            yield from ((log.name, self.words) for log in {log for log, _ in self.plan.erased})

    def _named_before(self, has_text: bool) -> Iterator[tuple[str, Words]]:
        """Return what an earlier erasing of the note has left in its threads."""
        for key in self.keys:
            if not (earlier := read_erasure(self.db, self.log.erasure_id(self.db, key))):
                continue
            unknown = replace(self.words, ids=frozenset(), erased_ids=frozenset())
            yield from ((thread, unknown) for thread in earlier.threads if thread in self._names)
            for thread, stored in thread_erasures.named_by(self.db, earlier.id).items():
                words = Words.from_json(stored)
                if self.words.sure and not has_text:  # words are chosen this time
                    words = replace(words, plain=frozenset(), sure=frozenset())
                yield thread, words | unknown
            for thread, known in self._meeting() if earlier.is_from_0_6 else ():
                quoted = [*self.plan.ledgers.past(thread).older_quotations(known.ids)]
                yield thread, known | Words.of(quoted, [*self.words.sure] or None)

    @cached_property
    def _names(self) -> dict[str, str]:
        return thread_names(self.db)

    def commit(self, *, threads: bool) -> None:
        """Erase the notes, all or none. Then the threads are due to be rewritten, or only named."""
        db, home = self.db, f"{self.log.kind}:{self.log.name}"
        with db.transaction(serialize_on=home):
            whole = [one for one in self.plan.erased if threads or one[0] == self.log]
            records = [new_erasure(db, *one, self._touched(one), threads) for one in whole]
            self.leave_to_threads(threads=threads)
            for (log, key), record in zip(whole, records, strict=True):
                record_erasure(db, record)
                strike_out(db, log, key)
            if threads and self.log.kind == "bank":
                rewrite_claims(db, "", Scrubber(self.words).call, bank_scope(self.log.name))
        forget_logs(db)
        purge(db, records)
        if self.log.kind == "bank" and (late := self.plan.ledgers.grown()):
            self.plan = Plan(self.plan.ledgers, self.plan.erased)
            self.plan.follow(self._meeting(late))
            self.leave_to_threads(threads=threads)

    def leave_to_threads(self, *, threads: bool) -> None:
        erasure = self._id
        if threads:
            carry_out(self.plan, erasure)
        for thread, own in self.plan.threads.items():
            if not threads and (own.changes or own.leaves_some):
                queue(self.db, thread, erasure, own.words.only(own.found), "named")
            elif self.log.kind == "thread" and NoteLog("thread", thread) in dict(self.plan.erased):
                # The ids of its revisions are hashes of the text, and are renewed with its past.
                queue(self.db, thread, erasure, Words(), "due")

    @property
    def _id(self) -> str:
        return self.log.erasure_id(self.db, self.keys[0])

    def _touched(self, note: NoteKey) -> list[str]:
        earlier = read_erasure(self.db, note[0].erasure_id(self.db, note[1]))
        now = (thread for thread, own in self.plan.threads.items() if own.changes)
        return sorted({*now, *(earlier.threads if earlier else ())})

    def names(self, threads: Sequence[str]) -> list[str]:
        names = self._names
        return sorted(names[thread] for thread in set(threads) if thread in names)

    def still_holding(self) -> list[str]:
        """Name the threads that have not been rewritten, or that hold it beyond our reach."""
        ids = (self.log.erasure_id(self.db, key) for key in self.keys)
        return self.names([t for one in ids for t in thread_erasures.still_holding(self.db, one)])

    def _chosen_in_vain(self) -> Iterator[str]:
        found = {word for own in self.plan.threads.values() for word in own.found}
        for word in self.chosen if self.words.texts else ():
            letters = squeezed(word)
            if letters not in found and not any(letters in text for text in self.words.texts):
                yield word

    def summary(self, *, threads: bool, with_words: bool) -> dict[str, Any]:
        """Say what `commit` changes, as `mbw memory erase` prints it."""
        names, planned = self._names, self.plan.threads.items()

        def shown(notes: Iterable[NoteKey]) -> list[str]:
            return [
                key if log == self.log else f"{key} of {names.get(log.name, log.name)}"
                for log, key in sorted(notes if threads else ())
            ]

        rewritten = {
            names[thread]: {"events": own.events}
            | ({"words": own.single_words} if with_words else {})
            for thread, own in planned
            if threads and own.changes and thread in names
        }
        left = [
            thread
            for thread, own in planned
            if own.leaves_some
            or (own.changes and not (threads and owns_checkpoints(self.db, thread)))
        ]
        return {
            "erased": self.keys[0],
            "with": self.keys[1:],
            "rewritten": dict(sorted(rewritten.items())),
            "edited": shown(self.plan.edits),
            "alike": shown(self.plan.alike),
            "alike_threads": self.names([*self.plan.ledgers.alike - self.plan.threads.keys()]),
            "calls": sum(own.calls for _, own in planned) * threads,
            "not_found": sorted(self._chosen_in_vain()),
            "threads": self.names(left),
        }


def _as_erased(note: Note, keys: Sequence[str]) -> Note:
    """Leave out a joined line's quotation, if that is of a message that stays."""
    is_joined = note.evidence and note.evidence[0] not in keys and {*note.evidence} & {*keys}
    return note._replace(quote=None) if is_joined else note


def warnings_about(summary: dict[str, Any]) -> Iterator[str]:
    if words := ", ".join(summary["not_found"]):
        yield f"Neither the note nor its threads have these words; check their spelling: {words}"
    if calls := summary["calls"]:
        yield (
            f"Calls of tools that lose an argument: {calls}. A rule that reads such an argument "
            "stops later calls. Choosing fewer words may spare them."
        )
    if notes := ", ".join(summary["alike"]):
        yield f"These notes share a word with it, and keep that. Erase any that should go: {notes}"
    if threads := ", ".join(summary["alike_threads"]):
        yield (
            "These threads did not use the note, but have one of its codes or your chosen words. "
            f"They are left as they are. Delete any that should go: {threads}"
        )


def erasing_of(memory: Memory, any_id: object, chosen: Sequence[str] | None = None) -> Erasing:
    """Plan to erase a note, deleted or not, with the profile's lines that were taken from it."""
    db, key = memory.position.db, note_id(any_id) or ""
    log = memory.position.log_of(key)
    if chosen is not None and not all(isinstance(one, str) and one.strip() for one in chosen):
        raise InputError("A word to erase must be a text that is not blank.")
    if not written_at(db, log, key):
        raise memory.no_such_note(any_id)
    notes = (one for one in memory.notes() if memory.position.log_of(one.id) == log)
    lines = [one.id for one in notes if one.is_a_chosen_line and key in one.evidence]
    return Erasing.of(db, log, [key, *lines], chosen)


def _logs_holding(db: Database, log: NoteLog, key: str) -> list[NoteLog]:
    """List the note logs that hold the note.

    A fork has a copy, unless it began earlier and has used the id itself.
    """
    forks = sorted(with_forks(db, log.name) - {log.name}) if log.kind == "thread" else []
    others, time = [NoteLog("thread", fork) for fork in forks], written_at(db, log, key)
    return [log, *(other for other in others if written_at(db, other, key) == time)]


def erased_since_shown(
    db: Database, thread: str, bank: str | None, shown: Mapping[str, Note]
) -> Iterator[tuple[str, Words, thread_erasures.Stage]]:
    """Find the notes that a running thread was shown, and that have been erased since."""
    homes = {shown_id: home_of(shown_id, thread, bank) for shown_id in shown}
    logs = {log for log, _ in homes.values()}
    erasures = {(log, one.note): one for log in logs for one in note_erasures_of(db, log)}
    for shown_id, note in shown.items():
        if erasure := erasures.get(homes[shown_id]):
            words = replace(
                Words.of([note]), ids=frozenset([shown_id]), erased_ids=frozenset([shown_id])
            )
            yield erasure.id, words, "due" if erasure.with_threads else "named"
