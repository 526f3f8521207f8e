import shutil
import sqlite3
from contextlib import closing

import pytest

from memory_bandit.errors import InputError, StorageError
from memory_bandit.storage.connect import open_database, shared_database
from memory_bandit.storage.threads import list_threads
from tests.storage.counter import Counter


@pytest.fixture
def path(tmp_path):
    with closing(open_database(tmp_path / "mbw.db")) as db:
        Counter(db, "a").run(20)
    return tmp_path / "mbw.db"


def change(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(sql)


def make_foreign(path):
    path.unlink()
    change(path, "CREATE TABLE invoices (n)")


def scribble(path):
    data = path.read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * 8192 + data[16384:])


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: change(path, "UPDATE mbw_format SET version = 9"), "newer release"),
        (lambda path: change(path, "UPDATE mbw_format SET version = 'x'"), "damaged"),
        (lambda path: change(path, "DROP TABLE checkpoints"), "damaged"),
        (make_foreign, "another program"),
        (lambda path: path.write_text("a shopping list\n" * 99), "another kind of file"),
        (lambda path: path.write_text("x"), "another kind of file"),
        (lambda path: path.write_bytes(path.read_bytes()[:20000]), "damaged"),
        (scribble, "damaged"),
    ],
)
def test_an_unusable_file_is_refused_and_left_as_it_was(path, spoil, message):
    spoil(path)
    before = files(path.parent)
    with pytest.raises(StorageError, match=message):
        open_database(path)
    assert files(path.parent) == before


def test_a_newer_releases_unmerged_log_is_left_alone(path, tmp_path):
    crashed = tmp_path / "crashed"
    crashed.mkdir()
    with closing(open_database(path)) as db:
        db.execute("UPDATE mbw_format SET version = 9")
        for name in ("mbw.db", "mbw.db-wal"):
            shutil.copy(tmp_path / name, crashed)
    before = files(crashed)
    with pytest.raises(StorageError, match="newer release"):
        open_database(crashed / "mbw.db")
    assert before.items() <= files(crashed).items()


def test_the_default_is_a_wal_file_under_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MBW_DB", raising=False)
    with closing(open_database()) as db, db.lock_thread("../../a.py"):
        assert db.location == str(tmp_path / ".mbw" / "mbw.db")
        assert db.rows("PRAGMA journal_mode") == [("wal",)]
        assert not list(tmp_path.rglob("*.py")), "a .py file would reload the server"


@pytest.mark.parametrize("name", ["50% of #1?.db", "記憶/a b.db", "at 10:30 @home.db"])
def test_any_file_name_will_do(tmp_path, name):
    open_database(tmp_path / name).close()
    assert (tmp_path / name).stat().st_size > 0


def test_places_that_cannot_hold_a_file_are_refused(path):
    with pytest.raises(InputError, match="must be a file"):
        open_database(path.parent)
    with pytest.raises(InputError, match="must be a file"):
        open_database(":memory:")
    with pytest.raises(StorageError, match="Cannot use the database"):
        open_database(path / "inside.db")


@pytest.mark.parametrize(
    "remove", [lambda path: shutil.rmtree(path.parent), lambda path: path.unlink()]
)
def test_the_shared_handle_notices_a_deleted_file(tmp_path, remove):
    path = tmp_path / "store" / "mbw.db"
    old = Counter(shared_database(path), "old").run(2).db
    remove(path)
    with closing(shared_database(path)) as new:
        assert list_threads(new) == []
        assert new.derived_folder != old.derived_folder
    with pytest.raises(StorageError, match="deleted or replaced"):
        list_threads(old)


def test_the_shared_handle_notices_a_replaced_file(path, tmp_path):
    live = tmp_path / "live.db"
    Counter(shared_database(live), "old").run(2)
    path.replace(live)
    with closing(shared_database(live)) as db:
        assert [record.name for record in list_threads(db)] == ["a"]
        assert Counter(db, "a").state()["turn"] == 20


def test_a_full_database_stops_a_run_that_can_be_resumed(path):
    with closing(open_database(path)) as db:
        db.rows(f"PRAGMA max_page_count = {db.size() // 4096 + 5}")
        with pytest.raises(StorageError, match="disk is full"):
            Counter(db, "a").run(60)
    with closing(open_database(path)) as db:
        assert Counter(db, "a").resume().said() == [f"a{turn}" for turn in range(1, 61)]
