"""Follows erased words from note to thread, from thread to note, and between relatives."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from memory_bandit.erasing.notes import fields_without, versions_in
from memory_bandit.erasing.provenance import Ledgers, Past
from memory_bandit.erasing.words import Words
from memory_bandit.memory.met import home_of
from memory_bandit.memory.note import ASSISTANT, Note
from memory_bandit.storage.children import children_of, parents_of
from memory_bandit.storage.erasures import NoteLog
from memory_bandit.storage.threads import thread_id

NoteKey = tuple[NoteLog, str]


@dataclass
class ThreadPlan:
    words: Words
    found: set[str]  # those of them that it holds
    events: int  # how many change
    calls: int  # how many calls of the author's tools lose an argument
    changes: bool
    leaves_some: bool  # in its world, its schedule or the author's texts

    @property
    def single_words(self) -> list[str]:
        return sorted(self.found & (self.words.sure | self.words.plain | self.words.signs))


@dataclass
class Plan:
    """What would change. Making it changes nothing."""

    ledgers: Ledgers
    erased: list[NoteKey] = field(default_factory=list)  # whole
    threads: dict[str, ThreadPlan] = field(default_factory=dict)
    edits: dict[NoteKey, Words] = field(default_factory=dict)
    alike: set[NoteKey] = field(default_factory=set)  # they keep a word that is their own too

    def follow(self, start: Iterable[tuple[str, Words]]) -> None:
        """Add these threads, and all that the words have gone on to from them."""
        due = list(start)
        while due:
            reached = [one for one in due if self._add_thread(*one)]
            threads = [self.ledgers.past(thread) for thread in dict(reached)]
            due = [one for past in threads for one in self._relatives(past)]
            for log, words in self._add_notes(threads).items():
                due += self.ledgers.meeting(log, words)

    def _add_thread(self, thread: str, words: Words) -> bool:
        if (known := self.threads.get(thread)) and (words := known.words | words) == known.words:
            return False
        past = self.ledgers.past(thread)
        scrubber = past.scrubber(words)
        changed = [new for one in past.events if (new := scrubber.event(one)) != one]
        events, calls = len(changed), sum({"kind", "erased_args"} <= one.keys() for one in changed)
        scrubber.field("state", past.waiting | {"world": past.state.get("world")})
        changes = bool(events or scrubber.found)
        self.threads[thread] = ThreadPlan(
            words, scrubber.found, events, calls, changes, scrubber.leaves_some
        )
        return True

    def _relatives(self, past: Past) -> Iterator[tuple[str, Words]]:
        """Find the children and parents that got the words through a task or an answer."""
        words = replace(self.threads[past.id].words, ids=frozenset(), erased_ids=frozenset())
        for child in map(self.ledgers.past, children_of(self.ledgers.db, past.id)):
            task = next((one["message"] for one in child.events if one.get("message")), "")
            if words.take_out(task := task or str(child.state.get("messages", ""))) != task:
                yield child.id, words
        for parent in map(self.ledgers.past, parents_of(self.ledgers.db, past.id)):
            scrubber = parent.scrubber(words)
            for event in parent.events:
                if "confirms" in event or (
                    "thread" in event and thread_id(event["thread"]) == past.id
                ):
                    scrubber.event(event)
            scrubber.field(
                "calls", [one for one in parent.waiting.get("calls", ()) if "child" in one]
            )
            if scrubber.found:
                yield parent.id, words

    def _add_notes(self, threads: list[Past]) -> dict[NoteLog, Words]:
        """Plan the edits of what these threads wrote, and return what the new edits take out."""
        written = defaultdict[NoteLog, list[tuple[str, Words, str]]](list)
        for past in threads:
            words = self.threads[past.id].words
            for shown_id, message in past.written_after(words):
                log, key = home_of(shown_id, past.id, past.bank)
                if (log, key) not in self.erased:
                    written[log].append((key, words, message))
        taken = defaultdict[NoteLog, Words](Words)
        for log, notes in written.items():
            stored = versions_in(self.ledgers.db, log, {key for key, _, _ in notes})
            for key, words, message in notes:
                versions = [one.note for one in stored.get(key, ())]
                if lost := self._add_note((log, key), versions, words, message):
                    taken[log] |= lost
        return taken

    def _add_note(
        self, key: NoteKey, versions: list[Note], words: Words, message: str
    ) -> Words | None:
        if not (held := _found_in(versions, words)):
            return None
        own, before = words.for_note(versions[-1], message), self.edits.get(key, Words())
        found = _found_in(versions, own)
        if held - found and versions[-1].speaker not in (None, ASSISTANT):
            self.alike.add(key)
        if not found or before | own == before:
            return None
        self.edits[key], lost = before | own, own.only(found)
        # Whoever said a whole text has been found already, so only the id is looked for.
        parts = lost.sentences | lost.texts
        return replace(lost, ids=frozenset([key[1]]), texts=frozenset(), sentences=parts)


def _found_in(versions: list[Note], words: Words) -> set[str]:
    found = set[str]()
    for note in versions:
        fields_without(note, words, found)
    return found
