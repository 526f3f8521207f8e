"""The head of the one ledger that all of a parent graph's visits to an agent share."""

from memory_bandit.storage.database import Database


def conversation_heads(db: Database, thread_id: str, agent: str) -> dict[str, str]:
    """Return the heads by id. There are several if parents have used one thread id."""
    select = "SELECT id, head FROM conversations WHERE thread_id = ? AND agent = ? ORDER BY id"
    return dict(db.rows(select, (thread_id, agent)))


def set_conversation_head(db: Database, thread_id: str, agent: str, id: str, head: str) -> None:
    db.execute(
        "INSERT INTO conversations VALUES (?, ?, ?, ?) "
        "ON CONFLICT (thread_id, agent, id) DO UPDATE SET head = excluded.head",
        (thread_id, agent, id, head),
    )
