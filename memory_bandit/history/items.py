"""The items of the history, their estimated size, and a cache of what is computed from them."""

import json
import threading
from collections.abc import Hashable, Sequence
from itertools import chain, count, takewhile
from typing import Generic, TypeVar

from cachetools import LRUCache
from langchain_core.messages import AIMessage

from memory_bandit.common.storable import storable
from memory_bandit.history.media import estimated_tokens
from memory_bandit.state import Call, HistoryItem, Json

T = TypeVar("T")

_HISTORIES = 128
_SHORTEST = 32  # items; a shorter history is quicker to go through again
_UNSETTLED = 8  # the last items, which a step may still change


class PrefixCache(Generic[T]):
    """Holds one value for each recent history. A value must not be changed once it is stored."""

    def __init__(self) -> None:
        self._entries: LRUCache[Hashable, tuple[Sequence[HistoryItem], T]] = LRUCache(_HISTORIES)
        self._lock = threading.Lock()

    def get(self, history: Sequence[HistoryItem], key: Hashable, empty: T) -> tuple[int, T]:
        """Return the length of the longest known prefix, and its value."""
        if len(history) < _SHORTEST:
            return 0, empty
        with self._lock:
            prefix, value = self._entries.get((id(history[0]), key), ((), empty))
        return (len(prefix), value) if history[: len(prefix)] == prefix else (0, empty)

    def put(self, history: Sequence[HistoryItem], length: int, key: Hashable, value: T) -> None:
        if len(history) >= _SHORTEST:
            with self._lock:  # the entry keeps the first item alive, and so its id unique
                self._entries[id(history[0]), key] = history[:length], value


def settled_length(history: Sequence[HistoryItem]) -> int:
    return max(len(history) - _UNSETTLED, 0)


# What a provider needs in order to recognise its own reply.
_ORIGIN = ("model_provider", "model_name", "output_version")
# Copies of `tool_calls`, and of a structured answer.
_REDUNDANT = ("function_call", "tool_calls", "parsed")
# The content blocks that repeat a call, and where they hold its id.
_CALL_BLOCKS = {"tool_use": "id", "tool_call": "id", "function_call": "call_id"}
_sizes = PrefixCache[int]()
_call_ids = PrefixCache[frozenset[str]]()


def model_item(reply: AIMessage, round_: int, earlier: Sequence[HistoryItem]) -> HistoryItem:
    """Keep a reply whole, signatures included, and give every call an id of its own."""
    taken, calls = _ids_of_calls(earlier) if reply.tool_calls else set(), []
    for call in reply.tool_calls:
        candidates = chain([call["id"]], (f"call_{round_}_{n}" for n in count(len(taken))))
        call_id = next(found for found in candidates if found and found not in taken)
        taken.add(call_id)
        calls.append({"name": call["name"], "args": _storable(call["args"]), "id": call_id})
    message = {
        "content": reply.content if reply.content != reply.text else None,
        "tool_calls": calls,
        "additional_kwargs": {
            key: value for key, value in reply.additional_kwargs.items() if key not in _REDUNDANT
        },
        "response_metadata": {
            key: value for key, value in reply.response_metadata.items() if key in _ORIGIN
        },
    }
    try:
        kept = storable({key: value for key, value in message.items() if value})
    except ValueError:  # the content repeats absurd arguments
        kept = storable({"tool_calls": calls})
    _use_new_ids(kept, [call["id"] for call in reply.tool_calls])
    return HistoryItem(kind="model", round=round_, text=storable(reply.text), message=kept)


def _ids_of_calls(history: Sequence[HistoryItem]) -> set[str]:
    known, ids = _call_ids.get(history, None, frozenset())
    ids |= {call["id"] for item in history[known:] for call in calls_of(item)}
    _call_ids.put(history, len(history), None, ids)
    return set(ids)


