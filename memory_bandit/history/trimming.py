"""Decides what of the history is shortened, and what a summary replaces."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory_bandit.history.entries import tokens
from memory_bandit.state import Entry


def aged(history: Sequence[Entry], new_round: int) -> list[Entry]:
    """The history as a new round begins, with spent entries in their short form."""
    unseen = _last_reply(history)
    kept = []
    for index, entry in enumerate(history):
        superseded = entry["kind"] in ("briefing", "instruction")
        if "short" in entry and (superseded or (entry["round"] < new_round - 1 and index < unseen)):
            entry = entry.copy()
            entry["text"] = entry.pop("short")
            if not entry["text"] and "message" not in entry:
                continue
        kept.append(entry)
    return kept


@dataclass(frozen=True)
class Cut:
    older: list[Entry]  # for the summary to replace, any earlier summary included
    kept: list[Entry]

    @property
    def gain(self) -> int:
        return tokens([entry for entry in self.older if entry["kind"] != "summary"])


def summary_is_due(history: Sequence[Entry], round_: int, threshold: int) -> bool:
    """Past the threshold, and with enough to gain that the next call will not be past it too."""
    if tokens(history) <= threshold:
        return False
    return choose_cut(history, round_, threshold).gain >= threshold // 3


def choose_cut(history: Sequence[Entry], round_: int, threshold: int) -> Cut:
    """Keep this round and the last; if they alone pass the threshold, what fits in half of it."""
    # A cut never falls before a result, nor after the reply whose results are still unseen.
    places = [i for i in range(_last_reply(history) + 1) if history[i]["kind"] != "result"] or [0]
    recent = next((i for i in places if history[i]["round"] >= round_ - 1), places[-1])
    if tokens(history[recent:]) > threshold:
        recent = next((i for i in places if tokens(history[i:]) <= threshold // 2), places[-1])
    return cut_at(history, recent, round_)


def cut_at(history: Sequence[Entry], place: int, round_: int) -> Cut:
    """The user's message, the briefing and the instruction in force stay, wherever they are."""
    instruction = max((i for i, e in enumerate(history) if e["kind"] == "instruction"), default=-1)
    older, kept = [], []
    for index, entry in enumerate(history):
        current = entry["round"] == round_ and entry["kind"] in ("user", "briefing")
        (kept if index >= place or current or index == instruction else older).append(entry)
    return Cut(older, kept)


def halved(history: Sequence[Entry], cut: Cut, round_: int) -> Cut:
    """A cut with about half as much to summarize, for a model that cannot read the whole."""
    place = len(cut.older) // 2
    while place and history[place]["kind"] == "result":
        place -= 1
    return cut_at(history, place, round_)


def _last_reply(history: Sequence[Entry]) -> int:
    """The model has seen everything before this index."""
    if not history:
        return -1
    return max((i for i, entry in enumerate(history) if entry["kind"] == "model"), default=0)
