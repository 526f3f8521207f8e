"""The history as a hash chain."""

import random

import pytest

from memory_bandit import Agent, MemoryBanditError
from memory_bandit.storage.compression import decompress
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.history import Chain, read_history, write_history
from memory_bandit.storage.threads import thread_id
from memory_bandit.testing import ScriptedModel


def test_every_past_history_is_read_back_after_random_changes(db):
    rng, chain, past = random.Random(0), Chain(), {}
    for step in range(150):
        items = [*chain.items]
        at = rng.choice([len(items)] * 6 + [rng.randint(0, len(items))])
        items[at : at + rng.choice([0, 1, 40])] = [
            {"text": f"{step} {n}"} for n in range(rng.randrange(4))
        ]
        chain = write_history(db, "t", items, chain)
        past[chain.head] = items
    for head, items in past.items():
        assert read_history(db, "t", head, Chain()).items == items
        assert read_history(db, "t", head, chain).items == items


def chat_of(*messages):
    chat = Agent(workflows={"main": ["reply"]}).thread("t", model=ScriptedModel(otherwise="Fine."))
    for message in messages:
        chat.step(message)
    return chat


def stored(thread):
    rows = shared_database().rows(
        "SELECT item FROM history WHERE thread_id = ?", [thread_id(thread)]
    )
    return b"".join(decompress(item) for (item,) in rows)


def test_an_item_is_stored_once_and_a_fork_has_none_from_later():
    chat_of("First.", "Second.", "Third.").fork(2, "fork")
    assert [stored("t").count(word) for word in (b"First.", b"Third.")] == [1, 1]
    assert b"Second." in stored("fork") and b"Third." not in stored("fork")


def test_a_lost_item_is_reported_as_damage():
    chat, db = chat_of("First."), shared_database()
    db.execute("DELETE FROM history WHERE parent = ''")
    db.checkpointer().forget_tips()
    with pytest.raises(MemoryBanditError, match="damaged"):
        chat.step("Second.")
