"""Scores notes by their words and their meaning."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memory_bandit.memory.dates import spans_named
from memory_bandit.memory.search.corpus import Corpus
from memory_bandit.memory.search.neighbours import Scores
from memory_bandit.models.embeddings import Matrix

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
    """Models differ in what cosine is high, so only the lead over the average note counts."""
    average = cosines.sum(dtype=np.float64) / (len(cosines) + 1)  # so that a lone note leads too
    return MEANING_WEIGHT * scaled(np.maximum(cosines - average, 0))


def date_scores(corpus: Corpus, text: str) -> Scores | float:
    masks = [corpus.written_in(span) for span in spans_named(text, corpus.zone)[:10]]
    return DATE_WEIGHT * np.logical_or.reduce(masks) if masks else 0.0


def with_questions_last(scores: Scores, corpus: Corpus) -> Scores:
    return np.where(corpus.column("only_asks"), scores * QUESTION_SHARE, scores)


def with_successors(scores: Scores, corpus: Corpus) -> Scores:
    """What found the old note finds the new one, which may share no word with it."""
    olds, news = corpus.successors()
    lifted = scores.copy()
    np.maximum.at(lifted, news, scores[olds])
    lifted[olds] = scores[olds] * SUPERSEDED_SHARE
    ended = corpus.ended()
    lifted[ended] = scores[ended] * SUPERSEDED_SHARE
    return lifted


def blended(ours: Scores, reranked: Scores) -> Scores:
    """Both on one scale, with the worst just above 0."""
    standard = [(one - one.mean()) / (one.std() or 1) for one in (ours, reranked)]
    blend = (1 - RERANKER_SHARE) * standard[0] + RERANKER_SHARE * standard[1]
    return np.asarray(blend - blend.min() + 0.1)


def scaled(scores: Scores) -> Scores:
    return scores / (scores.max(initial=0) or 1)
