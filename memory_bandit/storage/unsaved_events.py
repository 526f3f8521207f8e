"""Events of a step that has no checkpoint yet: calls, and why the step was lost."""

import json
from typing import Any

from memory_bandit.storage.database import Database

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
) -> dict[str, dict[int, dict[str, Any]]]:
    """Return the events by their step and their number, oldest first."""
    found: dict[str, dict[int, dict[str, Any]]] = {}
    select = f"SELECT step, number, event {_OF_CONVERSATION} ORDER BY step, number"
    for step, number, event in db.rows(select, (thread_id, conversation)):
        found.setdefault(step, {})[number] = json.loads(event)
    return found


def all_unsaved(db: Database, thread_id: str) -> list[dict[str, Any]]:
    select = "SELECT event FROM unsaved_events WHERE thread_id = ? ORDER BY step, number"
    return [json.loads(event) for (event,) in db.rows(select, [thread_id])]


def drop_unsaved(
    db: Database, thread_id: str, conversation: str, step: str, number: int | None = None
) -> None:
    """Drop one event of a step, or all."""
    first, last = (0, 2**31 - 1) if number is None else (number, number)
    values = (thread_id, conversation, step, first, last)
    db.execute(f"DELETE {_OF_CONVERSATION} AND step = ? AND number BETWEEN ? AND ?", values)
