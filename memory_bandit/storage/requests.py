"""Past requests. A `model` event stores its own as the change from the conversation's last one.

A long text that the ledger has already, such as a tool's result, is stored as a pointer to that
event. So requests take little room, and forks, copies and erasing need nothing more for them.
"""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from cachetools import LRUCache

from memory_bandit.common.redaction import redact
from memory_bandit.common.sent import Json, Sent, plain_message
from memory_bandit.storage.database import Database
from memory_bandit.storage.history import shared_length
from memory_bandit.storage.ledger import links_back

_KEY = "request"
_SETTINGS = ("system", "tools", "tool_choice", "schema")
_TEXTS = ("result", "message", "briefing", "text")
_SHORTEST_POINTED_AT = 60  # characters
_JOINED = "__joined__"  # marks a text that is stored as a list of texts and pointers

Pointer = list[Any]  # an event's place since the last request, and the keys that lead to a text


class _Last(NamedTuple):
    """The last request of the conversation, as this process wrote it."""

    parent: str | None  # of its link in the ledger
    stored: Json
    settings: Json
    messages: list[Any]


_last_written: LRUCache[tuple[str, str], _Last] = LRUCache(128)
_lock = threading.Lock()


def without_request(event: Json) -> Json:
    return {key: one for key, one in event.items() if key != _KEY} if _KEY in event else event


def packed(db: Database, thread: str, head: str | None, events: list[Json]) -> list[Json]:
    """Return the events that are to follow `head`, with each `Sent` in its stored form."""
    return [
        one | {_KEY: _packed(db, thread, head, one)} if one.get(_KEY) else without_request(one)
        for one in events
    ]


def requests_in(events: Iterable[Json]) -> Iterator[Json | None]:
    """Yield the request of each model call. They share the messages that they have in common."""
    for event, whole in _replayed(events):
        request = None
        if whole:
            request = {
                "messages": [*whole["system"], *whole["messages"]],
                **{key: whole[key] for key in ("tools", "tool_choice")},
                **({"schema": whole["schema"]} if whole["schema"] else {}),
            }
        yield from [request] * event["model_calls"]


def rewritten_request(stored: Json, said: Callable[[Any], Any]) -> Json:
    """Pass every text and argument in the stored messages through `said`."""

    def text(value: Any) -> Any:
        if _is_joined(value):
            return {_JOINED: [said(one) if isinstance(one, str) else one for one in value[_JOINED]]}
        return said(value)

    keys = stored.keys() & {"system", "messages"}
    return stored | {key: [_with_texts(one, text) for one in stored[key]] for key in keys}


def _packed(db: Database, thread: str, head: str | None, event: Json) -> Json:
    sent: Sent = event[_KEY]
    opening = sum(one.type == "system" for one in sent.messages[:1])
    messages: list[Any] = [*sent.messages[opening:]]
    settings = {"system": [*map(plain_message, sent.messages[:opening])], **sent.settings()}
    since, last = _since_last_request(db, thread, head)
    old = last.messages if last else []
    is_plain = bool(old) and isinstance(old[0], dict)
    kept = shared_length(old, [*map(plain_message, messages)] if is_plain else messages)
    # One that keeps no message stands alone, so that reading can start from it.
    before = last.settings if last and kept else {}
    texts = sorted(_texts_in(since), key=lambda one: -len(one[0]))
    stored = {key: one for key, one in settings.items() if key not in before or before[key] != one}
    stored["kept"] = kept
    stored["messages"] = [
        _with_texts(plain_message(one), lambda text: _pointing(text, texts))
        for one in messages[kept:]
    ]
    stored = json.loads(redact(json.dumps(stored, default=str)))
    if _is_a_base(event):
        if any(one.type == "human" and not isinstance(one.content, str) for one in messages):
            messages = [*map(plain_message, messages)]  # files are too large to keep in memory
        with _lock:
            _last_written[db.location, thread] = _Last(head, stored, settings, messages)
    return dict(stored)


