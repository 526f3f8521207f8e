"""What both databases promise."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from memory_bandit.errors import InputError, StorageError, ThreadBusyError
from memory_bandit.storage import schema
from memory_bandit.storage.connect import open_database, shared_database
from memory_bandit.storage.threads import register_thread


@pytest.fixture
def table(db):
    db.execute("CREATE TABLE t (n INTEGER PRIMARY KEY, text TEXT)")
    return lambda: [n for (n,) in db.rows("SELECT n FROM t ORDER BY n")]


def add(db, n):
    return db.execute("INSERT INTO t (n) VALUES (?)", [n])


def test_values_and_quoted_text_stay_text(db, table):
    text = "'); DROP TABLE t; -- 100%s ? 熊"
    db.execute_many("INSERT INTO t VALUES (?, ?)", [(1, text), (2, None)])
    assert db.rows("SELECT text, '50%?' FROM t WHERE n = ?", [1]) == [(text, "50%?")]
    assert db.execute("DELETE FROM t") == 2


def test_a_failed_inner_transaction_spares_the_outer_one(db, table):
    with db.transaction():
        add(db, 1)
        with pytest.raises(StorageError), db.transaction():
            add(db, 2)
            add(db, 1)
        add(db, 3)
    assert table() == [1, 3]


def test_ctrl_c_rolls_back(db, table):
    with pytest.raises(KeyboardInterrupt), db.transaction():
        add(db, 1)
        raise KeyboardInterrupt
    add(db, 2)
    assert table() == [2]


def test_execute_many_is_all_or_nothing(db, table):
    with pytest.raises(StorageError):
        db.execute_many("INSERT INTO t (n) VALUES (?)", [[1], [2], [1]])
    assert table() == []


def test_serialized_transactions_lose_no_update(db, location, table):
    def count_on(handle):
        for _ in range(10):
            with handle.transaction(serialize_on="bank"):
                add(handle, handle.rows("SELECT count(*) FROM t")[0][0])

    with closing(open_database(location)) as other, ThreadPoolExecutor(4) as pool:
        list(pool.map(count_on, [db, db, other, other]))
    assert table() == list(range(40))


@pytest.mark.parametrize(
    ("sql", "values"), [("SELECT * FROM nowhere", []), ("SELECT ?", ["\ud800"])]
)
def test_driver_errors_become_storage_errors(db, sql, values):
    with pytest.raises(StorageError, match="Cannot use the database") as raised:
        db.rows(sql, values)
    assert raised.value.__cause__ is not None


def test_racing_to_create_gives_one_database(location):
    def identity(_):
        with closing(open_database(location)) as db:
            return schema.identity(db), db.checkpointer().stubs(None)

    with ThreadPoolExecutor(6) as pool:
        first, *others = pool.map(identity, range(6))
    assert others == [first] * 5


def test_reading_does_not_create(location):
    for _ in range(2):
        with pytest.raises(InputError, match=r"no database|no threads"):
            open_database(location, create=False)


def test_a_newer_format_is_refused(db, location):
    db.execute("UPDATE mbw_format SET version = 99")
    with pytest.raises(StorageError, match="format 99, from a newer release"):
        open_database(location)


def test_a_missing_table_is_reported(db, location):
    db.execute("DROP TABLE ledger")
    with pytest.raises(StorageError, match="damaged: the table ledger is missing"):
        open_database(location)


def test_a_migration_runs_once_and_all_or_nothing(db, location, monkeypatch):
    now = schema.stored_format(db)
    steps = ["CREATE TABLE extra (data BLOB)", "not SQL"]
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, steps])
    with pytest.raises(StorageError):
        open_database(location)
    assert (schema.stored_format(db), "extra" in db.table_names()) == (now, False)
    steps.pop()
    for _ in range(2):
        open_database(location).close()
    assert (schema.stored_format(db), "extra" in db.table_names()) == (now + 1, True)


def test_the_shared_handle_is_one_for_a_location(location, monkeypatch):
    monkeypatch.setenv("MBW_DB", location)
    with closing(shared_database(location)) as db:
        assert shared_database(None) is db


def test_a_second_runner_is_told_at_once(db, location):
    register_thread(db, "id", "first game", "maze", None)
    with closing(open_database(location)) as other, db.lock_thread("id"):
        for handle in (db, other, db):
            with pytest.raises(ThreadBusyError, match="'first game'"), handle.lock_thread("id"):
                pass
        with other.lock_thread("another id"):
            pass


def test_a_lock_can_be_left_on_another_os_thread(db):
    lock = db.lock_thread("id")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lock.__enter__).result()
    with pytest.raises(ThreadBusyError), db.lock_thread("id"):
        pass
    lock.__exit__(None, None, None)
    with db.lock_thread("id"):
        pass


def test_a_dead_runners_lock_does_not_linger(db, location):
    hold = (
        "import sys; from memory_bandit.storage.connect import open_database\n"
        "with open_database(sys.argv[1]).lock_thread('id'): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, location], **pipes) as runner:
        runner.stdout.readline()
        with pytest.raises(ThreadBusyError), db.lock_thread("id"):
            pass
        runner.kill()
    for _ in range(100):  # a server takes a moment to see its client go
        with suppress(ThreadBusyError), db.lock_thread("id"):
            return
        time.sleep(0.05)
    pytest.fail("the lock lingered")
