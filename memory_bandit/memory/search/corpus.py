"""What one search sees: a thread's notes followed by its bank's, numbered as one sequence."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory_bandit.memory.dates import EVER, Span, Zone, today
from memory_bandit.memory.note import HOW_TO_NOTES, Kind, Note, id_of
from memory_bandit.memory.search.catalog import Catalog
from memory_bandit.memory.search.neighbours import Scores
from memory_bandit.memory.search.query import Not, Phrase, Query
from memory_bandit.memory.search.vectors import VectorCache
from memory_bandit.memory.search.word_index import Numbers, Postings
from memory_bandit.models.embeddings import Matrix

Mask = NDArray[np.bool_]


class Corpus:
    def __init__(
        self, catalogs: Sequence[Catalog], shown: Callable[[int, Note], Note], zone: Zone
    ) -> None:
        """Join catalogs.

        `shown` gives a note of the catalog at that index as the searcher knows it.
        """
        self._shown = shown
        self.zone = zone
        self._columns: dict[str, NDArray[Any]] = {}
        for catalog in catalogs:
            catalog.catch_up()
        self.catalogs = catalogs
        *self._starts, self.size = accumulate((len(one.slots) for one in catalogs), initial=0)
        self.lengths = np.concatenate([catalog.lengths for catalog in catalogs])

    def note_at(self, place: int) -> Note:
        which = bisect_right(self._starts, place) - 1
        return self._shown(which, self.catalogs[which].note_at(place - self._starts[which]))

    def column(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            self._columns[name] = np.concatenate([one.column(name) for one in self.catalogs])
        return self._columns[name]

    def allowed(self, kinds: Collection[Kind], turn: int, span: Span) -> Mask:
        of_kind = np.concatenate([catalog.allowed(kinds, turn) for catalog in self.catalogs])
        return of_kind if span == EVER else of_kind & self.written_in(span)

    def written_in(self, span: Span) -> Mask:
        moments = self.column("moment") - self.column("bare_date") * span.offset
        return np.asarray((moments >= span.start) & (moments <= span.end))

    def places_of(self, note_id: str) -> list[int]:
        """Find a note's places.

        A shared bank may have a note of the same number, which comes later.
        """
        each = zip((one.place_of(note_id) for one in self.catalogs), self._starts, strict=True)
        return [place + start for place, start in each if place is not None]

    def how_to_places(self) -> list[int]:
        places = (self.catalogs[0].place_of(id_of(number)) for number in HOW_TO_NOTES)
        return [place for place in places if place is not None]

    def successors(self) -> tuple[Numbers, Numbers]:
        each = zip((one.successors() for one in self.catalogs), self._starts, strict=True)
        olds, news = np.concatenate([np.array(pair) + start for pair, start in each], axis=1)
        return olds, news

    def with_term(self, term: str) -> Postings:
        each = [catalog.with_term(term) for catalog in self.catalogs]
        for postings, start in zip(each, self._starts, strict=True):
            postings.holders[:] += start
        return Postings(*map(np.concatenate, zip(*each, strict=True)))

    def ages(self) -> Numbers:
        each = zip(self.catalogs, self._starts, strict=True)
        return np.concatenate([catalog.ages() + start for catalog, start in each])

    def ended(self) -> Mask:
        return np.asarray(self.column("last_day") < today(self.zone).toordinal())

    def closeness(self) -> Scores:
        return np.concatenate([catalog.closeness() for catalog in self.catalogs])

    def matching(self, query: Query) -> Mask:
        if isinstance(query, Not):
            return ~self.matching(query.part)
        if isinstance(query, Phrase):
            found = np.zeros(self.size, dtype=np.bool_)
            for catalog, start in zip(self.catalogs, self._starts, strict=True):
                found[catalog.with_phrase(query.text) + start] = True
            return found
        join = np.logical_and if query.operator == "AND" else np.logical_or
        return np.asarray(join.reduce([self.matching(part) for part in query.parts]))

    def similarities(self, cache: VectorCache, query: Matrix) -> Matrix:
        each = (one.vectors(cache).similarities(query)[one.slots] for one in self.catalogs)
        return np.concatenate(list(each))
