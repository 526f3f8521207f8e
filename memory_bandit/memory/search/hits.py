"""The two searches, and the snippets that they show."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from memory_bandit.memory.note import Note
from memory_bandit.memory.search.corpus import Corpus, Mask
from memory_bandit.memory.search.neighbours import Scores, with_neighbours
from memory_bandit.memory.search.query import MAX_QUERY, parse, wanted
from memory_bandit.memory.search.ranking import (
    blended,
    date_scores,
    meaning_scores,
    scaled,
    with_questions_last,
    with_successors,
    word_scores,
)
from memory_bandit.memory.search.tokens import fold, telling_terms
from memory_bandit.models.embeddings import Matrix
from memory_bandit.models.reranking import Reranker

SNIPPET_BYTES = 200  # about as much to read in any script
RERANKED = 40
COPIES_NAMED = 100
_PASSAGE_BYTES = 500  # of a long note, what the reranker reads
_LEAD_IN = 100  # characters of the note before
_LEAD = 20  # characters shown before the first word that matched
_PLACES_A_WORD = 2


class Hit(NamedTuple):
    note: Note
    score: float  # 0 to 1, comparable within one search
    snippet: str
    copies: Sequence[str] = ()  # the ids of other notes that say the same

    def record(self) -> dict[str, object]:
        names = {"id": self.note.id, "source_id": self.note.source_id, "title": self.note.title}
        when = {
            key: getattr(self.note, key) for key in ("created_at", "updated_at", "superseded_by")
        }
        return {
            **names,
            "snippet": self.snippet,
            "score": self.score,
            **when,
            "copies": [*self.copies],
            "speaker": self.note.speaker,
            "valid_until": self.note.valid_until,
        }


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
    return _hits(corpus, with_successors(share * boost, corpus), found, top, terms)


def by_relevance(
    corpus: Corpus,
    text: str,
    cosines: Matrix | None,
    allowed: Mask,
    top: int,
    neighbours: bool,
    reranker: Reranker | None,
) -> list[Hit]:
    """The notes closest to a text, by its words and, given `cosines`, by its meaning."""
    text = text[:MAX_QUERY]
    terms = telling_terms(text)
    allowed[corpus.how_to_places()] = False  # they would pad a search that finds little else
    scores, boost = word_scores(corpus, terms)
    if cosines is not None:
        scores += meaning_scores(cosines)
    scores += date_scores(corpus, text)
    if neighbours:
        scores = with_neighbours(scores * allowed, corpus.closeness())
    scores *= boost
    if reranker and reranker.can_read(text):
        ranked = _best(corpus, scores, allowed & (scores > 0), max(RERANKED, top))
        places = [place for place, _ in ranked]
        if len(places) > 1:
            theirs = reranker.scores(text, [_passage(corpus, at, terms) for at in places])
            ours, scores = scores[places], np.zeros(corpus.size)
            scores[places] = blended(ours, theirs)
    scores = with_successors(with_questions_last(scores, corpus), corpus)
    return _hits(corpus, scores, allowed & (scores > 0), top, terms)


def _passage(corpus: Corpus, place: int, terms: list[str]) -> str:
    """An answer is read after the end of the note before it, where their order means something."""
    note = corpus.note_at(place)
    follows = place > 0 and corpus.closeness()[place] > 0.5
    before = corpus.note_at(place - 1).text[-_LEAD_IN:] if follows else ""
    return f"{before} {note.title}: {snippet(note.text, _sought(terms), _PASSAGE_BYTES)}".strip()


def _best(corpus: Corpus, scores: Scores, among: Mask, top: int) -> list[tuple[int, float]]:
    """Of equal scores, the newer note comes first. Rounding hides the noise of arithmetic."""
    places = np.flatnonzero(among)
    rounded, ages = np.rint(scaled(scores[places]) * 10**4).astype(np.int64), corpus.ages()
    order = (rounded * corpus.size + ages[places]) * corpus.size + places
    wordings, taken = corpus.column("wording"), top
    while True:
        some = np.partition(order, -taken)[-taken:] if 0 < taken < len(order) else order
        score, place = np.divmod(np.sort(some)[::-1], max(corpus.size, 1))
        score //= max(corpus.size, 1)
        firsts = np.sort(np.unique(wordings[place], return_index=True)[1])[:top]
        if len(firsts) >= top or len(some) == len(order):
            return [(int(place[at]), int(score[at]) / 10**4) for at in firsts]
        taken *= 8  # copies took some of the places


def _hits(corpus: Corpus, scores: Scores, among: Mask, top: int, terms: list[str]) -> list[Hit]:
    """Copies of one note are one hit, and the latest that still holds stands for them."""
    ranked, sought = _best(corpus, scores, among, top), _sought(terms)
    wordings = corpus.column("wording")
    copies = np.flatnonzero(among & np.isin(wordings, wordings[[place for place, _ in ranked]]))
    if len(copies) > len(ranked):
        moments = np.nan_to_num(corpus.column("moment")[copies])
        copies = copies[np.lexsort((copies, moments, ~corpus.column("superseded")[copies]))]
    hits = []
    for place, score in ranked:
        alike = copies[wordings[copies] == wordings[place]][::-1][: COPIES_NAMED + 1]
        note, *others = map(corpus.note_at, alike.tolist())
        hits.append(Hit(note, score, snippet(note.text, sought), [one.id for one in others]))
    return hits


def _sought(terms: list[str]) -> list[str]:
    return [spelling for term in terms for spelling in _spellings(term)]


def _spellings(term: str) -> set[str]:
    """How a term begins in folded text. The stem of `story` is `stori`; `(4,2)` may be spaced."""
    start = fold(term.removesuffix("i") if len(term) > 3 else term)
    return {start, start.replace(",", ", ")}


def snippet(text: str, sought: Sequence[str] = (), size: int = SNIPPET_BYTES) -> str:
    """One short line of the text, from where most of the sought words are."""
    flat = " ".join(text.split())
    if len(flat.encode()) <= size:
        return flat
    start = _densest(flat, sought, size)
    shown = flat[start:].encode()[:size].decode(errors="ignore")
    return "…" * (start > 0) + shown + "…" * (start + len(shown) < len(flat))


def _densest(text: str, sought: Sequence[str], size: int) -> int:
    folded = fold(text)
    width = size * len(text) // len(text.encode())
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
