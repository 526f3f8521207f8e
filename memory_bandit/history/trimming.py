"""Decides what of the history is shortened, and what a summary replaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from memory_bandit.history.items import tokens
from memory_bandit.state import HistoryItem


def aged(history: Sequence[HistoryItem], new_round: int) -> list[HistoryItem]:
    """The history as a new round begins, with spent items in their short form."""
    unseen = _last_reply(history)
    kept: list[HistoryItem] = []
    for start, end in pairwise(sorted({0, *_places(history), len(history)})):
        first, *results = history[start:end]
        superseded = first["kind"] in ("briefing", "instruction")
        if not superseded and (first["round"] >= new_round - 1 or start >= unseen):
            kept += history[start:end]
        elif results and not first["text"] and all("short" in result for result in results):
            # A reply that only looked things up is worth no more than a line on what it saw.
            text = "\n".join(result["short"] for result in results)
            kept.append(HistoryItem(kind="notice", round=first["round"], text=text))
        elif first.get("short") != "":
            kept += map(_shortened, history[start:end])
    return kept


def without_failed_tries(history: Sequence[HistoryItem]) -> list[HistoryItem]:
    """The history without the instructions, and the talk that ignored them, at its end."""
    kept = list(history)
    while kept and kept[-1]["kind"] in ("instruction", "model") and kept[-1].get("short") == "":
        kept.pop()
    return kept


def _shortened(item: HistoryItem) -> HistoryItem:
    item = item.copy()
    item["text"] = item.pop("short", item["text"])
    return item


def _places(history: Sequence[HistoryItem]) -> list[int]:
    """Where the history can be parted: anywhere but between a call and its result."""
    return [index for index, item in enumerate(history) if item["kind"] != "result"]


@dataclass(frozen=True)
class Cut:
    older: list[HistoryItem]  # for the summary to replace, any earlier summary included
    kept: list[HistoryItem]

    @property
    def gain(self) -> int:
        return tokens([item for item in self.older if item["kind"] != "summary"])


def summary_is_due(history: Sequence[HistoryItem], round_: int, threshold: int) -> bool:
    """Past the threshold, and with enough to gain that the next call will not be past it too."""
    if tokens(history) <= threshold:
        return False
    return choose_cut(history, round_, threshold).gain >= threshold // 3


def choose_cut(history: Sequence[HistoryItem], round_: int, threshold: int) -> Cut:
    """Keep this round and the last; if they alone pass the threshold, what fits in half of it."""
    # A cut never falls after the reply whose results are still unseen.
    places = _places(history[: _last_reply(history) + 1]) or [0]
    recent = next((i for i in places if history[i]["round"] >= round_ - 1), places[-1])
    if tokens(history[recent:]) > threshold:
        recent = next((i for i in places if tokens(history[i:]) <= threshold // 2), places[-1])
    return cut_at(history, recent, round_)


def cut_at(history: Sequence[HistoryItem], place: int, round_: int) -> Cut:
    """The user's message, the briefing and the instruction in force stay, wherever they are."""
    instruction = max((i for i, e in enumerate(history) if e["kind"] == "instruction"), default=-1)
    older: list[HistoryItem] = []
    kept: list[HistoryItem] = []
    for index, item in enumerate(history):
        current = item["round"] == round_ and item["kind"] in ("user", "briefing")
        (kept if index >= place or current or index == instruction else older).append(item)
    return Cut(older, kept)


def halved(history: Sequence[HistoryItem], cut: Cut, round_: int) -> Cut:
    """A cut with about half as much to summarize, for a model that cannot read the whole."""
    place = max(_places(history[: len(cut.older) // 2 + 1]), default=0)
    return cut_at(history, place, round_)


def _last_reply(history: Sequence[HistoryItem]) -> int:
    """The model has seen everything before this index."""
    return max((i for i, item in enumerate(history) if item["kind"] == "model"), default=0)
