"""Reads from the ledgers which threads said, wrote or were shown a note."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from memory_bandit.erasing.scrubbing import Scrubber
from memory_bandit.erasing.words import TELLING, Words, squeezed_json
from memory_bandit.memory.markup import ids_in
from memory_bandit.memory.note import Note, number_of
from memory_bandit.rules.arguments import Json
from memory_bandit.storage.compression import decompress
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import NoteLog
from memory_bandit.storage.ledger import all_links
from memory_bandit.storage.threads import bank_users, latest_state
from memory_bandit.storage.unsaved_events import all_unsaved

_NOTE_LINE = re.compile(r"^\[([^\n]{1,200}?:\d+)\] ?(.*)", re.MULTILINE)
_WRITERS = re.compile(r"memory_(new|\w+_string)|/sys/(keep_\w+|consolidate)|.*/write_reflection")


class Written(NamedTuple):
    """A note that a thread wrote after it had met the erased words."""

    id: str
    message: str  # of that turn, unless the erased words came from it


class Past:
    """All that one thread has stored, on every branch."""

    def __init__(self, db: Database, thread: str) -> None:
        self.id, self._db = thread, db
        self._links = all_links(db, thread)
        self._unsaved = all_unsaved(db, thread)
        self.events = [*(one for link in self._links for one in link.events), *self._unsaved]

    @cached_property
    def state(self) -> Json:
        return latest_state(self._db, self.id)

    @cached_property
    def waiting(self) -> Json:
        return _waiting_in(self.state)

    @cached_property
    def bank(self) -> str | None:
        rows = self._db.rows("SELECT bank FROM bank_users WHERE thread_id = ?", [self.id])
        return rows[0][0] if rows else self._settings.get("bank")

    @property
    def _settings(self) -> Json:
        settings = self.state.get("settings")  # a parent graph's state may have anything there
        return settings if isinstance(settings, dict) else {}

    def scrubber(self, words: Words) -> Scrubber:
        return Scrubber(words, self.events, self._settings.get("lang", "en"))

    def has_met(self, words: Words) -> bool:
        names_it = any(words.ids.intersection(notes_met(one)) for one in self.events)
        return names_it or self.says(_whole_texts(words))

    def says(self, words: Words) -> bool:
        scrubber = self.scrubber(words)
        for event in self.events:
            scrubber.event(event)
        scrubber.field("state", self.waiting)
        return bool(scrubber.found)

    def written_after(self, words: Words) -> Iterator[Written]:
        """List the notes that the thread wrote after it met the words.

        With no ids, every note counts.
        """
        whole = self.scrubber(_whole_texts(words))
        at: dict[str | None, tuple[bool, str]] = {None: (not words.ids, "")}
        last = self._links[-1].id if self._links else None
        for link, parent, events in (*self._links, ("unsaved", last, self._unsaved)):
            has_met, message = at[parent]
            for event in events:
                if event["type"] == "turn_start" and not event.get("confirmed"):
                    message = event["message"] or "" if words.ids else ""
                written = notes_written(event)
                if words.erased_ids.intersection(written) or whole.text(message) != message:
                    has_met, message = True, ""
                has_met = has_met or not words.ids.isdisjoint(notes_met(event))
                has_met = has_met or whole.event(event) != event
                yield from (Written(key, message) for key in written if has_met)
            at[link] = has_met, message

    def older_quotations(self, ids: Collection[str]) -> Iterator[Note]:
        """Read back a note that release 0.6 erased without its threads, and kept no words of."""
        said = {"/sys/keep_message": "", "/sys/keep_answer": ""}
        for event in self.events:
            text, name = event.get("briefing") or event.get("result") or "", event.get("name", "")
            lines = [rest for key, rest in _NOTE_LINE.findall(text) if key in ids]
            quoted = [
                re.sub(r".*?\): (they said|本人の言葉)?|</profile>|.*\)$", "", one) for one in lines
            ]
            said["/sys/keep_message"] = event.get("message") or said["/sys/keep_message"]
            said["/sys/keep_answer"] = (
                event["text"] if event["type"] == "reply" else said["/sys/keep_answer"]
            )
            if lines and name == "memory_read":
                quoted.append(text.partition("\n")[2])
            if any(key in ids for key in notes_written(event)):
                given = map(event.get("args", {}).get, ("text", "string_to_append", "to_str"))
                quoted += [said.get(name, ""), *map(str, filter(None, given))]
            yield from (Note("", "", one) for one in quoted)


def _waiting_in(state: Json) -> Json:
    """Return the calls that have not run and the unread messages, which are not in the ledger."""
    return {key: state[key] for key in ("calls", "messages") if key in state and "format" in state}


def _whole_texts(words: Words) -> Words:
    return Words(texts=frozenset(text for text in words.texts if len(text) >= TELLING))


def notes_met(event: Json) -> list[str]:
    """List the notes that an event showed or wrote. Before 0.7, only its text told."""
    if "notes_shown" in event or "kind" in event:
        return [*event.get("notes_shown", ()), *notes_written(event)]
    text = event.get("briefing") or event.get("result") or ("confirms" in event and event["text"])
    return [*(key for key, _ in _NOTE_LINE.findall(text or "")), *notes_written(event)]


def notes_written(event: Json) -> list[str]:
    if "notes_written" in event or "kind" in event:
        return list(event.get("notes_written", ()))
    if event["type"] == "tool" and event["ok"] and _WRITERS.fullmatch(event["name"]):
        is_listed = event["name"] == "/sys/consolidate"
        return ids_in(event["result"] if is_listed else event["result"].partition("\n")[0])
    return list(event.get("noticed", ()))


class Ledgers:
    """Finds threads by the notes that they have met, and reads each thread once."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._pasts: dict[str, Past] = {}
        self._sizes: dict[str, int] = {}  # in links, as they were before any was read
        self.alike: set[str] = set()  # they never met a note, and have one of its sure words

    def past(self, thread: str) -> Past:
        if thread not in self._pasts:
            self._pasts[thread] = Past(self.db, thread)
        return self._pasts[thread]

    def meeting(
        self, log: NoteLog, words: Words, among: Collection[str] | None = None
    ) -> Iterator[tuple[str, Words]]:
        """Return the threads that have met the notes, each with the ids as it knows them.

        Only a thread of the bank can have said one. Any other knows it by the bank's name.
        """
        self._sizes = self._sizes or self._count_links()
        own = set(bank_users(self.db, log.name)) if log.kind == "bank" else {log.name}
        threads = own | self._sizes.keys() if log.kind == "bank" else own
        elsewhere = _as_shared(words, log.name)
        for thread in sorted(threads if among is None else threads & {*among}):
            known = words if thread in own else elsewhere
            sought = known if thread in own else Words(ids=known.ids)
            if not self._may_hold(thread, sought):
                continue
            if (past := self.past(thread)).has_met(sought):
                yield thread, known
            elif past.says(Words(sure=sought.sure)):
                self.alike.add(thread)

    def readers_of(self, bank: str) -> Iterator[str]:
        for thread in self._count_links():
            if self._may_hold(thread, Words(ids=frozenset([f"{bank}:"]))):
                met = (key for one in Past(self.db, thread).events for key in notes_met(one))
                if any(key.rpartition(":")[0] == bank != "memory" for key in met):
                    yield thread

    def grown(self) -> set[str]:
        """Name the threads that have gone on since they were read."""
        before, self._sizes = self._sizes, self._count_links()
        grown = {thread for thread, size in self._sizes.items() if before.get(thread) != size}
        self._pasts = {one: past for one, past in self._pasts.items() if one not in grown}
        return grown

    def _count_links(self) -> dict[str, int]:
        return dict(self.db.rows("SELECT thread_id, count(*) FROM ledger GROUP BY thread_id"))

    def _may_hold(self, thread: str, words: Words) -> bool:
        """Look at the stored text as it is, which is far quicker than reading its events."""
        rows = self.db.rows("SELECT events FROM ledger WHERE thread_id = ?", [thread])
        parts: list[Any] = [decompress(data).decode(errors="ignore") for (data,) in rows]
        text = "".join([*parts, json.dumps(all_unsaved(self.db, thread), ensure_ascii=False)])
        if any(json.dumps(key, ensure_ascii=False)[1:-1] in text for key in words.ids):
            return True
        if not (texts := _whole_texts(words).texts | words.sure):
            return False
        letters = squeezed_json(text + repr(_waiting_in(latest_state(self.db, thread))))
        return any(one in letters for one in texts)


def _as_shared(words: Words, bank: str) -> Words:
    def spelled(ids: Collection[str]) -> frozenset[str]:
        return frozenset(f"{bank}:{number_of(key)}" for key in ids)

    return replace(words, ids=spelled(words.ids), erased_ids=spelled(words.erased_ids))
