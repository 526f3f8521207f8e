import random
from contextlib import closing

import pytest

from memory_bandit.errors import InputError, Refusal, StorageError
from memory_bandit.memory.note import MAX_TEXT, StartingNote
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.note_tables import copy_thread_notes, delete_thread_notes
from tests.memory.helpers import all_texts, memory_of, texts


def revisions(db):
    return db.rows("SELECT count(*) FROM note_revisions")[0][0]


def test_ids_skip_the_nine_thousands_and_are_never_reused(db):
    memory = memory_of(db)
    memory.seed([StartingNote("", "how to", 9998), StartingNote("", "last", 8998)])
    assert [memory.add("", "a"), memory.add("", "b")] == ["memory:8999", "memory:10000"]
    memory.delete("memory:10000")
    assert memory.add("", "c") == "memory:10001"


def test_starting_notes_take_the_free_numbers(db):
    memory = memory_of(db)
    memory.seed([StartingNote("", "a"), StartingNote("", "b", 1000), StartingNote("", "c")])
    assert [note.id for note in memory.notes()] == ["memory:1001", "memory:1000", "memory:1002"]
    with pytest.raises(InputError, match="1000"):
        memory.seed([StartingNote("", "again", 1000)])


def test_a_replayed_step_writes_nothing_twice(either_db):
    before = memory_of(either_db, "first").head
    heads = set()
    for _ in range(2):
        memory = memory_of(either_db, "second", head=before)
        memory.append("memory:1000", "!")
        memory.read("memory:1000")
        heads.add(memory.head)
    assert len(heads) == 1
    assert revisions(either_db) == 4
    assert memory.get("1000").access_count == 1
    assert all_texts(memory) == ["first!", "second"]


def test_a_fork_has_its_own_past_and_outlives_its_source(either_db):
    source = memory_of(either_db, "past")
    head = source.head
    source.add("", "future")
    copy_thread_notes(either_db, "t", "fork", head)
    delete_thread_notes(either_db, "t")
    fork = memory_of(either_db, "another future", thread="fork", head=head)
    assert all_texts(fork) == ["past", "another future"]
    assert revisions(either_db) == 2


def test_any_text_survives(either_db, location):
    head = memory_of(either_db, "nul \0 quote ' 熊 \ud800").head
    with closing(open_database(location)) as again:
        assert all_texts(memory_of(again, head=head)) == ["nul \0 quote ' 熊 \ufffd"]


def test_every_head_of_a_branching_history_finds_exactly_its_own_notes(either_db):
    chance = random.Random(4)
    states = [(None, {})]
    for step in range(120):
        head, before = chance.choice(states[-6:] if chance.random() < 0.8 else states)
        memory, notes = memory_of(either_db, head=head), dict(before)
        target = chance.choice([None, *notes])
        if target is None or chance.random() < 0.4:
            notes[memory.add("", f"note v{step}")] = f"note v{step}"
        elif chance.random() < 0.7:
            memory.replace(target, notes[target], f"note v{step}")
            notes[target] = f"note v{step}"
        else:
            memory.delete(target)
            del notes[target]
        states.append((memory.head, notes))
        for hits in (memory.search.words("note", 999), memory.search.semantic("note", 999).hits):
            assert {hit.note.id: hit.note.text for hit in hits} == notes
        stale = set(before.values()) - set(notes.values())
        assert not any(memory.search.words(text) for text in stale)


def test_access_counts_belong_to_their_moment(db):
    memory = memory_of(db, "a", "b")
    earlier = memory.head
    memory.read("memory:1000", 0.3)
    memory.count_hits(["memory:1000", "memory:1001"])
    assert [note.access_count for note in memory.notes()] == [0.4, 0.1]
    assert memory.statistics()["mean_access_of_less_read_half"] == 0.1
    assert memory.statistics()["variance_of_all"] is None
    assert memory_of(db, head=earlier).get("1000").access_count == 0


def test_a_refused_write_changes_nothing(db):
    memory = memory_of(db, "a" * 1000)
    head = memory.head
    with pytest.raises(Refusal, match="too_long"):
        memory.replace("memory:1000", "a", "b" * MAX_TEXT)
    with pytest.raises(InputError, match="poignancy"):
        memory.add("", "x", poignancy=11)
    assert (memory.head, revisions(db)) == (head, 1)


def test_kinds_expiry_and_keyword_strength(db):
    memory = memory_of(db, "bear note", turn=3)
    event = memory.add("", "bear seen", kind="event", expiry=5, keywords=["Bear"], object="cave")
    memory.add("", "bear feared", kind="thought", keywords=["bear", "fear"], evidence=[event])
    assert (memory.get(event).turn, memory.backlinks(event)) == (3, ["memory:1002"])
    assert memory.search.keyword_strength(["event"]) == {"bear": 1}
    assert memory.search.keyword_strength(["thought"]) == {"bear": 1, "fear": 1}
    assert texts(memory.search.words("cave")) == ["bear seen"]
    for turn, found in ((5, ["bear seen"]), (6, [])):
        later = memory_of(db, head=memory.head, turn=turn)
        assert texts(later.search.semantic("bear", kinds=["event"]).hits) == found
        assert [note.text for note in later.recent(9, ["event"])] == found


def test_backlinks_and_keywords_follow_edits(db):
    memory = memory_of(db, "target", "see [memory:1000]\nkeyword: old")
    assert memory.backlinks("memory:1000") == ["memory:1001"]
    assert memory.search.keyword_strength() == {"old": 1}
    memory.replace("memory:1001", "[memory:1000]\nkeyword: old", "[keyword: new]")
    assert memory.backlinks("memory:1000") == []
    assert memory.search.keyword_strength() == {"new": 1}


@pytest.mark.parametrize(
    ("change", "message"), [('{"format": 5}', "newer release"), ('{"format', "damaged")]
)
def test_an_unreadable_log_is_refused(db, change, message):
    db.execute("INSERT INTO note_revisions VALUES ('t', 'h', NULL, '', ?)", [change])
    with pytest.raises(StorageError, match=message):
        memory_of(db, head="h").notes()
    with pytest.raises(StorageError, match="missing"):
        memory_of(db, head="other").notes()


def test_deleting_a_note_takes_its_marks_back_or_hands_them_on(db):
    memory = memory_of(db)
    first = memory.add("", "Osaka")
    second = memory.add("", "Kyoto", [first])
    third = memory.add("", "Tokyo", [second])
    memory.delete(second)
    assert memory.get(first).superseded_by == third
    memory.delete(third)
    assert memory.get(first).superseded_by is None
