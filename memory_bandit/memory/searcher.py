"""Everything that is asked of notes without changing them: searches, keywords and figures."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from heapq import nsmallest
from typing import NamedTuple, TypeVar

import numpy as np

from memory_bandit.errors import ModelError
from memory_bandit.memory.dates import EVER, Span, Zone
from memory_bandit.memory.log.position import LogPosition
from memory_bandit.memory.markup import as_keywords, keywords_of
from memory_bandit.memory.note import KINDS, Kind, Note, well_formed
from memory_bandit.memory.progress import OnProgress, no_progress
from memory_bandit.memory.search.corpus import Corpus
from memory_bandit.memory.search.hits import COPIES_NAMED, Hit, by_date, by_relevance, by_words
from memory_bandit.memory.search.query import MAX_QUERY
from memory_bandit.memory.search.tokens import telling_terms, terms
from memory_bandit.memory.search.vectors import StaleVectorsError, VectorCache, vector_cache
from memory_bandit.models.embeddings import Embedder, Matrix
from memory_bandit.models.failures import FatalModelError
from memory_bandit.models.reranking import Reranker

_NOTES_ASSOCIATED = 30
_NEAR = 0.8  # the share of their terms that near-copies have in common
_COMPARED = 400  # characters that a near-copy is looked for by

Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Found(NamedTuple):
    hits: list[Hit]
    by_meaning: bool  # False without an embedder, or if it fails or cannot read the query


class Searcher:
    """Searches leave out the notes that have expired by `turn`, and count no access."""

    def __init__(
        self,
        position: LogPosition,
        embedder: Embedder | None,
        turn: int,
        reranker: Reranker | None,
        zone: Zone,
    ) -> None:
        self._zone = zone
        self._reranker = reranker
        self._position = position
        self.embedder = embedder
        self._turn = turn
        self._failed = False  # one step or command waits out the retries only once

    def words(
        self, query: str, top: int = 10, kinds: Collection[Kind] = KINDS, *, span: Span = EVER
    ) -> list[Hit]:
        with self._corpus() as corpus:
            return by_words(corpus, query, corpus.allowed(kinds, self._turn, span), top)

    def semantic(
        self,
        query: str,
        top: int = 10,
        kinds: Collection[Kind] = KINDS,
        *,
        neighbours: bool = True,
        span: Span = EVER,
    ) -> Found:
        """Rank the notes by words and meaning. With no query, list those of a `span`."""

        def rank(meaning: tuple[VectorCache, Matrix] | None) -> Found:
            with self._corpus() as corpus:
                cosines = corpus.similarities(*meaning) if meaning else None
                allowed = corpus.allowed(kinds, self._turn, span)
                hits = by_relevance(
                    corpus, query, cosines, allowed, top, neighbours, self._reranker
                )
            return Found(hits, by_meaning=meaning is not None)

        def rank_by_meaning(cache: VectorCache) -> Found | None:
            vector = _query_vector(cache, query)  # before any lock is taken
            return rank((cache, vector)) if vector.any() else None

        if query.strip():
            return self._with_vectors(rank_by_meaning) or rank(None)
        with self._corpus() as corpus:
            allowed = corpus.allowed(kinds, self._turn, span) & (span != EVER)
            return Found(by_date(corpus, allowed, top), by_meaning=False)

    def has_messages(self) -> bool:
        with self._corpus() as corpus:
            return bool(corpus.allowed(["chat"], self._turn, EVER).any())

    def near_copy(self, title: str, text: str) -> Note | None:
        """Return a note that says much the same, and still holds. Kept messages do not count."""
        with self._corpus() as corpus:
            allowed = corpus.allowed(["note"], self._turn, EVER) & ~corpus.column("superseded")
            hits = by_relevance(
                corpus, f"{title} {text}"[:_COMPARED], None, allowed, 3, False, None
            )
        ours = set(terms(text))
        theirs = ((hit.note, set(terms(hit.note.text))) for hit in hits)
        return next(
            (note for note, own in theirs if len(ours & own) >= _NEAR * len(ours | own)), None
        )

    def likeness(self, texts: list[str]) -> Matrix | None:
        """Return the cosine of each pair, unless the embedder cannot read them all.

        No vector is kept.
        """
        if (embedder := self.embedder) is None:
            return None
        vectors = self._with_vectors(lambda _: embedder.embed(texts, "query"))
        return vectors @ vectors.T if vectors is not None and vectors.any(axis=1).all() else None

    def copies_of(self, note_id: str) -> list[str]:
        with self._corpus() as corpus:
            wordings = corpus.column("wording")
            alike = np.flatnonzero(np.isin(wordings, wordings[corpus.places_of(note_id)[:1]]))
            ids = (corpus.note_at(place).id for place in alike[::-1][: COPIES_NAMED + 1].tolist())
            return [key for key in ids if key != note_id]

    def keywords(
        self, thought: str, top: int = 10, on_source: Callable[[Note], object] = id
    ) -> list[tuple[str, float]]:
        """Score existing keywords from 0 to 1, by similarity, co-occurrence and strength."""
        hits, by_meaning = self.semantic(thought, _NOTES_ASSOCIATED)
        strength = self.keyword_strength()
        with self._position.logs() as logs:
            starting = as_keywords(logs[0].note_set.starting_keywords)
        words = candidates(hits, strength, starting)

        def compare(cache: VectorCache) -> list[float]:
            return list((cache.vectors(words, "document") @ _query_vector(cache, thought)).tolist())

        cosines = self._with_vectors(compare) if by_meaning and words else None
        by_word = dict(zip(words, cosines or [0.0] * len(words), strict=True))
        best = associate(thought[:MAX_QUERY], hits, strength, by_word)[:top]
        for hit in (hit for hit in hits if dict(best).keys() & keywords_of(hit.note)):
            on_source(hit.note)
        return best

    def keyword_strength(self, kinds: Collection[Kind] = KINDS) -> Counter[str]:
        """Count, for each keyword, the notes of these kinds that carry it."""
        with self._position.logs() as logs:
            return sum((one.keywords.strength(kind) for one in logs for kind in kinds), Counter())

    def variance(self, ids: Collection[str]) -> float | None:
        """Return the mean squared distance of these notes' vectors from their centroid."""

        def measure(cache: VectorCache) -> float | None:
            with self._position.logs() as logs:
                held = [(one, own) for one in logs if (own := one.note_set.notes.keys() & ids)]
                sums = [one.catalog.vectors(cache).centres(own) for one, own in held]
            if not sums:
                return None
            centroid = np.sum(sums, axis=0) / sum(len(own) for _, own in held)
            return round(max(0.0, 1 - float(centroid @ centroid)), 4)  # as all have length 1

        return self._with_vectors(measure) if ids else None

    def prepare(self, progress: OnProgress = no_progress) -> None:
        """Index and embed now what the next search would have to."""
        with self._position.logs() as logs:
            for one in logs:
                one.catalog.catch_up(progress)
            self._with_vectors(lambda cache: [one.catalog.vectors(cache, progress) for one in logs])

    @contextmanager
    def _corpus(self) -> Iterator[Corpus]:
        with self._position.logs(with_shared=True) as logs:
            catalogs = [one.catalog for one in logs]
            yield Corpus(
                catalogs, lambda which, note: self._position.shown(logs[which], note), self._zone
            )

    def _with_vectors(self, work: Callable[[VectorCache], Result]) -> Result | None:
        """Run work that needs vectors. Return None if there is no embedder, or it fails for now."""
        if self.embedder is None or self._failed:
            return None
        cache = vector_cache(self._position.db.derived_folder, self.embedder)
        try:
            with suppress(StaleVectorsError):
                return work(cache)
            cache.discard()
            with self._position.logs(with_shared=True) as logs:
                for one in logs:
                    one.catalog.forget_vectors()
            return work(cache)
        except FatalModelError:
            raise
        except ModelError as error:
            log.warning("Going on without embeddings. %s", error)
            self._failed = True
            return None


