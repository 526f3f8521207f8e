"""A database for each tenant, and backups that can only be read."""

import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from memory_bandit import Agent, Bank, MemoryBanditError, load_agent
from memory_bandit.storage.connect import open_database
from memory_bandit.testing import ObedientModel
from tests.support.processes import ROOT, mbw_json

TENANTS = """
import resource, sys
from cachetools import LRUCache
from memory_bandit import Bank, load_agent
from memory_bandit.memory.log import revisions
from memory_bandit.storage.backends import idle_connections
from memory_bandit.testing import ObedientModel

count, limit = map(int, sys.argv[1:])
resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
if limit < 1024:
    revisions._LOGS, idle_connections.MAX_CONNECTED = LRUCache(8), 2
agent, first = load_agent("assistant"), Bank("me", "0/mbw.db")
for tenant in [*range(count), 0]:
    own = {"thread": "t", "bank": "me", "db": f"{tenant}/mbw.db", "embeddings": "none"}
    turns = agent.run("Hi.", model=ObedientModel(), **own).turns
print(turns, len(first.search("hi")))
"""


@pytest.mark.parametrize(
    ("count", "limit"), [(25, 64), pytest.param(1000, 1024, marks=pytest.mark.slow)]
)
def test_idle_databases_are_closed_and_opened_again(tmp_path, count, limit):
    command = [sys.executable, "-c", TENANTS, str(count), str(limit)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.stdout.split()[0]) == ("", "2")


def test_a_read_only_backup_of_an_older_format_is_read_and_left_as_it_is(tmp_path, monkeypatch):
    """Root may write anywhere, so the permission is what is faked."""
    path = shutil.copy(ROOT / "tests/fixtures/format_1.db", tmp_path)
    monkeypatch.setattr("os.access", lambda *_: False)
    maze, bank = load_agent("maze"), Bank("shared", path)
    assert maze.ledger("old", db=path) and maze.result("old", db=path).turns == 2
    assert bank.export() and bank.search("sword")
    with closing(open_database(path)) as db, db.lock_thread("old"):
        assert db.read_only
    with pytest.raises(MemoryBanditError, match="permissions"):
        bank.add("", "New.")
    assert [file.name for file in tmp_path.iterdir()] == ["format_1.db"]
    assert (tmp_path / "format_1.db").read_bytes() == (
        ROOT / "tests/fixtures/format_1.db"
    ).read_bytes()


def test_threads_are_filtered():
    for number, name in enumerate("abab"):
        Agent(name, workflows={"main": ["reply"]}).run(
            "Hi.", thread=f"t{number}", model=ObedientModel()
        )
    assert [row["thread"] for row in mbw_json("threads", "--agent", "a", "--top", 1)] == ["t2"]
