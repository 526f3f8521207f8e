"""The database's tables, as the statements that take each format to the next."""

import re
from collections.abc import Sequence

_ATTACHMENTS_TABLE = """CREATE TABLE attachments (
    thread_id TEXT NOT NULL, id TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (thread_id, id))"""
_CHILDREN_TABLE = """CREATE TABLE children (
    thread_id TEXT NOT NULL, child TEXT NOT NULL, PRIMARY KEY (thread_id, child))"""
# `kept` is what stays of `call` when its thread is deleted: the arguments that a limit reads.
_CLAIMS_TABLE = [
    """CREATE TABLE claims (
    scope TEXT NOT NULL, tool TEXT NOT NULL, id TEXT NOT NULL, thread_id TEXT NOT NULL,
    call TEXT NOT NULL, kept TEXT, PRIMARY KEY (scope, tool, id))""",
    "CREATE INDEX claims_by_thread ON claims (thread_id, id)",
]
# `id` is the checkpoint namespace of the first visit.
_CONVERSATIONS_TABLE = """CREATE TABLE conversations (
    thread_id TEXT NOT NULL, agent TEXT NOT NULL, id TEXT NOT NULL, head TEXT NOT NULL,
    PRIMARY KEY (thread_id, agent, id))"""
_ERASURES_TABLE = "CREATE TABLE erasures (id TEXT PRIMARY KEY, record TEXT NOT NULL)"
_HISTORY_TABLE = """CREATE TABLE history (
    thread_id TEXT NOT NULL, id TEXT NOT NULL, parent TEXT NOT NULL, item BLOB NOT NULL,
    PRIMARY KEY (thread_id, id))"""
_LESSONS_TABLE = """CREATE TABLE lessons (
    bank TEXT NOT NULL, agent TEXT NOT NULL, thread_id TEXT NOT NULL,
    turns BIGINT NOT NULL, last_step TEXT NOT NULL, evidence TEXT NOT NULL,
    PRIMARY KEY (bank, agent, thread_id))"""
_LISTINGS_TABLE = """CREATE TABLE listings (
    thread_id TEXT PRIMARY KEY, checkpoint_id TEXT NOT NULL, bank TEXT,
    attention INTEGER NOT NULL, result BLOB NOT NULL)"""
_THREAD_ERASURES_TABLE = """CREATE TABLE thread_erasures (
    thread_id TEXT NOT NULL, erasure TEXT NOT NULL, stage TEXT NOT NULL, patterns TEXT NOT NULL,
    PRIMARY KEY (thread_id, erasure))"""
_UNSAVED_EVENTS_TABLE = """CREATE TABLE unsaved_events (
    thread_id TEXT NOT NULL, conversation TEXT NOT NULL, step TEXT NOT NULL,
    number INTEGER NOT NULL, event TEXT NOT NULL,
    PRIMARY KEY (thread_id, conversation, step, number))"""
# A `change` is JSON, which escapes the NUL that PostgreSQL's TEXT refuses.
_NOTE_TABLES = [
    """CREATE TABLE IF NOT EXISTS note_revisions (
        thread_id TEXT NOT NULL,
        id TEXT NOT NULL,
        parent TEXT,
        made_at TEXT NOT NULL,
        change TEXT NOT NULL,
        PRIMARY KEY (thread_id, id)
    )""",
    """CREATE TABLE IF NOT EXISTS bank_revisions (
        bank TEXT NOT NULL,
        seq BIGINT NOT NULL,
        id TEXT NOT NULL,
        made_at TEXT NOT NULL,
        change TEXT NOT NULL,
        PRIMARY KEY (bank, seq)
    )""",
]

# Entry N takes a database from format N to N + 1. Released entries never change.
MIGRATIONS: list[Sequence[str]] = [
    [
        "CREATE TABLE mbw_format (version INTEGER NOT NULL, identity TEXT NOT NULL)",
        """CREATE TABLE threads (
            thread_id TEXT PRIMARY KEY, name TEXT NOT NULL, agent TEXT NOT NULL,
            source TEXT, created TEXT NOT NULL)""",
        """CREATE TABLE ledger (
            thread_id TEXT NOT NULL, id TEXT NOT NULL, parent TEXT, events BLOB NOT NULL,
            PRIMARY KEY (thread_id, id))""",
        """CREATE TABLE snapshots (
            thread_id TEXT NOT NULL, id TEXT NOT NULL, base TEXT, data BLOB NOT NULL,
            PRIMARY KEY (thread_id, id))""",
        *_NOTE_TABLES,
        _LESSONS_TABLE,
    ],
    [
        _ERASURES_TABLE,
        _ATTACHMENTS_TABLE,
        """CREATE TABLE bank_users (
            thread_id TEXT NOT NULL, bank TEXT NOT NULL, PRIMARY KEY (thread_id, bank))""",
    ],
    [_UNSAVED_EVENTS_TABLE, _CONVERSATIONS_TABLE],
    [_THREAD_ERASURES_TABLE],
    [_CHILDREN_TABLE, "CREATE INDEX children_by_child ON children (child)"],
    [*_CLAIMS_TABLE, _HISTORY_TABLE],
    [_LISTINGS_TABLE],
]
TABLE_NAMES = frozenset(re.findall(r"CREATE TABLE (?:IF NOT EXISTS )?(\w+)", str(MIGRATIONS)))
