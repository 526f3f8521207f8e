"""A thread whose state has format 10 goes on learning."""

import shutil
from pathlib import Path

from memory_bandit.hosting.stored_threads import thread_state
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.lessons import read_lessons
from memory_bandit.storage.threads import find_thread
from memory_bandit.testing import ObedientModel
from tests.fixtures.make_format_10 import DIARY

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format_10.db"


def test_the_thread_and_its_bank_add_to_what_they_had_learned(tmp_path):
    db = shared_database(path := shutil.copy(FIXTURE, tmp_path))
    assert "unnoted_since" in thread_state(db, find_thread(db, "old"))["counters"]
    DIARY.run(thread="old", model=ObedientModel(), db=path, max_turns=2)
    evidence = thread_state(db, find_thread(db, "old"))["learning"]["evidence"]
    assert [evidence] == read_lessons(db, "b", "diary")
    assert [rows[-1][:2] for rows in evidence.values()] == [[6, 3]]
