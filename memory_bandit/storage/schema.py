"""Check a database's format, and migrate an older one."""

import re
from uuid import uuid4

from memory_bandit.errors import StorageError
from memory_bandit.migrations.tables import MIGRATIONS, TABLE_NAMES
from memory_bandit.storage.database import Database


def stored_format(db: Database) -> int:
    """Return the format of a database that this release can use, 0 if it is new. It only reads."""
    tables = db.table_names()
    if "mbw_format" not in tables:
        _refuse_foreign(db, tables)
        return 0
    stamps = db.rows("SELECT version FROM mbw_format")
    if len(stamps) != 1 or not isinstance(stamps[0][0], int) or stamps[0][0] < 1:
        raise damaged(db, "its format stamp is unreadable")
    version: int = stamps[0][0]
    if version > len(MIGRATIONS):
        raise StorageError(
            f"The database {db.location} has format {version}, from a newer release; this one "
            f"reads up to format {len(MIGRATIONS)}. Upgrade memory-bandit-workflow."
        )
    if version == len(MIGRATIONS) and (missing := TABLE_NAMES - tables):
        raise damaged(db, f"the table {min(missing)} is missing")
    # LangGraph's saver would make its table anew, and every thread would look unstarted.
    if db.rows("SELECT 1 FROM snapshots LIMIT 1") and "checkpoints" not in db.table_names():
        raise damaged(db, "the table checkpoints is missing")
    return version


def is_current(version: int) -> bool:
    return version == len(MIGRATIONS)


def migrate(db: Database) -> None:
    """Bring the tables to the current format, all or nothing."""
    with db.transaction(serialize_on="format"):
        version = stored_format(db)
        for statements in MIGRATIONS[version:]:
            for sql in statements:
                db.execute(re.sub(r"\bBLOB\b", "BYTEA", sql) if db.dialect == "postgres" else sql)
        if version == 0:
            db.execute("INSERT INTO mbw_format VALUES (0, ?)", [uuid4().hex])
        db.execute("UPDATE mbw_format SET version = ?", [len(MIGRATIONS)])


def identity(db: Database) -> str:
    """Return the id that tells this database from an earlier one at the same place."""
    return str(db.rows("SELECT identity FROM mbw_format")[0][0])


def damaged(db: Database, cause: str) -> StorageError:
    return StorageError(
        f"The database {db.location} is damaged: {cause}. Restore a backup, or use another `db`."
    )


def _refuse_foreign(db: Database, tables: set[str]) -> None:
    # A PostgreSQL schema may be shared with tables that have other names than ours.
    foreign = tables if db.dialect == "sqlite" else tables & {*TABLE_NAMES, "checkpoints"}
    if foreign:
        raise StorageError(
            f"The database {db.location} belongs to another program (it has a table "
            f"{min(foreign)!r}). It was left as it is; use another `db`."
        )
