"""The two searches, and the snippets that they show."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from memory_bandit.memory.note import Note
from memory_bandit.memory.search.corpus import Corpus, Mask
from memory_bandit.memory.search.neighbours import Scores, with_neighbours
from memory_bandit.memory.search.query import MAX_QUERY, parse, wanted
from memory_bandit.memory.search.ranking import meaning_scores, scaled, word_scores
from memory_bandit.memory.search.tokens import fold, telling_terms
from memory_bandit.models.embeddings import Matrix

SNIPPET_BYTES = 200  # about as much to read in any script
_LEAD = 20  # characters shown before the first word that matched
_PLACES_A_WORD = 2


class Hit(NamedTuple):
    note: Note
    score: float  # 0 to 1, comparable within one search
    snippet: str

    def record(self) -> dict[str, object]:
        names = {"id": self.note.id, "source_id": self.note.source_id, "title": self.note.title}
        return {**names, "snippet": self.snippet, "score": self.score}


def by_words(corpus: Corpus, text: str, allowed: Mask, top: int) -> list[Hit]:
    """The notes that satisfy a query, best first."""
    query = parse(text)
    if query is None:
        return []
    terms = telling_terms("\n".join(wanted(query)))
    found = allowed & corpus.matching(query)
    if not found.any():
        return []
    share, boost = word_scores(corpus, terms)
    return _best(corpus, share * boost, found, top, terms)


def by_relevance(
    corpus: Corpus, text: str, cosines: Matrix | None, allowed: Mask, top: int, neighbours: bool
) -> list[Hit]:
    """The notes closest to a text, by its words and, given `cosines`, by its meaning."""
    terms = telling_terms(text[:MAX_QUERY])
    scores, boost = word_scores(corpus, terms)
    if cosines is not None:
        scores += meaning_scores(cosines)
    if neighbours:
        scores = with_neighbours(scores * allowed, corpus.closeness())
    return _best(corpus, scores * boost, allowed & (scores > 0), top, terms)


def _best(corpus: Corpus, scores: Scores, among: Mask, top: int, terms: list[str]) -> list[Hit]:
    """Of equal scores, the newer note comes first. Rounding hides the noise of arithmetic."""
    places = np.flatnonzero(among)
    order = np.rint(scaled(scores[places]) * 10**4).astype(np.int64) * corpus.size + places
    if 0 < top < len(order):
        order = np.partition(order, -top)[-top:]
    ranked = (divmod(int(key), corpus.size) for key in np.sort(order)[::-1][:top])
    notes = ((corpus.note_at(place), score / 10**4) for score, place in ranked)
    sought = [spelling for term in terms for spelling in _spellings(term)]
    return [Hit(note, score, snippet(note.text, sought)) for note, score in notes]


def _spellings(term: str) -> set[str]:
    """How a term begins in folded text. The stem of `story` is `stori`; `(4,2)` may be spaced."""
    start = fold(term.removesuffix("i") if len(term) > 3 else term)
    return {start, start.replace(",", ", ")}


def snippet(text: str, sought: Sequence[str] = ()) -> str:
    """One short line of the text, from where most of the sought words are."""
    flat = " ".join(text.split())
    if len(flat.encode()) <= SNIPPET_BYTES:
        return flat
    start = _densest(flat, sought)
    shown = flat[start:].encode()[:SNIPPET_BYTES].decode(errors="ignore")
    return "…" * (start > 0) + shown + "…" * (start + len(shown) < len(flat))


def _densest(text: str, sought: Sequence[str]) -> int:
    folded = fold(text)
    width = SNIPPET_BYTES * len(text) // len(text.encode())
    places = sorted(place for word in sought if word in folded for place in _starts(folded, word))
    within = [bisect_left(places, at + width - _LEAD) - index for index, at in enumerate(places)]
    best = places[within.index(max(within))] if places else 0
    # Folding changes a text's length now and then, so the place is mapped back in proportion.
    start = min(best * len(text) // max(len(folded), 1) - _LEAD, len(text) - width)
    if start <= 0:
        return 0
    return text.find(" ", start, start + _LEAD) + 1 or start


def _starts(folded: str, word: str) -> Iterator[int]:
    """The first few places that hold `word`, other than in the middle of a spaced word."""
    found, place = 0, -1
    while found < _PLACES_A_WORD and (place := folded.find(word, place + 1)) >= 0:
        joined = folded[max(place - 1, 0) : place + 1]
        if place == 0 or not (joined.isascii() and joined.isalnum()):
            found += 1
            yield place
