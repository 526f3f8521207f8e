"""The rules of associative memory: what is noticed, and what that brings to mind."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from memory_bandit.memory.associative.spatial import Event
from memory_bandit.memory.note import Kind, Note, digest, number_of
from memory_bandit.memory.search.hits import Hit
from memory_bandit.memory.store import Memory

RETRIEVED_KINDS: tuple[Kind, ...] = ("event", "thought")
CANDIDATES = 30
RELEVANCE, POIGNANCY, RECENCY = 3, 2, 1
# For each note written since. Turns would not do: the threads of a bank each count their own.
DECAY = 0.98
_TITLE_LENGTH = 80


class Associative(BaseModel):
    """An agent's `associative` options.

    Attributes:
        attention: The most new events that are noted in a turn, 1 to 100. The rest wait, if they
            stay in view.
        retention: For how many turns after it was last in view an event counts as seen lately.
        retrieval_size: The most characters of retrieved notes in a briefing.
        expiry: For how many turns after its own an event or a thought is found. `None` is for ever.
        reflection_threshold: The sum of poignancy that starts a reflection. `None` is never.
        option: The name of a task's option. If given, only threads that start with it true have
            associative memory.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    attention: int = Field(default=3, ge=1, le=100)
    retention: int = Field(default=10, ge=0, le=1000)
    retrieval_size: int = Field(default=1000, ge=0, le=100_000)
    expiry: int | None = Field(default=None, ge=0, le=10**9)
    reflection_threshold: int | None = Field(default=30, ge=1, le=10**9)
    option: str | None = None

    def last_turn(self, turn: int) -> int | None:
        """Return the expiry of an event or a thought that is noted in this turn."""
        return None if self.expiry is None else turn + self.expiry


class Sighting(NamedTuple):
    event: Event
    address: str = ""
    distance: float = 0

    @property
    def key(self) -> str:
        event = self.event
        terms = (term or "" for term in (event.subject, event.predicate, event.object))
        return f"{digest(self.address, event.text, *terms):x}"


def attend(
    in_view: Iterable[Sighting], seen: Mapping[str, int], turn: int, options: Associative
) -> tuple[list[Sighting], dict[str, int]]:
    """Return the nearest few new events, and the turn in which each recent one was last in view."""
    lately = {key: last for key, last in seen.items() if turn - last <= options.retention}
    noticed: list[Sighting] = []
    for sighting in sorted(in_view, key=lambda one: (one.distance, -one.event.poignancy)):
        if (key := sighting.key) not in lately:
            if len(noticed) == options.attention:
                continue  # it is still new next turn
            noticed.append(sighting)
        lately[key] = turn
    return noticed, lately


def write_event(memory: Memory, sighting: Sighting, options: Associative) -> str:
    event = sighting.event
    return memory.add(
        " ".join(event.text.split())[:_TITLE_LENGTH],
        f"{event.text}\n@{sighting.address}" if sighting.address else event.text,
        supersedes=_ended_by(event, memory),
        kind="event",
        subject=event.subject,
        predicate=event.predicate,
        object=event.object,
        keywords=[term for term in (event.subject, event.object) if term],
        poignancy=event.poignancy,
        expiry=options.last_turn(memory.turn),
    )


def _ended_by(event: Event, memory: Memory) -> list[str]:
    if event.ends is None:
        return []
    ended = (event.subject, event.ends, event.object)
    return [
        note.id
        for note in memory.notes()
        if (note.subject, note.predicate, note.object) == ended
        and not (note.superseded_by or note.read_only)
    ]


def related(memory: Memory, new: Mapping[str, Event]) -> list[Hit]:
    """Find older events and thoughts: the best for each new event, then the second best, and so on.

    The new events are notes already, so a step that runs again searches the same bank.
    """
    rankings = []
    for key, event in new.items():
        query = " ".join(filter(None, [event.text, event.subject, event.object]))
        top = CANDIDATES + len(new)
        hits = memory.search.semantic(query, top, RETRIEVED_KINDS, neighbours=False).hits
        rankings.append(ranked([hit for hit in hits if hit.note.id not in new], key))
    in_turns = filter(None, chain.from_iterable(zip_longest(*rankings)))
    return list({hit.note.id: hit for hit in in_turns}.values())


def ranked(hits: Sequence[Hit], now: str) -> list[Hit]:
    """Rank notes by relevance, poignancy and how few notes lie between each and `now`."""
    most_relevant = max((hit.score for hit in hits), default=0) or 1

    def weight(hit: Hit) -> tuple[float, int]:
        number = number_of(hit.note.id)
        score = (
            RELEVANCE * hit.score / most_relevant
            + POIGNANCY * (hit.note.poignancy or 1) / 10
            + RECENCY * DECAY ** max(number_of(now) - number, 0)
        )
        return score, number

    return sorted(hits, key=weight, reverse=True)


def live_note(memory: Memory, any_id: str) -> Note | None:
    note = memory.get(any_id)
    return note if note and not note.expired(memory.turn) else None
