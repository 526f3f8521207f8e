from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memory_bandit import Agent, Bank
from memory_bandit.errors import InputError
from memory_bandit.memory.note import StartingNote
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.note_tables import copy_thread_notes, delete_thread_notes
from memory_bandit.testing import ObedientModel
from tests.memory.helpers import all_texts, memory_of, texts

FIRST = "memory:100000"


def test_threads_share_a_bank_but_not_their_starting_notes(either_db):
    memory_of(either_db, "shared bear", thread="a", bank="b")
    second = memory_of(either_db, thread="c", bank="b")
    second.seed([StartingNote("", "own bear", read_only=False)])
    second.append("memory:1000", "!")
    assert [note.id for note in second.notes()] == ["memory:1000", FIRST]
    assert sorted(texts(second.search.words("bear"))) == ["own bear!", "shared bear"]
    second.count_hits(["memory:1000", FIRST])
    assert [note.access_count for note in second.notes()] == [0.1, 0.1]
    assert all_texts(memory_of(either_db, thread=None, bank="b")) == ["shared bear"]
    assert all_texts(memory_of(either_db, thread=None, bank="other")) == []


def test_a_replayed_step_is_not_doubled_even_after_others_wrote(either_db):
    def step():
        memory = memory_of(either_db, bank="b")
        ids = [memory.add("", "one"), memory.add("", "one")]
        memory.replace(ids[0], "one", "1")
        memory.append(ids[0], "+")
        memory.read(ids[0])
        memory.delete(ids[1])
        return ids, memory.head

    first = step()
    other = memory_of(either_db, "other", thread="u", bank="b")
    assert step() == first
    assert all_texts(other) == ["1+", "other"]
    assert other.get(FIRST).access_count == 1


def test_a_new_thread_with_a_deleted_one_s_name_writes_anew(either_db):
    memory_of(either_db, "note", bank="b")
    delete_thread_notes(either_db, "t")
    assert all_texts(memory_of(either_db, "note", bank="b")) == ["note", "note"]


def test_a_fork_sees_the_bank_as_it_is_now(either_db):
    source = memory_of(either_db, "before", bank="b")
    copy_thread_notes(either_db, "t", "fork", source.head)
    fork = memory_of(either_db, thread="fork", head=source.head, bank="b")
    source.add("", "after")
    source.delete(FIRST)
    assert all_texts(fork) == ["after"]


def test_concurrent_writers_lose_nothing(either_db, location):
    memory_of(either_db, "log:", bank="b")

    def work(worker):
        with closing(open_database(location)) as own:
            memory = memory_of(own if worker % 2 else either_db, thread=f"w{worker}", bank="b")
            for step in range(15):
                memory.add("", f"note {worker}x{step}")
                memory.append(FIRST, f" {worker}x{step}")
                assert len(memory.search.words(f'"note {worker}x{step}"')) == 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    log, *notes = all_texts(memory_of(either_db, thread=None, bank="b"))
    marks = sorted(f"{worker}x{step}" for worker in range(4) for step in range(15))
    assert sorted(log.split()[1:]) == marks
    assert sorted(note.split()[1] for note in notes) == marks


def test_a_write_that_was_rolled_back_is_forgotten(either_db):
    with pytest.raises(KeyboardInterrupt), either_db.transaction():
        assert all_texts(memory_of(either_db, "lost", thread=None, bank="b")) == ["lost"]
        raise KeyboardInterrupt
    assert all_texts(memory_of(either_db, "kept", thread=None, bank="b")) == ["kept"]


@pytest.mark.parametrize("name", ["", " ", "a\0b", "x" * 201])
def test_a_bad_name_is_refused(db, name):
    with pytest.raises(InputError, match="bank's name"):
        memory_of(db, bank=name)


def test_a_deleted_notes_copies_are_named():
    bank = Bank("me", embeddings="none")
    first, second = bank.add("", "I like tea."), bank.add("", "i like tea")
    delete = next(tool for tool in bank.as_tools() if tool.name == "memory_delete")
    assert delete.invoke({"memory_id": second}).endswith(f"the same: {first}")
    assert delete.invoke({"memory_id": first}) == f"Deleted {first}."


def test_of_equal_hits_the_later_in_date_comes_first_whenever_it_was_added():
    bank = Bank("me", embeddings="none")
    newer = bank.add("", "I live in Tokyo.", created_at="2026-01-01")
    older = bank.add("", "I live in Osaka.", created_at="2019-01-01")
    assert [hit["id"] for hit in bank.search("live", words=True)] == [newer, older]


def test_a_new_bank_with_nearly_an_old_ones_name_gets_a_word(caplog):
    for name in ("shop", "customer-17"):
        Bank(name, embeddings="none").add("", "Text.")
    for name in ("shop", "customer-18", "diary", "shpo"):
        Bank(name, embeddings="none")
    Agent(workflows={"main": ["reply"]}).run("Hi.", bank="Shop", model=ObedientModel())
    assert caplog.messages == [
        f"The bank {n!r} is new. Did you mean 'shop'?" for n in ("shpo", "Shop")
    ]
