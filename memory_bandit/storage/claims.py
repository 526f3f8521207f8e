"""Calls that have or may have acted, for the limits that hold across threads.

A row is written before its call starts, and is deleted only if the call has done nothing.
Its scope is a bank, or one turn of a conversation whose children may run side by side.
"""

import json
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from memory_bandit.storage.database import Database, Row

_INSERT = "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
Json = dict[str, Any]


class Claim(NamedTuple):
    tool: str
    id: str
    thread_id: str
    call: Json  # its arguments, under the keys of a `tool` event


def bank_scope(bank: str) -> str:
    return f"bank:{bank}"


def write_claim(db: Database, scope: str, claim: Claim, kept: Json | None) -> None:
    call, lasting = json.dumps(claim.call), None if kept is None else json.dumps(kept)
    db.execute(_INSERT, (scope, claim.tool, claim.id, claim.thread_id, call, lasting))


def release_claim(db: Database, thread_id: str, id: str) -> None:
    db.execute("DELETE FROM claims WHERE thread_id = ? AND id = ?", (thread_id, id))


def claim_rows(db: Database, scope: str, tools: Collection[str]) -> list[Row]:
    """Return a scope's claims as they are stored. `claim_in` decodes one."""
    query = "SELECT tool, id, thread_id, call FROM claims WHERE scope = ? AND tool = ?"
    return [row for tool in tools for row in db.rows(query, (scope, tool))]


def claim_in(row: Row) -> Claim:
    tool, id, thread, call = row
    return Claim(tool, id, thread, json.loads(call))


def orphan_claims(db: Database, thread_id: str) -> None:
    """Keep only what a bank's limits need of a thread that is deleted."""
    db.execute("DELETE FROM claims WHERE thread_id = ? AND kept IS NULL", [thread_id])
    db.execute("UPDATE claims SET call = kept, thread_id = '' WHERE thread_id = ?", [thread_id])


def rewrite_claims(
    db: Database, thread_id: str, rewritten: Callable[[Json], Json], scope: str | None = None
) -> None:
    """Pass a thread's calls through a function. Deleted threads all have the empty id."""
    query = "SELECT scope, tool, id, call, kept FROM claims WHERE thread_id = ?"
    for *key, call, kept in db.rows(query, [thread_id]):
        if scope in (None, key[0]):
            new = [one and json.dumps(rewritten(json.loads(one))) for one in (call, kept)]
            update = "UPDATE claims SET call = ?, kept = ? WHERE scope = ? AND tool = ? AND id = ?"
            db.execute(update, (*new, *key))


def copy_claims(origin: Database, destination: Database, left_out: Collection[str]) -> None:
    rows = origin.rows("SELECT scope, tool, id, thread_id, call, kept FROM claims")
    dropped = set(map(bank_scope, left_out))
    destination.execute_many(_INSERT, [row for row in rows if row[0] not in dropped])
