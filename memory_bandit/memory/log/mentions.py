"""Which notes link to a note, and which notes carry a keyword."""

from collections import Counter
from collections.abc import Iterable

from memory_bandit.memory.markup import keywords_of, links_in
from memory_bandit.memory.note import KINDS, Kind, Note
from memory_bandit.memory.note_set import Follower, NoteSet


class Backlinks(Follower):
    """Citing a note as evidence counts as linking to it."""

    def __init__(self, note_set: NoteSet) -> None:
        super().__init__(note_set)
        self._targets: dict[str, set[str]] = {}
        self._sources: dict[str, set[str]] = {}

    def to(self, target: str) -> Iterable[str]:
        for source, note in self.pending().items():
            for old in self._targets.pop(source, ()):
                self._sources[old].discard(source)
            if note and (targets := {*links_in(note.text), *note.evidence} - {source}):
                self._targets[source] = targets
                for new in targets:
                    self._sources.setdefault(new, set()).add(source)
        self.caught_up()
        return self._sources.get(target, ())


class Keywords(Follower):
    """A keyword's strength is the number of notes that carry it, counted for each kind."""

    def __init__(self, note_set: NoteSet) -> None:
        super().__init__(note_set)
        self._carried: dict[str, tuple[Kind, list[str]]] = {}
        self._strength: dict[Kind, Counter[str]] = {kind: Counter() for kind in KINDS}

    def strength(self, kind: Kind) -> Counter[str]:
        for key, note in self.pending().items():
            self._recount(key, note)
        self.caught_up()
        return self._strength[kind]

    def _recount(self, key: str, note: Note | None) -> None:
        if key in self._carried:
            kind, words = self._carried.pop(key)
            self._strength[kind].subtract(words)
        if note and (words := keywords_of(note)):
            self._carried[key] = (note.kind, words)
            self._strength[note.kind].update(words)
