import pytest

from memory_bandit.errors import InputError, StorageError
from memory_bandit.storage import forks
from memory_bandit.storage.forks import fork_thread
from tests.storage.counter import TABLES, Counter


def fork(origin, turn, name):
    fork_thread(origin.db, origin.record, turn, name)
    return Counter(origin.db, name)


def test_a_fork_holds_exactly_that_moment(db):
    origin = Counter(db, "a").run(4)
    before = origin.history()
    forked = fork(origin, 2, "b")
    assert forked.state() == origin.graph.get_state(origin.end_of(2)).values
    assert (forked.count("ledger"), forked.count("note_revisions")) == (2, 2)
    assert db.checkpointer().get_tuple(forked.config).pending_writes == []
    assert forked.resume().said() == origin.said()
    assert forked.run(5, word="b").said()[-1] == "b5"
    assert origin.history() == before


def test_a_fork_outlives_its_origin_and_can_be_forked(db):
    origin = Counter(db, "a").run(4)
    forked = fork(origin, 3, "b")
    db.checkpointer().delete_thread(origin.id)
    assert fork(forked, 1, "c").run(2, word="c").said() == ["a1", "c2"]


def test_a_fork_follows_the_current_branch(db):
    origin = Counter(db, "a").run(4)
    origin.run(3, word="b", config=origin.end_of(1))
    assert fork(origin, 2, "b").said() == ["a1", "b2"]
    with pytest.raises(InputError, match="no turn 4: choose from 1 to 3"):
        fork(origin, 4, "c")


def test_a_turn_end_that_studio_copied_is_still_one(db):
    origin = Counter(db, "a").run(3)
    origin.graph.update_state(origin.end_of(2), None, as_node="__copy__")
    assert fork(origin, 2, "b").said() == ["a1", "a2"]


def test_the_newest_end_of_a_turn_is_taken(db):
    origin = Counter(db, "a").run(1)
    origin.graph.update_state(origin.config, {"turn_end": 1, "word": "again"})
    assert fork(origin, 1, "b").state()["word"] == "again"


def test_a_taken_name_and_an_unfinished_turn_are_refused(db):
    origin, waiting = Counter(db, "a").run(1), Counter(db, "b").run(1, ask_at=1)
    with pytest.raises(InputError, match="a thread 'b' already"):
        fork(origin, 1, "b")
    with pytest.raises(InputError, match="not finished a turn"):
        fork(waiting, 1, "c")


def test_a_failed_fork_leaves_nothing(db, monkeypatch):
    def fail(*_):
        raise StorageError("The disk is full.")

    origin = Counter(db, "a").run(2)
    monkeypatch.setattr(forks, "register_thread", fail)
    with pytest.raises(StorageError):
        fork(origin, 2, "b")
    for table in TABLES:
        assert db.rows(f"SELECT DISTINCT thread_id FROM {table}") == [(origin.id,)]
