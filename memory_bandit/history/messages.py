"""Turns the history into messages that strict providers accept."""

import json
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import sha256

from cachetools import LRUCache, cached
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from memory_bandit.common.storable import legal_name
from memory_bandit.history.items import PrefixCache, calls_of, settled_length
from memory_bandit.models.request import as_tool_output, from_user
from memory_bandit.state import Attachment, HistoryItem, Json

_RECENT = 256  # messages
_converted = PrefixCache[tuple[BaseMessage, ...]]()  # each ends with a reply


def to_messages(
    history: Sequence[HistoryItem],
    filler: str,
    origin: str | None = None,
    whole_from: int = 0,
    block_of: Callable[[Attachment], Json] | None = None,
) -> list[BaseMessage]:
    """Turn the history into messages. `filler` parts two turns of the model.

    Reasoning and signatures go back only to the model `origin`, and only from the index
    `whole_from` on. Of any other reply, the text and the calls are sent.
    """
    key = filler, origin, whole_from
    known, converted = _converted.get(history, key, ())
    messages, settled, last_settled = [*converted], settled_length(history), (known, len(converted))
    said: list[str] = []  # all that comes between two other messages is one of the user's
    media: list[Json] = []  # most providers take none in a result, so they follow the last one
    calls_were_text = known > 0 and "written" in history[known - 1]

    def end_users_part() -> None:
        if said or media or not messages or isinstance(messages[-1], AIMessage):
            text = "\n\n".join(said) or filler
            messages.append(from_user(text, media) if media else _text_of_user(text))
        said.clear()
        media.clear()

    for index, item in enumerate(history[known:], known):
        if item["kind"] == "model":
            end_users_part()
            whole = index >= whole_from and origin is not None and item.get("origin") == origin
            messages.append(_recent(item, whole)[1])
            calls_were_text = "written" in item
            if index < settled:
                last_settled = index + 1, len(messages)
        elif item.get("from_tool") or (item["kind"] == "result" and calls_were_text):
            said.append(as_tool_output(item["text"]))
        elif item["kind"] != "result":
            said.append(item["text"])
        else:
            messages.append(_recent(item, False)[1])
        if block_of and "attachments" in item:
            media += map(block_of, item["attachments"])
            settled = 0  # files are too large to keep in memory
    if said or media:
        end_users_part()
    if block_of:
        _converted.put(history, last_settled[0], key, tuple(messages[: last_settled[1]]))
    return messages


# The last items are converted for each request. The same objects are also quick to compare.
@lru_cache(_RECENT)
def _text_of_user(text: str) -> BaseMessage:
    return from_user(text, [])


@cached(LRUCache(_RECENT), key=lambda item, whole: (id(item), whole), lock=threading.Lock())
def _recent(item: HistoryItem, whole: bool) -> tuple[HistoryItem, BaseMessage]:
    """Convert a reply or a result. The item is kept beside it, so that its id stays unique."""
    if item["kind"] == "model":
        return item, _reply(item, whole)
    fields = {**item["message"], "name": legal_name(item["message"]["name"])}
    return item, ToolMessage(item["text"], **fields)


def _reply(item: HistoryItem, whole: bool) -> AIMessage:
    if "written" in item:  # a server that cannot read calls is unlikely to write them out
        return AIMessage(item["written"])
    calls = [{**call, "name": legal_name(call["name"])} for call in calls_of(item)]
    whole = whole and calls == calls_of(item)
    own = item.get("message", {}) if whole else {}
    content = own.get("content", item["text"])
    if isinstance(content, list):  # a streamed reply may open with "", which Claude refuses
        content = [block for block in content if block]
    return AIMessage(**{**own, "content": content, "tool_calls": calls})


def bound_prefix(history: Sequence[HistoryItem], opening: str) -> tuple[int, str]:
    """Find where the replies begin that were written under this very prefix, and its digest.

    Claude refuses reasoning from under any other system prompt, tools or earlier messages.
    Reasoning may be dropped from the front only, so one stale reply takes the earlier ones along.
    """
    running, whole_from = sha256(opening.encode()), 0
    for index, item in enumerate(history):
        if item.get("prefix", "") not in ("", running.hexdigest()[:16]):
            whole_from = index + 1
        said = [item["kind"], item["text"], calls_of(item), *item.get("attachments", ())]
        running.update(json.dumps(said).encode())
    return whole_from, running.hexdigest()[:16]
