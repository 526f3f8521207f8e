"""Notes from a ChatGPT export: one for each message."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memory_bandit.errors import InputError
from memory_bandit.memory.fields import as_speaker
from memory_bandit.memory.files.incoming import IncomingNote, in_parts

_CONVERSATIONS = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json", re.IGNORECASE)
_MARK = re.compile(" ?\ue200([^\ue200\ue201]*)\ue201")
_UNREADABLE = (OSError, EOFError, RuntimeError, UnicodeError, zipfile.BadZipFile, zlib.error)


def texts_in_zip(path: Path, max_bytes: int) -> Iterator[tuple[str, str]]:
    """Return the name and the text of each file of conversations. A large export has several."""
    try:
        with zipfile.ZipFile(path) as archive:
            files = [one for one in archive.infolist() if _CONVERSATIONS.fullmatch(one.filename)]
            if not files:
                raise InputError(
                    f"{path}: this is no ChatGPT export. Unpack it, and name its files"
                )
            if sum(one.file_size for one in files) > max_bytes:
                raise InputError(f"{path}: too large unpacked; the limit is {max_bytes:,} bytes")
            for one in sorted(files, key=lambda one: one.filename):
                yield one.filename, archive.read(one).decode("utf-8-sig")
    except _UNREADABLE as error:
        raise InputError(f"{path}: cannot be read as a zip file ({error})") from None


def is_conversation(record: Any) -> bool:
    return isinstance(record, dict) and "text" not in record and "mapping" in record


def from_conversation(record: dict[str, Any]) -> list[IncomingNote]:
    try:
        return [note for message in _shown(record) for note in _from_message(message, record)]
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"not a conversation as ChatGPT exports it ({error!r:.100})") from None


def _shown(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Return the branch that the user last saw. Edited and regenerated messages hang beside it."""
    nodes, branch = dict(record["mapping"]), []
    key = record.get("current_node") or next(reversed(nodes), None)
    while key in nodes:
        branch.append(nodes.pop(key))
        key = branch[-1].get("parent")
    return (node["message"] for node in reversed(branch) if node.get("message"))


def _from_message(message: dict[str, Any], conversation: dict[str, Any]) -> list[IncomingNote]:
    role = as_speaker(message["author"]["role"])
    hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    if role not in ("user", "assistant") or hidden or message.get("recipient", "all") != "all":
        return []
    parts = message["content"].get("parts") or ()
    typed = "\n".join(part for part in parts if isinstance(part, str)).strip()
    record = {
        "source_id": message.get("id"),
        "title": f"{role.capitalize()}: {conversation.get('title') or ''}".rstrip(": "),
        "text": _MARK.sub(_unmarked, "\n".join(filter(None, map(_words_of, parts)))).strip(),
        "kind": "chat",
        "speaker": role,
    }
    if seconds := message.get("create_time") or conversation.get("create_time"):
        record["created_at"] = _time_of(seconds)
    notes = in_parts(record)
    return [notes[0]._replace(known_by=typed)] if len(notes) == 1 else notes


def _time_of(seconds: Any) -> str:
    try:
        return datetime.fromtimestamp(float(seconds), UTC).isoformat()
    except (TypeError, ValueError, OverflowError, OSError):
        raise InputError(f"create_time is in seconds since 1970, not {seconds!r:.50}") from None


def _words_of(part: str | dict[str, Any] | None) -> str:
    if isinstance(part, dict):
        return part["text"] if part.get("content_type") == "audio_transcription" else ""
    return part or ""


def _unmarked(found: re.Match[str]) -> str:
    """Remove ChatGPT's marks. A citation goes, and an entity's name stays."""
    kind, _, content = found[1].partition("\ue202")
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if kind == "entity":
            return f"{found[0].partition(chr(0xE200))[0]}{json.loads(content)[1]}"
    return ""
