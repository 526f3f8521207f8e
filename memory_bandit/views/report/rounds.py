"""Cuts a ledger into rounds: the turns, and the exchanges between them that are no turn."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from memory_bandit.common.text import score_text
from memory_bandit.state import Json
from memory_bandit.storage.history import shared_length

Round = list[Json]

# A round holds the first two. The page shows a result as the model saw it.
_LEFT_OUT = ("turn", "picture", "returned", "handed_over", "policy", "visit", "request")


def split_rounds(events: Iterable[Json]) -> list[Round]:
    rounds: list[Round] = []
    for event in events:
        if event["type"] == "turn_start" or not rounds:
            rounds.append(_taken_up(rounds[-1]) if rounds else [])
        rounds[-1].append(event)
    return rounds


def _taken_up(previous: Round) -> Round:
    """Move the author's edits, which are recorded just before a turn, into that turn's round."""
    edits: Round = []
    while len(previous) > 1 and previous[-1].get("by") in ("author", "caller"):
        edits.append(previous.pop())
    return edits[::-1]


def start_of(round_: Round) -> Json:
    return next((event for event in round_ if event["type"] == "turn_start"), round_[0])


class Pool:
    """Holds each value once. Most draws, verdicts and rows of a picture repeat every turn."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._places: dict[str, int] = {}

    def place_of(self, value: object) -> int:
        place = self._places.setdefault(json.dumps(value), len(self.values))
        if place == len(self.values):
            self.values.append(value)
        return place


def replay_data(rounds: Sequence[Round]) -> Json:
    """Pack the rounds.

    Each holds places in `events` and `pictures`, and a picture places in `rows`.
    """
    events, pictures, rows = Pool(), Pool(), Pool()

    def picture_of(event: Json) -> int | None:
        if not (picture := event.get("picture")):
            return None
        return pictures.place_of([rows.place_of(row) for row in str(picture).splitlines()])

    def packed(round_: Round) -> Json:
        start = start_of(round_)
        end = next((event for event in round_ if event["type"] == "turn_end"), {})
        return {
            "turn": start["turn"],
            "counts": start.get("counts", False),
            "before": picture_of(start),
            "after": picture_of(end),
            "score_text": score_text(end.get("score")),
            "events": [events.place_of(without_place(event)) for event in round_],
        }

    return {
        "rounds": [packed(round_) for round_ in rounds],
        "events": events.values,
        "pictures": pictures.values,
        "rows": rows.values,
    }


def requests_data(requests: Iterable[Json | None]) -> Json:
    """Pack the requests. Each keeps some messages of the one before, and adds places in `parts`."""
    parts, packed, before = Pool(), list[Json | None](), list[Json]()
    for request in requests:
        messages = request["messages"] if request else []
        kept = shared_length(before, messages)
        rest = {key: one for key, one in (request or {}).items() if key != "messages" and one}
        added = [*map(parts.place_of, messages[kept:])]
        rest = {key: parts.place_of(one) for key, one in rest.items()}
        packed.append(request and {"kept": kept, "added": added, "rest": rest})
        before = messages
    return {"requests": packed, "request_parts": parts.values}


def without_place(event: Json) -> Json:
    return {key: value for key, value in event.items() if key not in _LEFT_OUT}
