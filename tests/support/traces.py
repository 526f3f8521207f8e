"""Looks for text in everything that a database and its files hold."""

import json
import subprocess
from pathlib import Path

from memory_bandit.storage.checkpoints.snapshots import SnapshotReader
from memory_bandit.storage.compression import decompress
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.thread_erasures import words_of

# Runs the command line, and kills it as the function of the first argument is called.
KILLED = """
import os, sys
import memory_bandit.agents.bank, memory_bandit.storage.backends.postgres
from memory_bandit.cli.main import main
step = sys.argv.pop(1)
sys.setprofile(lambda frame, *_: frame.f_code.co_name == step and os.kill(os.getpid(), 9))
main()
"""


def traces(location, secrets):
    """The secrets that any row, decompressed or not, or any file still holds."""
    db, found = shared_database(location), []
    for table in db.table_names():
        found += [repr(row).encode() for row in db.rows(f"SELECT * FROM {table}")]
    found += [decompress(data) for (data,) in db.rows("SELECT events FROM ledger")]
    for thread, stage in db.rows("SELECT thread_id, stage FROM thread_erasures"):
        if stage in ("named", "due"):
            found.append(json.dumps(words_of(db, thread, stage), ensure_ascii=False).encode())
    found += [decompress(data) for (data,) in db.rows("SELECT item FROM history")]
    found += [decompress(data) for (data,) in db.rows("SELECT result FROM listings")]
    snapshots = db.rows("SELECT thread_id, id FROM snapshots")
    found += [SnapshotReader(db).read(*key).data for key in snapshots]
    found += [repr(one.pending_writes).encode() for one in db.checkpointer().list(None)]
    folder = Path(db.location).parent if db.dialect == "sqlite" else db.derived_folder
    # A process that closes any handle on a SQLite file loses its locks, so another one reads.
    files = ["find", folder, "-type", "f", "-exec", "cat", "{}", "+"]
    found.append(subprocess.run(files, capture_output=True).stdout)
    return {secret for secret in secrets if any(secret.encode() in data for data in found)}
