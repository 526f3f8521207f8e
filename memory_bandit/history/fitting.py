"""Makes a history fit the model, with no help from the model and nothing lost."""

from collections.abc import Callable, Sequence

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
