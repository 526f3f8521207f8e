"""Stores the images and PDFs of messages and results, and loads them for a request."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from memory_bandit.history.media import Media, as_block, named
from memory_bandit.prompts import Wording
from memory_bandit.runtime.context import Context
from memory_bandit.state import Attachment, HistoryItem, Json
from memory_bandit.storage.attachments import read_attachment, store_attachment


def stored(media: Iterable[Media], context: Context) -> list[Attachment]:
    return [
        Attachment(
            id=None if one.url else store_attachment(context.db, context.thread_id, one.data),
            url=one.url,
            mime_type=one.mime_type,
            name=one.name,
            size=len(one.data),
        )
        for one in media
    ]


def with_attachments(attachments: list[Attachment]) -> Any:
    """Return the `attachments` key for an event or an item, unless there are none."""
    return {"attachments": attachments} if attachments else {}


def block_of(attachment: Attachment, context: Context) -> Json:
    data = attachment["id"] and read_attachment(context.db, context.thread_id, attachment["id"])
    if not (data or attachment["url"]):  # it came with a message from another thread
        return {"type": "text", "text": named([attachment])}
    return as_block(
        Media(attachment["mime_type"], data or b"", attachment["url"], attachment["name"])
    )


def without_attachments(
    history: Sequence[HistoryItem], say: Wording, goes: Callable[[Attachment], bool] = bool
) -> list[HistoryItem]:
    """Leave attachments out, and tell the model what it is no longer shown."""
    items = [item.copy() for item in history]
    for item in items:
        files = item.pop("attachments", [])
        if gone := [one for one in files if goes(one)]:
            item["text"] += f"\n{say('harness.not_shown', names=named(gone))}"
        item.update(with_attachments([one for one in files if not goes(one)]))
    return items


def is_older(history: Sequence[HistoryItem]) -> Callable[[Attachment], bool]:
    """Make a test for the files that are not those of the latest message to hold any."""
    latest = next((item["attachments"] for item in reversed(history) if "attachments" in item), [])
    return lambda attachment: attachment not in latest
