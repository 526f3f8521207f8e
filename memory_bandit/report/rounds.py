"""Cuts a ledger into rounds: the turns, and the exchanges between them that are no turn."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from memory_bandit.state import Json

Round = list[Json]


def split_rounds(events: Iterable[Json]) -> list[Round]:
    rounds: list[Round] = []
    for event in events:
        if event["type"] == "turn_start" or not rounds:
            rounds.append([])
        rounds[-1].append(event)
    return rounds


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
    """A round holds places in `events` and `pictures`, and a picture holds places in `rows`."""
    events, pictures, rows = Pool(), Pool(), Pool()

    def picture_of(event: Json) -> int | None:
        if not (picture := event.get("picture")):
            return None
        return pictures.place_of([rows.place_of(row) for row in str(picture).splitlines()])

    def packed(round_: Round) -> Json:
        end = next((event for event in round_ if event["type"] == "turn_end"), {})
        return {
            "turn": round_[0]["turn"],
            "counts": round_[0].get("counts", False),
            "before": picture_of(round_[0]),
            "after": picture_of(end),
            "events": [events.place_of(_without_place(event)) for event in round_],
        }

    return {
        "rounds": [packed(round_) for round_ in rounds],
        "events": events.values,
        "pictures": pictures.values,
        "rows": rows.values,
    }


def _without_place(event: Json) -> Json:
    return {key: value for key, value in event.items() if key not in ("turn", "picture")}
