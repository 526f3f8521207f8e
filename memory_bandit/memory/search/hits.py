"""The two searches, and the snippets that they show."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from memory_bandit.memory.dates import today, whole_days
from memory_bandit.memory.note import Note
from memory_bandit.memory.periods import periods_in
from memory_bandit.memory.search.corpus import Corpus, Mask
from memory_bandit.memory.search.neighbours import Scores, with_neighbours
from memory_bandit.memory.search.query import MAX_QUERY, parse, wanted
from memory_bandit.memory.search.tokens import fold, telling_terms
from memory_bandit.models.embeddings import Matrix
from memory_bandit.models.reranking import Reranker

SATURATION = 0.9  # BM25's k1
LENGTH_WEIGHT = 0.4  # BM25's b
TITLE_BONUS = 0.6  # for the note whose title and keywords hold the most terms of the query
# The note closest in meaning gains as much as one that holds a quarter of the query's words.
# So words decide where they match well, and meaning where they do not.
MEANING_WEIGHT = 0.12
# A note written on a day that the query names gains as much as by a fifth of the query's words.
DATE_WEIGHT = 0.1
SUPERSEDED_SHARE = 0.6  # of its score, the most that a superseded or ended note keeps
RERANKER_SHARE = 0.6
# A kept message that only asks is much like the next question, and answers none.
QUESTION_SHARE = 0.1


class WordScores(NamedTuple):
    share: Scores  # BM25, as a share of the most that the query could score
    boost: Scores  # a factor, for the title


def word_scores(corpus: Corpus, terms: Sequence[str]) -> WordScores:
    scores, in_title, most = np.zeros(corpus.size), np.zeros(corpus.size), 0.0
    usual_length = max(corpus.lengths.sum() / max(corpus.size, 1), 1)
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * corpus.lengths / usual_length)
    for term in terms:
        places, counts, titled = corpus.with_term(term)
        rarity = np.log(1 + (corpus.size - len(places) + 0.5) / (len(places) + 0.5))
        scores[places] += rarity * counts / (counts + damping[places])
        in_title[places[titled]] += 1
        most += rarity
    return WordScores(scores / (most or 1), 1 + TITLE_BONUS * scaled(in_title))


def meaning_scores(cosines: Matrix) -> Scores:
    """Score notes by their cosine's lead over the average, since models differ in what is high."""
    average = cosines.sum(dtype=np.float64) / (len(cosines) + 1)  # so that a lone note leads too
    return MEANING_WEIGHT * scaled(np.maximum(cosines - average, 0))


def date_scores(corpus: Corpus, text: str) -> Scores | float:
    periods = periods_in(text, today(corpus.zone))
    masks = [corpus.written_in(whole_days(*period, corpus.zone)) for period in periods]
    return DATE_WEIGHT * np.logical_or.reduce(masks) if masks else 0.0


def with_questions_last(scores: Scores, corpus: Corpus) -> Scores:
    return np.where(corpus.column("only_asks"), scores * QUESTION_SHARE, scores)


def with_successors(scores: Scores, corpus: Corpus) -> Scores:
    """Give each note's successor its score, since the two may share no word."""
    olds, news = corpus.successors()
    lifted = scores.copy()
    np.maximum.at(lifted, news, scores[olds])
    lifted[olds] = scores[olds] * SUPERSEDED_SHARE
    ended = corpus.ended()
    lifted[ended] = scores[ended] * SUPERSEDED_SHARE
    return lifted


def blended(ours: Scores, reranked: Scores) -> Scores:
    """Put word and meaning scores on one scale, with the worst just above 0."""
    standard = [(one - one.mean()) / (one.std() or 1) for one in (ours, reranked)]
    blend = (1 - RERANKER_SHARE) * standard[0] + RERANKER_SHARE * standard[1]
    return np.asarray(blend - blend.min() + 0.1)


def scaled(scores: Scores) -> Scores:
    return scores / (scores.max(initial=0) or 1)


SNIPPET_BYTES = 200  # about as much to read in any script
RERANKED = 40
COPIES_NAMED = 100
_PASSAGE_BYTES = 500  # of a long note, what the reranker reads
_LEAD_IN = 100  # characters of the note before
_LEAD = 20  # characters shown before the first word that matched
_PLACES_A_WORD = 2
_BARE_LINE_END = re.compile(r"(?<=\w)[^\S\n]*\n")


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
    """Return the notes that satisfy a query, best first."""
    query = parse(text)
    if query is None:
        return []
    terms = telling_terms("\n".join(wanted(query)))
    found = allowed & corpus.matching(query)
    if not found.any():
        return []
    share, boost = word_scores(corpus, terms)
    return _hits(corpus, with_successors(share * boost, corpus), found, top, terms)


def by_date(corpus: Corpus, allowed: Mask, top: int) -> list[Hit]:
    """Return the latest notes, with each copy in its own place."""
    places = np.flatnonzero(allowed)
    latest = places[np.argsort(corpus.ages()[places])[::-1][:top]]
    return [Hit(note, 1.0, snippet(note.text)) for note in map(corpus.note_at, latest.tolist())]


def by_relevance(
    corpus: Corpus,
    text: str,
    cosines: Matrix | None,
    allowed: Mask,
    top: int,
    neighbours: bool,
    reranker: Reranker | None,
) -> list[Hit]:
    """Return the notes closest to a text, by its words and, given `cosines`, by its meaning."""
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
    """Return the text to rerank. An answer follows the end of the note before it."""
    note = corpus.note_at(place)
    follows = place > 0 and corpus.closeness()[place] > 0.5
    before = corpus.note_at(place - 1).text[-_LEAD_IN:] if follows else ""
    return f"{before} {note.title}: {snippet(note.text, _sought(terms), _PASSAGE_BYTES)}".strip()


def _best(corpus: Corpus, scores: Scores, among: Mask, top: int) -> list[tuple[int, float]]:
    """Return the best places. Of equal scores, after rounding, the newer note comes first."""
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
    """Make the hits. Copies of one note are one hit, shown as the latest that still holds."""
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
    """Return how a term begins in folded text.

    The stem of `story` is `stori`; `(4,2)` may be spaced.
    """
    start = fold(term.removesuffix("i") if len(term) > 3 else term)
    return {start, start.replace(",", ", ")}


def snippet(text: str, sought: Sequence[str] = (), size: int = SNIPPET_BYTES) -> str:
    """Return one short line of the text, from where most of the sought words are."""
    flat = on_one_line(text)
    if len(flat.encode()) <= size:
        return flat
    start = _densest(flat, sought, size)
    shown = flat[start:].encode()[:size].decode(errors="ignore")
    return "…" * (start > 0) + shown + "…" * (start + len(shown) < len(flat))


def on_one_line(text: str) -> str:
    """Mark where a line ended without punctuation, or the items of a list would run together."""
    return " ".join(_BARE_LINE_END.sub(" / ", text.strip()).split())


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
    """Return the first few places that hold `word`, other than in the middle of a spaced word."""
    found, place = 0, -1
    while found < _PLACES_A_WORD and (place := folded.find(word, place + 1)) >= 0:
        joined = folded[max(place - 1, 0) : place + 1]
        if place == 0 or not (joined.isascii() and joined.isalnum()):
            found += 1
            yield place
