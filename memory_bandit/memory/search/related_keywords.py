"""Finds the existing keywords that a thought brings to mind."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from heapq import nsmallest

from memory_bandit.memory.markup import keywords_of
from memory_bandit.memory.search.hits import Hit
from memory_bandit.memory.search.tokens import telling_terms

STRONGEST_CONSIDERED = 100
SIMILARITY, CO_OCCURRENCE, STRENGTH = 0.55, 0.35, 0.1


def candidates(hits: Iterable[Hit], strength: Counter[str], starting: Iterable[str]) -> list[str]:
    """The keywords worth weighing: a bounded number, however many there are."""
    nearby = (word for hit in hits for word in keywords_of(hit.note))
    strongest = nsmallest(STRONGEST_CONSIDERED, strength, key=lambda word: (-strength[word], word))
    return sorted({*nearby, *strongest, *starting})


def associate(
    thought: str, hits: Sequence[Hit], strength: Counter[str], cosines: Mapping[str, float]
) -> list[tuple[str, float]]:
    """Each keyword of `cosines` with its score from 0 to 1, best first."""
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
    """A keyword gains from each note it is on that is like the thought, or has a like keyword."""
    gained = dict.fromkeys(similarity, 0.0)
    for hit in hits:
        words = keywords_of(hit.note)
        likeness = max([hit.score, *(similarity[word] for word in words)])
        for word in words:
            gained[word] += likeness**2
    most = max([1.0, *gained.values()])
    return {word: gain / most for word, gain in gained.items()}
