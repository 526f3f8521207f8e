"""Scores notes by their words and their meaning."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memory_bandit.memory.search.corpus import Corpus
from memory_bandit.memory.search.neighbours import Scores
from memory_bandit.models.embeddings import Matrix

SATURATION = 0.9  # BM25's k1
LENGTH_WEIGHT = 0.4  # BM25's b
TITLE_BONUS = 0.6  # for the note whose title and keywords hold the most terms of the query
# The note closest in meaning gains as much as one that holds a quarter of the query's words.
# So words decide where they match well, and meaning where they do not.
MEANING_WEIGHT = 0.12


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


def scaled(scores: Scores) -> Scores:
    return scores / (scores.max(initial=0) or 1)
