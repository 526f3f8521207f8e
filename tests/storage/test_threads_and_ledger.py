import random
from uuid import UUID

import pytest

from memory_bandit.errors import InputError, StorageError
from memory_bandit.storage.ledger import append_events, has_head, read_events
from memory_bandit.storage.threads import find_thread, list_threads, register_thread, thread_id


def test_a_name_always_gives_the_same_uuid():
    assert thread_id("a") == "682ca19a-0413-588a-904d-5b5f3266b2b1"
    assert thread_id("が") == thread_id("か\u3099") != thread_id("か")
    assert thread_id(thread_id("a").upper()) == thread_id("a")
    assert UUID(thread_id("0" * 32)).version == 5


@pytest.mark.parametrize("name", ["", " ", " a", "a\nb", "a\x1b[2J", "a\0", "\ud800", "a" * 201])
def test_bad_names_are_refused(name):
    with pytest.raises(InputError, match="name"):
        thread_id(name)


def test_a_thread_is_found_by_name_or_uuid(db):
    first = register_thread(db, thread_id("迷路"), "迷路", "maze", None)
    second = register_thread(db, thread_id("orders"), "orders", "support", "/agents/support.yaml")
    assert register_thread(db, first.id, first.id, "other", "other") == first
    assert find_thread(db, "迷路") == find_thread(db, first.id) == first
    assert list_threads(db) == [first, second]
    with pytest.raises(InputError, match="Did you mean 'orders'"):
        find_thread(db, "order")


def test_every_branch_reads_its_own_past(db):
    rng = random.Random(0)
    pasts = {None: []}
    for _ in range(60):
        parent = rng.choice(list(pasts))
        events = [{"n": rng.randrange(2), "text": "熊\0\ud800"} for _ in range(rng.randrange(3))]
        head = append_events(db, "a", parent, events)
        assert append_events(db, "a", parent, events) == head
        pasts[head] = pasts[parent] + events
    assert {head: read_events(db, "a", head) for head in pasts} == pasts
    assert db.rows("SELECT count(*) FROM ledger") == [(len(pasts) - 1,)]


def test_a_head_belongs_to_one_thread(db):
    head = append_events(db, "a", None, [{"n": 1}])
    assert has_head(db, "a", head) and not has_head(db, "b", head)
    with pytest.raises(StorageError, match="lacks the entry"):
        read_events(db, "b", head)