def _use_new_ids(message: Json, old_ids: Sequence[str | None]) -> None:
    """Replace the ids where providers repeat a call in the content, or file its signature."""
    new_ids = [call["id"] for call in message.get("tool_calls", [])]
    content = message.get("content", [])
    blocks = [one for one in content if isinstance(one, dict) and one.get("type") in _CALL_BLOCKS]
    for block, new in zip(blocks, new_ids, strict=False):
        block[_CALL_BLOCKS[block["type"]]] = new
    for filed in message.get("additional_kwargs", {}).values():
        if isinstance(filed, dict):
            filed |= {
                new: filed[old] for old, new in zip(old_ids, new_ids, strict=True) if old in filed
            }


def _storable(args: Json) -> Json:
    """Make arguments storable. Absurd ones are dropped, and the tool then reports them missing."""
    try:
        # NaN is no JSON, and a provider would refuse every request that held it.
        return dict(json.loads(json.dumps(storable(args, depth=8)), parse_constant=str))
    except ValueError:  # also what JSON has no form for
        return {}


def result_item(call: Call, text: str, ok: bool, round_: int) -> HistoryItem:
    status = "success" if ok else "error"
    message = {"tool_call_id": call["id"], "name": call["called"], "status": status}
    return HistoryItem(kind="result", round=round_, text=text, message=message)


def with_result(history: Sequence[HistoryItem], result: HistoryItem) -> list[HistoryItem]:
    """Add a result in the order of the calls, though later ones may have ended first."""
    reply = next((item for item in reversed(history) if item["kind"] == "model"), result)
    ids, own = [call["id"] for call in calls_of(reply)], result["message"]["tool_call_id"]
    later, place = ids[ids.index(own) + 1 :] if own in ids else [], len(history)
    while later and history[place - 1].get("message", {}).get("tool_call_id") in later:
        place -= 1
    return [*history[:place], result, *history[place:]]


def calls_of(item: HistoryItem) -> list[Json]:
    calls: list[Json] = item.get("message", {}).get("tool_calls", [])
    return calls


def joined(earlier: str, later: str) -> str:
    """Join two parts of one answer. If the later repeats the earlier, it stands alone."""
    return later if earlier in later else f"{earlier}\n\n{later}".strip()


def written_out(item: HistoryItem) -> str:
    """Write the item's text and calls as one string."""
    calls = (f"{c['name']}({json.dumps(c['args'], ensure_ascii=False)})" for c in calls_of(item))
    return "\n".join(filter(None, [item["text"], *calls]))


def transcript(history: Sequence[HistoryItem]) -> str:
    told = (item for item in history if item["kind"] not in ("instruction", "pad"))
    return "\n".join(f"<{item['kind']}>{written_out(item)}</{item['kind']}>" for item in told)


def tokens(history: Sequence[HistoryItem]) -> int:
    """Estimate tokens with no tokenizer: four bytes each, and a little for each message."""
    known, size = _sizes.get(history, None, 0)
    if (settled := settled_length(history)) > known:
        known, size = settled, size + _size(history[known:settled])
        _sizes.put(history, known, None, size)
    return (size + _size(history[known:])) // 4


def _size(items: Sequence[HistoryItem]) -> int:
    """Return the estimate in bytes."""
    parts = [item["text"] for item in items]
    parts += [str(calls) for calls in map(calls_of, items) if calls]
    return len("".join(parts).encode()) + 4 * (12 * len(items) + media_tokens(items))


def media_tokens(history: Sequence[HistoryItem]) -> int:
    holders = (item["attachments"] for item in history if "attachments" in item)
    return sum(estimated_tokens(one) for attachments in holders for one in attachments)


def items_of_round(history: Sequence[HistoryItem], round_: int) -> list[HistoryItem]:
    """List the items of the latest round, which stand at the end."""
    return [*takewhile(lambda item: item["round"] == round_, reversed(history))][::-1]


def outcomes_of(history: Sequence[HistoryItem], round_: int) -> list[tuple[Json, bool]]:
    """List a round's calls, each with whether it succeeded."""
    items = items_of_round(history, round_)
    results = (item["message"] for item in items if item["kind"] == "result")
    succeeded = {result["tool_call_id"] for result in results if result["status"] == "success"}
    return [(call, call["id"] in succeeded) for item in items for call in calls_of(item)]
