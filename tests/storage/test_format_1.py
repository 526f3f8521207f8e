"""A database that the first release wrote stays usable."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from memory_bandit import Bank, load_agent
from memory_bandit.common.validation import validated
from memory_bandit.hosting.stored_threads import thread_result, thread_state
from memory_bandit.memory.store import Memory
from memory_bandit.state import State
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.lessons import read_lessons
from memory_bandit.storage.schema import TABLE_NAMES
from memory_bandit.storage.threads import find_thread
from memory_bandit.storage.transfer import transfer

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format_1.db"
ADDED_LATER = (
    "erasures",
    "listings",
    "attachments",
    "bank_users",
    "unsaved_events",
    "conversations",
    "thread_erasures",
    "children",
    "claims",
    "history",
)


@pytest.fixture
def old(tmp_path):
    with closing(open_database(shutil.copy(FIXTURE, tmp_path), create=False)) as db:
        yield db


def test_it_opens_whole(old):
    record = find_thread(old, "old")
    state = thread_state(old, record)
    assert state["stack"] and state["turns"] == 2, "stopped within its third turn"
    steps = [saved.metadata["step"] for saved in old.checkpointer().list(None)]
    assert steps == list(range(steps[0], -2, -1))
    events = load_agent("maze").ledger("old", db=old.location)
    assert [event["turn"] for event in events if event["type"] == "turn_start"][-3:] == [1, 2, 3]
    assert "■" in Memory(old, thread=record.id, head=state["notes"]).get("memory:9999").text
    [hit] = Bank("shared", old.location, embeddings="none").search("剣を先に", words=True)
    assert hit["title"] == "熊 and sword"
    assert any(read_lessons(old, "shared", "maze"))
    assert thread_result(old, fork_thread(old, record, 1, "new")).turns == 1


def test_it_resumes_to_the_goal(old):
    maze = load_agent("maze")
    before = maze.ledger("old", db=old.location)
    result = maze.run(thread="old", db=old.location)
    assert (result.status, result.score) == ("done", 100)
    assert maze.ledger("old", db=old.location)[: len(before)] == before


def test_a_copy_on_postgres_goes_on_as_the_original_does(old, postgres_url):
    with closing(open_database(postgres_url)) as db:
        transfer(old, db)
        for table in TABLE_NAMES:
            count = f"SELECT count(*) FROM {table}"
            assert db.rows(count) == old.rows(count), table
            assert table in ADDED_LATER or db.rows(count) != [(0,)], table
    maze, places = load_agent("maze"), (old.location, postgres_url)
    assert [maze.run(thread="old", db=place, max_turns=2).turns for place in places] == [4, 4]
    assert maze.ledger("old", db=places[0]) == maze.ledger("old", db=places[1])


def test_its_state_is_migrated_and_the_old_default_limit_is_lifted(old):
    state = thread_state(old, find_thread(old, "old"))
    validated(State, state, strict=True)
    limits = [
        entry["max_calls"] for entry in state["schedule"]["workflows"]["workflow:main"]["bandits"]
    ]
    assert set(limits) == {None} and state["settings"]["summary_threshold"] == 3000
