"""Notes from the `conversations.json` of a ChatGPT export: one for each message."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from memory_bandit.errors import InputError
from memory_bandit.memory.files.incoming import IncomingNote, in_parts


def is_conversation(record: Any) -> bool:
    return isinstance(record, dict) and "text" not in record and "mapping" in record


def from_conversation(record: dict[str, Any]) -> list[IncomingNote]:
    try:
        return [note for message in _shown(record) for note in _from_message(message, record)]
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"not a conversation as ChatGPT exports it ({error!r:.100})") from None


def _shown(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The branch that the user last saw. Edited and regenerated messages hang beside it."""
    nodes, branch = dict(record["mapping"]), []
    key = record.get("current_node") or next(reversed(nodes), None)
    while key in nodes:
        branch.append(nodes.pop(key))
        key = branch[-1].get("parent")
    return (node["message"] for node in reversed(branch) if node.get("message"))


def _from_message(message: dict[str, Any], conversation: dict[str, Any]) -> list[IncomingNote]:
    role = message["author"]["role"]
    hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    if role not in ("user", "assistant") or hidden or message.get("recipient", "all") != "all":
        return []
    parts = message["content"].get("parts") or ()
    record = {
        "source_id": message.get("id"),
        "title": f"{role.capitalize()}: {conversation.get('title') or ''}".rstrip(": "),
        "text": "\n".join(part for part in parts if isinstance(part, str)).strip(),
        "kind": "chat",
    }
    with suppress(TypeError, ValueError, OverflowError, OSError):
        seconds = message.get("create_time") or conversation.get("create_time")
        record["created_at"] = datetime.fromtimestamp(seconds, UTC).isoformat()  # type: ignore[arg-type]
    return in_parts(record)
