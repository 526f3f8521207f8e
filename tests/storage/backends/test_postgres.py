import socket
import time
import traceback
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from memory_bandit.errors import InputError, MemoryBanditError, StorageError, ThreadBusyError
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.threads import is_running
from tests.storage.counter import Counter
from tests.support.postgres import cut_connections

psycopg = pytest.importorskip("psycopg")


def refusal(url, kind=MemoryBanditError):
    """All that a user could see of the error, with --debug."""
    with pytest.raises(kind) as raised:
        open_database(url)
    return "".join(traceback.format_exception(raised.value))


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter@{server}/db",
        " POSTGRES://me:hunter%40sesame@{server}/db\n",
        "postgresql+psycopg://me:hunter#sesame@{server}/db",
        "postgresql://{server}/db?user=me&password=hunter@sesame",
        "postgresql://me@{server}/db?pass%77ord=hunter&sslpassword=sesame",
    ],
)
def test_an_unreachable_server_is_named_without_the_password(url, closed_port):
    shown = refusal(url.format(server=f"127.0.0.1:{closed_port}"), StorageError)
    assert f"postgresql://me@127.0.0.1:{closed_port}/db" in shown
    assert "refused" in shown
    assert "hunter" not in shown and "sesame" not in shown


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter@sesame@{server}/db",
        "postgresql://me:hunter/sesame@{server}/db",
        "postgresql://me:1/sesame@{server}/db",
        "postgresql://me:hunter?sesame@{server}/db",
        "postgresql://me:hunter%zzsesame@{server}/db",
        "postgresql://me:hunter%ffsesame@{server}/db",
        "postgresql://me:hunter sesame@{server}/db",
        "postgresql://me:hunter@[{server}/db",
        "postgresql://me:hunter/db",
        "postgresql://{server}?password=hunter@sesame",
        "postgresql://{server}/db?password=hunter&sesame",
        "postgresql:/me:hunter@{server}/db",
        "postgresql//me:hunter@{server}/db",
        "postgersql://me:hunter@{server}/db",
        "me:hunter@{server}/db",
        "host=127.0.0.1 password=hunter",
    ],
)
def test_a_malformed_url_is_refused_unseen(url, closed_port, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = refusal(url.format(server=f"127.0.0.1:{closed_port}"), InputError)
    assert "malformed" in shown
    assert "hunter" not in shown and "sesame" not in shown
    assert not list(tmp_path.iterdir())


def test_a_server_that_never_answers_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/db"
        assert "timeout" in refusal(url, StorageError)


def test_a_wrong_password_is_reported(postgres_url):
    parts = urlsplit(postgres_url)
    if not parts.password:
        pytest.skip("the test server asks for no password")
    shown = refusal(postgres_url.replace(f":{parts.password}@", ":hunter@"), StorageError)
    assert "password authentication failed" in shown
    assert "hunter" not in shown


def test_another_programs_checkpoints_are_left_alone(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE TABLE invoices (n INT); CREATE SCHEMA theirs")
        connection.execute("CREATE TABLE theirs.checkpoints (n INT)")
    assert "another program" in refusal(f"{postgres_url}?options=-csearch_path%3Dtheirs")
    with closing(open_database(postgres_url)) as db:
        assert "invoices" in db.table_names()


def test_a_handle_recovers_from_a_restart(postgres_url):
    with closing(open_database(postgres_url)) as db:
        thread = Counter(db, "a").run(1)
        cut_connections(postgres_url)
        with db.lock_thread(thread.id):
            assert thread.run(2).said() == ["a1", "a2"]


def test_a_runner_that_lost_its_lock_saves_nothing(postgres_url):
    with closing(open_database(postgres_url)) as db, closing(open_database(postgres_url)) as other:
        thread = Counter(db, "a")
        with db.lock_thread(thread.id):
            thread.run(1)
            cut_connections(postgres_url)
            with pytest.raises(ThreadBusyError), db.lock_thread(thread.id):
                pass
            with other.lock_thread(thread.id):
                Counter(other, "a").run(2, word="b")
            with pytest.raises(StorageError, match="lock"):
                thread.run(5)
        with db.lock_thread(thread.id):
            assert thread.run(3).said() == ["a1", "b2", "a3"]


def test_a_lock_outlasts_the_servers_idle_session_timeout(postgres_url, monkeypatch):
    open_database(postgres_url).close()
    monkeypatch.setenv("PGOPTIONS", "-c idle_session_timeout=200")
    with closing(open_database(postgres_url)) as db, db.lock_thread("t"):
        time.sleep(0.6)
        monkeypatch.delenv("PGOPTIONS")
        with closing(open_database(postgres_url)) as other:
            assert is_running(other, "t")