def _query_vector(cache: VectorCache, query: str) -> Matrix:
    return cache.query_vector(well_formed(query.strip()[:MAX_QUERY]))


STRONGEST_CONSIDERED = 100
SIMILARITY, CO_OCCURRENCE, STRENGTH = 0.55, 0.35, 0.1


def candidates(hits: Iterable[Hit], strength: Counter[str], starting: Iterable[str]) -> list[str]:
    """Return the keywords worth weighing: a bounded number, however many there are."""
    nearby = (word for hit in hits for word in keywords_of(hit.note))
    strongest = nsmallest(STRONGEST_CONSIDERED, strength, key=lambda word: (-strength[word], word))
    return sorted({*nearby, *strongest, *starting})


def associate(
    thought: str, hits: Sequence[Hit], strength: Counter[str], cosines: Mapping[str, float]
) -> list[tuple[str, float]]:
    """Return each keyword of `cosines` with its score from 0 to 1, best first."""
    said = set(telling_terms(thought))
    similarity = {word: max(_share_said(word, said), cosine) for word, cosine in cosines.items()}
    together = _co_occurrence(hits, similarity)
    strongest = math.log1p(max(strength.values(), default=1))

    def score(word: str) -> float:
        weight = math.log1p(strength[word]) / strongest
        return SIMILARITY * similarity[word] + CO_OCCURRENCE * together[word] + STRENGTH * weight

    scored = ((word, round(score(word), 2)) for word in cosines)
    return sorted(scored, key=lambda pair: -pair[1])


def _share_said(keyword: str, said: set[str]) -> float:
    terms = telling_terms(keyword)
    return len(said.intersection(terms)) / max(len(terms), 1)


def _co_occurrence(hits: Sequence[Hit], similarity: Mapping[str, float]) -> dict[str, float]:
    """Score keywords by the notes they are on that are like the thought, or have a like keyword."""
    gained = dict.fromkeys(similarity, 0.0)
    for hit in hits:
        words = keywords_of(hit.note)
        likeness = max([hit.score, *(similarity[word] for word in words)])
        for word in words:
            gained[word] += likeness**2
    most = max([1.0, *gained.values()])
    return {word: gain / most for word, gain in gained.items()}
