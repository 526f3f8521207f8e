import json
from contextlib import closing

import pytest
from langgraph.types import Command

from memory_bandit.cli.commands import upkeep
from memory_bandit.errors import InputError, ThreadBusyError
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import list_threads
from tests.storage.counter import TABLES, Counter

BANK = "SELECT * FROM bank_revisions ORDER BY bank, seq"


@pytest.fixture
def call(capsys):
    def run(command, *arguments, db):
        command(*arguments, db=db, json=True)
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def origin(tmp_path):
    with closing(open_database(tmp_path / "origin.db")) as db:
        Counter(db, "a").run(4, ask_at=3)
        Counter(db, "b").run(1)
        write_to_bank(db, 1, "first")
        yield db


def write_to_bank(db, seq, id):
    db.execute("INSERT INTO bank_revisions VALUES ('shared', ?, ?, '', '{}')", (seq, id))


def test_prune_keeps_what_resume_and_forks_need(db, location, call):
    thread = Counter(db, "a").run(5, ask_at=4)
    latest = thread.history()[0]
    assert call(upkeep.prune, db=location)["checkpoints_dropped"] == 5
    kept = thread.history()
    assert [step.metadata["turn_end"] for step in kept] == [3, 2, 1]
    assert [step.parent_config for step in kept] == [kept[1].config, kept[2].config, None]
    assert (kept[0].values, kept[0].tasks) == (latest.values, latest.tasks)
    assert thread.count("snapshots") <= 4
    assert thread.resume(Command(resume="b")).said() == ["a1", "a2", "a3", "b4", "a5"]
    fork_thread(db, thread.record, 2, "b")
    assert Counter(db, "b").said() == ["a1", "a2"]


def test_prune_gives_the_space_back(db, location, call):
    thread = Counter(db, "a").run(40)
    thread.run(2, word="b", config=thread.end_of(1))
    report = call(upkeep.prune, "a", db=location)
    assert report["bytes_after"] == db.size() < report["bytes_before"] - 40_000
    assert call(upkeep.prune, "a", db=location)["checkpoints_dropped"] == 0


def test_prune_skips_a_running_thread_and_says_so(db, location, capsys):
    running, idle = Counter(db, "a").run(2), Counter(db, "b").run(2)
    with db.lock_thread(running.id):
        upkeep.prune(db=location)
    assert "Skipped 'a': it is running." in capsys.readouterr().out
    assert (running.count("checkpoints"), idle.count("checkpoints")) == (6, 2)


def test_delete_drops_one_idle_thread(db, location, call):
    doomed, spared = Counter(db, "a").run(2), Counter(db, "b").run(2)
    with db.lock_thread(doomed.id), pytest.raises(ThreadBusyError):
        upkeep.delete("a", db=location)
    assert call(upkeep.delete, doomed.id, db=location) == {"deleted": "a"}
    tables = [*TABLES, db.checkpointer().writes_table]
    assert not any(map(doomed.count, tables)) and all(map(spared.count, tables))
    with pytest.raises(InputError, match="no thread 'a'"):
        upkeep.delete("a", db=location)


def test_copy_takes_threads_and_banks_whole(origin, db, location, call):
    report = call(upkeep.copy, location, db=origin.location)
    assert report == {"threads": ["a", "b"], "banks": ["shared"], "already_there": []}
    assert (list_threads(db), db.rows(BANK)) == (list_threads(origin), origin.rows(BANK))
    copied = Counter(db, "a")
    assert copied.history() == Counter(origin, "a").history()
    assert copied.count("note_revisions") == 2
    assert copied.resume(Command(resume="b")).said() == ["a1", "a2", "b3", "a4"]
    assert copied.run(2, word="c", config=copied.end_of(1)).said() == ["a1", "c2"]


def test_copying_again_adds_only_what_is_new(origin, db, location, call):
    call(upkeep.copy, location, db=origin.location)
    Counter(db, "b").run(2)
    Counter(origin, "c").run(1)
    write_to_bank(origin, 2, "second")
    report = call(upkeep.copy, location, db=origin.location)
    assert report == {"threads": ["c"], "banks": ["shared"], "already_there": ["a", "b"]}
    assert db.rows(BANK) == origin.rows(BANK)
    assert Counter(db, "b").said() == ["a1", "a2"]


@pytest.mark.parametrize(
    ("clash", "message"),
    [
        (lambda db: Counter(db, "b").run(1), "thread 'b'"),
        (lambda db: write_to_bank(db, 1, "other"), "bank 'shared'"),
    ],
)
def test_a_clash_copies_nothing(origin, db, location, clash, message):
    clash(db)
    before = list_threads(db), db.rows(BANK), db.checkpointer().stubs(None)
    with pytest.raises(InputError, match=message):
        upkeep.copy(location, db=origin.location)
    assert (list_threads(db), db.rows(BANK), db.checkpointer().stubs(None)) == before


def test_copy_refuses_a_running_thread_and_the_same_database(origin, db, location):
    with origin.lock_thread(Counter(origin, "b").id), pytest.raises(ThreadBusyError):
        upkeep.copy(location, db=origin.location)
    assert list_threads(db) == []
    with pytest.raises(InputError, match="same database"):
        upkeep.copy(origin.location, db=origin.location)
