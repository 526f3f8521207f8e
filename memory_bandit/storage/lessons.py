"""What the threads of a bank have learned about an agent's entries.

Each thread adds to a row of its own, so threads never wait for each other, and a fork adds only
what it saw itself.
"""

import json
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from memory_bandit.errors import StorageError
from memory_bandit.storage.database import Database

if TYPE_CHECKING:  # the state imports LangGraph's graph, which opening a database does not need
    from memory_bandit.state import Evidence

LESSON_FORMAT = 2

_WRITE = """
    INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (bank, agent, thread_id) DO UPDATE
    SET turns = excluded.turns, last_step = excluded.last_step, evidence = excluded.evidence
    WHERE excluded.turns > lessons.turns
"""

Lessons = dict[str, "Evidence"]


class Pupil(NamedTuple):
    bank: str
    agent: str
    thread_id: str


def read_lessons(db: Database, bank: str, agent: str) -> list[Lessons]:
    query = "SELECT evidence FROM lessons WHERE bank = ? AND agent = ? ORDER BY thread_id"
    return [_decoded(text) for (text,) in db.rows(query, (bank, agent))]


def add_lesson(db: Database, pupil: Pupil, step: str, add: Callable[[Lessons], Lessons]) -> None:
    """Pass the thread's row through `add`, unless this is its last step running again."""
    query = """
        SELECT turns, last_step, evidence FROM lessons
        WHERE bank = ? AND agent = ? AND thread_id = ?
    """
    turns, last_step, text = next(iter(db.rows(query, pupil)), (0, None, None))
    if step != last_step:
        stamped = {"format": LESSON_FORMAT, "entries": add(_decoded(text) if text else {})}
        db.execute(_WRITE, (*pupil, turns + 1, step, json.dumps(stamped, separators=(",", ":"))))


def copy_lessons(origin: Database, destination: Database, left_out: Collection[str] = ()) -> None:
    """Copy what was learned. Of a row that both have, the one that has seen more turns stays."""
    rows = origin.rows("SELECT bank, agent, thread_id, turns, last_step, evidence FROM lessons")
    destination.execute_many(_WRITE, [row for row in rows if row[0] not in left_out])


def _decoded(text: str) -> Lessons:
    stamped = json.loads(text)
    if stamped["format"] > LESSON_FORMAT:
        raise StorageError("A newer release wrote what this bank has learned; upgrade to read it.")
    entries: Lessons = stamped["entries"]
    for rows in entries.values() if stamped["format"] == 1 else ():
        rows.append([0.0] * 7)  # what the entry's notes have brought
    return entries
