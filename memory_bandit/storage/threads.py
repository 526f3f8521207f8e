"""Threads by name: what each one runs, and the UUID that LangGraph's server knows it by."""

import re
import unicodedata
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from memory_bandit.errors import InputError, ThreadBusyError, closest
from memory_bandit.storage.database import Database

MAX_NAME_LENGTH = 200

_NAMESPACE = uuid5(NAMESPACE_URL, "memory-bandit-workflow:threads")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SELECT = "SELECT thread_id, name, agent, source, created FROM threads"


@dataclass(frozen=True)
class ThreadRecord:
    id: str
    name: str
    agent: str
    source: str | None  # how to load the agent again
    created: str  # ISO 8601, in UTC


def thread_id(name_or_uuid: str) -> str:
    """Return the UUID derived from a name. A UUID stands for itself."""
    if not isinstance(name_or_uuid, str):
        raise InputError(f"A thread's name is a text, not {type(name_or_uuid).__name__}.")
    if _UUID.fullmatch(name_or_uuid):
        return name_or_uuid.lower()
    _check_name(name_or_uuid)
    return str(uuid5(_NAMESPACE, unicodedata.normalize("NFC", name_or_uuid)))


def register_thread(
    db: Database, id: str, name: str, agent: str, source: str | None
) -> ThreadRecord:
    """Return the thread's record: the one it has, or else a new one."""
    created = datetime.now(UTC).isoformat(timespec="microseconds")
    record = ThreadRecord(id, name, agent, source, created)
    insert_record(db, record)
    return thread_record(db, id) or record


def insert_record(db: Database, record: ThreadRecord) -> None:
    db.execute("INSERT INTO threads VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", astuple(record))


def thread_record(db: Database, id: str) -> ThreadRecord | None:
    rows = db.rows(f"{_SELECT} WHERE thread_id = ?", [id])
    return ThreadRecord(*rows[0]) if rows else None


def find_thread(db: Database, name_or_uuid: str) -> ThreadRecord:
    if record := thread_record(db, thread_id(name_or_uuid)):
        return record
    by_name = {record.name: record for record in list_threads(db)}
    if name_or_uuid in by_name:
        return by_name[name_or_uuid]
    nearest = closest(name_or_uuid, by_name, cutoff=0.6)
    others = "`mbw threads` lists them." if by_name else "It has no threads."
    hint = f"Did you mean {nearest!r}?" if nearest else others
    raise InputError(f"There is no thread {name_or_uuid!r} in {db.location}. {hint}")


def list_threads(db: Database) -> list[ThreadRecord]:
    """List the threads, oldest first."""
    return [ThreadRecord(*row) for row in db.rows(f"{_SELECT} ORDER BY created, thread_id")]


def thread_names(db: Database) -> dict[str, str]:
    """Return the threads' names by id. One that was never registered goes by its id."""
    names = {record.id: record.name for record in list_threads(db)}
    saved = db.rows("SELECT DISTINCT thread_id FROM checkpoints ORDER BY thread_id")
    return names | {id: id for (id,) in saved if id not in names}


def note_bank_user(db: Database, id: str, bank: str) -> None:
    """Record that a thread has a bank, since its checkpoints may be in another database."""
    db.execute("INSERT INTO bank_users VALUES (?, ?) ON CONFLICT DO NOTHING", (id, bank))


def with_forks(db: Database, thread: str) -> set[str]:
    """Add the threads that have a past in common with it. A copy keeps its checkpoints' ids."""
    query = """SELECT DISTINCT thread_id FROM checkpoints
        WHERE checkpoint_id IN (SELECT checkpoint_id FROM checkpoints WHERE thread_id = ?)"""
    return {thread, *(one for (one,) in db.rows(query, [thread]))}


def bank_users(db: Database, bank: str) -> list[str]:
    """Return the ids of the threads that have this bank.

    Forks and older threads are asked one by one.
    """
    noted = db.rows("SELECT thread_id, bank FROM bank_users")
    users = [id for id, own in noted if own == bank]
    for id in thread_names(db).keys() - {id for id, _ in noted}:
        settings = latest_state(db, id).get("settings")
        if isinstance(settings, dict) and settings.get("bank") == bank:
            users.append(id)
    return sorted(users)


def latest_checkpoint_ids(db: Database) -> dict[str, str]:
    query = """SELECT thread_id, (SELECT max(checkpoint_id) FROM checkpoints c
        WHERE c.thread_id = t.thread_id AND checkpoint_ns = '') FROM threads t"""
    return {thread: head for thread, head in db.rows(query) if head}


def latest_state(db: Database, id: str) -> dict[str, Any]:
    """Return the values of the thread's last checkpoint, as they are stored."""
    latest = db.checkpointer().get_tuple({"configurable": {"thread_id": id}})
    return latest.checkpoint["channel_values"] if latest else {}


def is_running(db: Database, id: str) -> bool:
    try:
        with db.lock_thread(id):
            return False
    except ThreadBusyError:
        return True


def busy_error(db: Database, id: str) -> ThreadBusyError:
    record = thread_record(db, id)
    return ThreadBusyError(
        f"The thread {record.name if record else id!r} is being run elsewhere, in a terminal or "
        "by the server. Wait for that run to end, or stop it."
    )


def _check_name(name: str) -> None:
    if not name.strip():
        raise InputError("A thread's name cannot be empty.")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"A thread's name has at most {MAX_NAME_LENGTH} characters, not {len(name)}."
        )
    if name != name.strip():
        raise InputError(f"The thread name {name!r} begins or ends with a space.")
    if any(unicodedata.category(character) in {"Cc", "Cs", "Zl", "Zp"} for character in name):
        raise InputError(f"The thread name {name!r} holds a control character.")
