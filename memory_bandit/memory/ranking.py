"""Scores notes by words, by meaning, and by the notes written beside them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memory_bandit.memory.corpus import Corpus

Scores = NDArray[np.float64]

SATURATION = 1.2  # BM25's k1
LENGTH_WEIGHT = 0.75  # BM25's b


def word_scores(corpus: Corpus, terms: Sequence[str]) -> Scores:
    scores = np.zeros(corpus.size)
    usual_length = max(corpus.lengths.sum() / max(corpus.size, 1), 1)
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * corpus.lengths / usual_length)
    for term in terms:
        places, counts = corpus.with_term(term)
        rarity = np.log(1 + (corpus.size - len(places) + 0.5) / (len(places) + 0.5))
        scores[places] += rarity * counts / (counts + damping[places])
    return scores


def scaled(scores: Scores) -> Scores:
    return scores / (scores.max(initial=0) or 1)


def relevance(corpus: Corpus, terms: Sequence[str], cosines: NDArray[np.float32] | None) -> Scores:
    words = scaled(word_scores(corpus, terms))
    return words if cosines is None else (words + scaled(cosines.clip(0).astype(float))) / 2
