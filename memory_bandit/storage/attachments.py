"""Images and PDFs, each stored once for its thread. Checkpoints and the ledger only name them."""

from memory_bandit.storage.compression import content_id
from memory_bandit.storage.database import Database


def store_attachment(db: Database, thread_id: str, data: bytes) -> str:
    key = content_id(data)
    db.execute(
        "INSERT INTO attachments VALUES (?, ?, ?) ON CONFLICT DO NOTHING", (thread_id, key, data)
    )
    return key


def read_attachment(db: Database, thread_id: str, key: str) -> bytes | None:
    rows = db.rows("SELECT data FROM attachments WHERE thread_id = ? AND id = ?", (thread_id, key))
    return bytes(rows[0][0]) if rows else None
