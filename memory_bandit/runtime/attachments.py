"""Stores the images and PDFs of messages and results, and loads them for a request."""

from collections.abc import Iterable, Sequence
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
    """Give the `attachments` key for an event or an item, unless there are none."""
    return {"attachments": attachments} if attachments else {}


def block_of(attachment: Attachment, context: Context) -> Json:
    data = attachment["id"] and read_attachment(context.db, context.thread_id, attachment["id"])
    if not (data or attachment["url"]):  # it came with a message from another thread
        return {"type": "text", "text": named([attachment])}
    return as_block(
        Media(attachment["mime_type"], data or b"", attachment["url"], attachment["name"])
    )


def without_attachments(
    history: Sequence[HistoryItem], say: Wording, keep_latest: bool = False
) -> list[HistoryItem]:
    """Leave the attachments out, and tell the model what it is no longer shown."""
    holders = [index for index, item in enumerate(history) if "attachments" in item]
    items = [item.copy() for item in history]
    for index in holders[: -1 if keep_latest else None]:
        names = named(items[index].pop("attachments"))
        items[index]["text"] += f"\n{say('harness.not_shown', names=names)}"
    return items