def _since_last_request(
    db: Database, thread: str, head: str | None
) -> tuple[list[Json], _Last | None]:
    """Return the events from the conversation's last request on, and that request."""
    with _lock:
        known = _last_written.get((db.location, thread))
    newest_first: list[Json] = []
    count, alone = None, False  # how many events that is; whether reading can start further on
    for link in links_back(db, thread, head, at_first=8):
        for event in reversed(link.events):
            newest_first.append(event)
            if not _is_a_base(event):
                continue
            if count is None:
                count = len(newest_first)
                if known and (known.parent, known.stored) == (link.parent, event.get(_KEY)):
                    return newest_first[::-1], known
            if alone or _KEY not in event:
                return _read_anew(newest_first[::-1], count)
            alone = not event[_KEY]["kept"]
    return _read_anew(newest_first[::-1], count or len(newest_first))


def _read_anew(events: list[Json], count: int) -> tuple[list[Json], _Last | None]:
    whole = [None, *(one for event, one in _replayed(events) if _is_a_base(event))][-1]
    last = whole and _Last(None, {}, {key: whole[key] for key in _SETTINGS}, whole["messages"])
    return events[len(events) - count :], last or None


def _replayed(events: Iterable[Json]) -> Iterator[tuple[Json, Json | None]]:
    """Yield each `model` event with its whole request, or with None if that cannot be had."""
    base: Json | None = None
    since: list[Json] = []
    for event in events:
        if event["type"] == "model":
            stored, whole = event.get(_KEY), None
            # Pointers of the first event that is given lead to events that are not.
            if stored and since and (base or not stored["kept"]):
                new = [
                    _with_texts(one, partial(_joined, since=since)) for one in stored["messages"]
                ]
                earlier = base["messages"][: stored["kept"]] if base else []
                whole = {**(base or {}), **stored, "messages": [*earlier, *new]}
            yield event, whole
            if _is_a_base(event):
                base, since = whole, []
        since.append(event)


def _is_a_base(event: Json) -> bool:
    """Return whether it is a request of the conversation, and not for a summary or the profile."""
    return bool(event["type"] == "model" and event["purpose"] == "act")


def _with_texts(message: Json, change: Callable[[Any], Any]) -> Json:
    new = message | {key: change(message[key]) for key in message.keys() & {"content", "files"}}
    if "tool_calls" in message:
        new["tool_calls"] = [
            one | {"args": {name: change(value) for name, value in one["args"].items()}}
            for one in message["tool_calls"]
        ]
    return new


def _texts_in(events: Sequence[Json]) -> Iterator[tuple[str, Pointer]]:
    for place, event in enumerate(events):
        args = event["args"] if isinstance(event.get("args"), dict) else {}
        found = [(event.get(key), [place, key]) for key in _TEXTS]
        for text, pointer in (*found, *((one, [place, "args", k]) for k, one in args.items())):
            if isinstance(text, str) and len(text) >= _SHORTEST_POINTED_AT:
                yield text, pointer


def _pointing(value: Any, texts: Sequence[tuple[str, Pointer]]) -> Any:
    """Replace each of the ledger's texts within a value by its pointer."""
    parts = [value]
    for text, pointer in texts if isinstance(value, str) else ():
        for at in reversed(range(len(parts))):
            if isinstance(parts[at], str) and text in parts[at]:
                before, _, after = parts[at].partition(text)
                parts[at : at + 1] = before, pointer, after
    # A value that looks like the mark is wrapped, so that it is read back as it was.
    return {_JOINED: parts} if len(parts) > 1 or _is_joined(value) else value


def _is_joined(value: Any) -> bool:
    return isinstance(value, dict) and _JOINED in value


def _joined(value: Any, since: Sequence[Json]) -> Any:
    if not _is_joined(value) or len(value[_JOINED]) == 1:
        return value[_JOINED][0] if _is_joined(value) else value

    def pointed_at(place: int, key: str, argument: str | None = None) -> str:
        return redact(since[place][key] if argument is None else since[place][key][argument])

    return "".join(one if isinstance(one, str) else pointed_at(*one) for one in value[_JOINED])
