"""Events of a step that has no checkpoint yet: a call that has begun, or a provider's failure."""

import json
from typing import Any

from memory_bandit.storage.database import Database

UNSAVED_EVENTS_TABLE = """CREATE TABLE unsaved_events (
    thread_id TEXT NOT NULL, conversation TEXT NOT NULL, step TEXT NOT NULL,
    number INTEGER NOT NULL, event TEXT NOT NULL,
    PRIMARY KEY (thread_id, conversation, step, number))"""

_OF_CONVERSATION = "FROM unsaved_events WHERE thread_id = ? AND conversation = ?"


def write_unsaved(
    db: Database, thread_id: str, conversation: str, step: str, number: int, event: dict[str, Any]
) -> None:
    db.execute(
        "INSERT INTO unsaved_events VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT (thread_id, conversation, step, number) DO UPDATE SET event = excluded.event",
        (thread_id, conversation, step, number, json.dumps(event)),
    )


def read_unsaved(
    db: Database, thread_id: str, conversation: str = ""
) -> dict[str, list[dict[str, Any]]]:
    """Give the events by their step, oldest first."""
    found: dict[str, list[dict[str, Any]]] = {}
    select = f"SELECT step, event {_OF_CONVERSATION} ORDER BY step, number"
    for step, event in db.rows(select, (thread_id, conversation)):
        found.setdefault(step, []).append(json.loads(event))
    return found


def drop_unsaved(
    db: Database, thread_id: str, conversation: str, step: str, first: int = 0
) -> None:
    """Drop a step's events, from the one with the number `first` on."""
    values = (thread_id, conversation, step, first)
    db.execute(f"DELETE {_OF_CONVERSATION} AND step = ? AND number >= ?", values)
