"""Decide what a summary replaces, what is shortened, and how the rest is made to fit.

These happen together and rarely, since each rewrites the start of every later request.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from memory_bandit.history.items import tokens, transcript
from memory_bandit.state import HistoryItem

# Stores a text where the model can read it in parts. Takes the text, and the bytes of it that may
# stay in view; gives what stands in for it.
SetAside = Callable[[str, int], str]

_STUB = 250  # bytes, about, of the sentence that says where a text went


def first_bytes(text: str, size: int) -> str:
    return text[:size].encode()[:size].decode(errors="ignore")


def fitted(history: Sequence[HistoryItem], room: int, set_aside: SetAside) -> list[HistoryItem]:
    """Cut the longest texts to one length, the greatest at which all fits."""
    items = list(history)
    if tokens(items) <= room:
        return items
    if _longest_allowed(items, room) is None:
        items = _with_calls_folded(items)
    limit = _longest_allowed(items, room) or _STUB
    return [_cut(item, limit, set_aside) for item in items]


def _can_be_cut(item: HistoryItem) -> bool:
    return item["kind"] not in ("model", "instruction")


def _longest_allowed(items: Sequence[HistoryItem], room: int) -> int | None:
    """Find that length in bytes, or None if nothing fits however short the texts are."""
    sizes = sorted(len(item["text"].encode()) for item in items if _can_be_cut(item))
    left = (room - tokens(items)) * 4 + sum(sizes)
    for index, size in enumerate(sizes):
        if size > (share := left // (len(sizes) - index)):
            return share if share >= _STUB else None
        left -= size
    return sizes[-1] if sizes and left >= 0 else None


def _cut(item: HistoryItem, limit: int, set_aside: SetAside) -> HistoryItem:
    if not _can_be_cut(item) or len(item["text"].encode()) <= limit:
        return item
    return {**item, "text": set_aside(item["text"], limit - _STUB)}


def _with_calls_folded(items: Sequence[HistoryItem]) -> list[HistoryItem]:
    """Turn a reply that is too large, or has too many calls, into one text."""
    stay = ("summary", "pad", "user", "briefing", "instruction")
    if not (folded := [item for item in items if item["kind"] not in stay]):
        return list(items)
    one = HistoryItem(
        kind="notice", round=folded[-1]["round"], text=transcript(folded), from_tool=True
    )
    kept = [item for item in items if item["kind"] in stay]
    last = len(kept) - (bool(kept) and kept[-1]["kind"] == "instruction")
    return [*kept[:last], one, *kept[last:]]


_STAND_IN = 60  # tokens, about, of what takes the place of a result that is set aside


@dataclass(frozen=True)
class Cut:
    older: list[HistoryItem]  # the start of the history, for the summary to replace
    kept: list[HistoryItem]
    gain: int  # the tokens that go, an earlier summary aside


def summary_is_due(history: Sequence[HistoryItem], round_: int, threshold: int) -> bool:
    """Return whether the history is past the threshold, and a summary would gain enough."""
    if tokens(history) <= threshold:
        return False
    old = [history[index] for index in old_results(history, round_, threshold)]
    spared = tokens(old) - len(old) * _STAND_IN
    return choose_cut(history, round_, threshold).gain + spared >= threshold // 3


def old_results(history: Sequence[HistoryItem], round_: int, threshold: int) -> list[int]:
    """Find this round's long results that the model has seen, but for the latest few."""
    seen = history[: last_reply(history)]
    long = [
        index
        for index, item in enumerate(seen)
        if item["round"] == round_
        and (item["kind"] == "result" or item.get("from_tool"))
        and len(item["text"].encode()) // 4 > 2 * _STAND_IN
    ]
    from_the_end = accumulate(tokens([seen[index]]) for index in reversed(long))
    recent = sum(size <= threshold // 4 for size in from_the_end)
    return long[: len(long) - recent]


def choose_cut(
    history: Sequence[HistoryItem], round_: int, threshold: int, room: int | None = None
) -> Cut:
    """Keep this round, and the last too if both fit the threshold.

    Only a round that does not fit the model's `room` is cut itself, to what fits in half of that.
    """
    # A cut never falls after the reply whose results are still unseen.
    places = _places(history[: last_reply(history) + 1]) or [0]

    def start_of(number: int) -> int:
        return next((i for i in places if history[i]["round"] >= number), places[-1])

    place = start_of(round_ - 1)
    if tokens(history[place:]) > min(threshold, room or threshold):
        place = start_of(round_)
    if room and tokens(history[place:]) > room:
        later = (i for i in places if i > place and tokens(history[i:]) <= room // 2)
        place = next(later, places[-1])
    in_force = _in_force(history, round_)
    kept = [item for i, item in enumerate(history) if i >= place or i in in_force]
    gone = [item for i, item in enumerate(history[:place]) if i not in in_force]
    gain = tokens([item for item in gone if item["kind"] not in ("summary", "pad")])
    return Cut(list(history[:place]), kept, gain)


def shortened(history: Sequence[HistoryItem], round_: int) -> list[HistoryItem]:
    """Drop spent briefings and instructions, and shrink old results that can be had again."""
    unseen, in_force = last_reply(history), _in_force(history, round_)
    kept: list[HistoryItem] = []
    for start, end in pairwise(sorted({0, *_places(history), len(history)})):
        first = history[start]
        spent = first["kind"] in ("briefing", "instruction") and start not in in_force
        if not spent and (first["round"] >= round_ - 1 or start >= unseen):
            kept += history[start:end]
        elif first.get("short") != "":
            kept += map(_short_form, history[start:end])
    return kept


def without_failed_tries(history: Sequence[HistoryItem]) -> list[HistoryItem]:
    """Drop from the history's end the instructions, and the talk that ignored them."""
    kept = list(history)
    while kept and kept[-1]["kind"] in ("instruction", "model") and kept[-1].get("short") == "":
        kept.pop()
    return kept


def _in_force(history: Sequence[HistoryItem], round_: int) -> set[int]:
    """Find this round's message, briefing and latest instruction, which always stay."""
    kinds = ("user", "briefing", "instruction")
    latest = {item["kind"]: i for i, item in enumerate(history) if item["round"] == round_}
    return {latest[kind] for kind in kinds if kind in latest}


def _short_form(item: HistoryItem) -> HistoryItem:
    item = item.copy()
    item["text"] = item.pop("short", item["text"])
    return item


def _places(history: Sequence[HistoryItem]) -> list[int]:
    """List where the history can be parted: anywhere but between a call and its result."""
    return [index for index, item in enumerate(history) if item["kind"] != "result"]


def last_reply(history: Sequence[HistoryItem]) -> int:
    """Find the model's last reply. It has seen everything before that index."""
    return max((i for i, item in enumerate(history) if item["kind"] == "model"), default=0)
