import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from memory_bandit.memory.search import catalog
from memory_bandit.memory.search.vectors import vector_cache
from memory_bandit.models.embeddings import load_embedder
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.note_tables import delete_thread_notes
from tests.memory.helpers import TopicEmbeddings, memory_of, texts


def derived_bytes(db):
    return b"".join(path.read_bytes() for path in db.derived_folder.rglob("*.sqlite*"))


def overwrite(folder):
    for path in folder.rglob("*.sqlite*"):
        path.unlink()
        path.write_bytes(b"not a database" * 999)


def block(folder):
    shutil.rmtree(folder)
    folder.write_text("a file where the folder should be")


@pytest.mark.parametrize("harm", [shutil.rmtree, overwrite, block])
def test_search_gives_the_same_whatever_befalls_the_index(db, harm):
    embedder = load_embedder(TopicEmbeddings())
    memory = memory_of(db, "a bear", "bear and sword", "tea", embedder=embedder)
    for word in ("one", "two", "three"):
        memory.append("memory:1002", f" bear {word}")
        before = memory.search.semantic("bear blade")
    harm(db.derived_folder)
    vector_cache.cache_clear()
    with closing(open_database(db.location)) as again:
        search = memory_of(again, head=memory.head, embedder=embedder).search
        assert search.semantic("bear blade") == before


def test_superseded_versions_do_not_pile_up(db, monkeypatch):
    monkeypatch.setattr(catalog, "_SPARE_DOCS", 3)
    memory = memory_of(db, "xqzzy 0")
    assert memory.search.words("xqzzy")
    memory.replace("memory:1000", "xqzzy", "note")
    for step in range(10):
        memory.replace("memory:1000", str(step), str(step + 1))
        assert texts(memory.search.words("note")) == [f"note {step + 1}"]
    assert b"xqzz" not in derived_bytes(db)


def test_a_deleted_thread_leaves_no_words_behind(db):
    for thread in ("here", "elsewhere"):
        assert memory_of(db, f"xqzzy{thread}1", thread=thread).search.words(f"xqzzy{thread}1")
    delete_thread_notes(db, "here")
    db.execute("DELETE FROM note_revisions")  # as another worker would
    assert b"xqzzyhere" not in derived_bytes(db)
    assert b"xqzzyelsewhere" in derived_bytes(db)
    with closing(open_database(db.location)) as again:
        memory_of(again)
    assert b"xqzzy" not in derived_bytes(db)


WRITER = """
import sys
from memory_bandit.memory.store import Memory
from memory_bandit.storage.connect import open_database
memory = Memory(open_database(sys.argv[1]), thread=sys.argv[2], head=None, bank="b")
for step in range(int(sys.argv[3])):
    memory.add("", f"note {sys.argv[2]}x{step}")
    assert memory.search.words(f"{sys.argv[2]}x{step}")
    print(step, flush=True)
"""


def test_writers_that_are_killed_and_run_again_leave_each_note_once(db):
    def start(name, steps):
        command = [sys.executable, "-c", WRITER, db.location, name, str(steps)]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    with start("a", 80) as victim, start("b", 80) as survivor:
        for _ in range(20):
            victim.stdout.readline()
        victim.kill()
        survivor.communicate()
    with start("a", 80) as resumed:
        resumed.communicate()
    assert (survivor.returncode, resumed.returncode) == (0, 0)
    found = texts(memory_of(db, thread=None, bank="b").search.words("note", top=999))
    assert sorted(found) == sorted(f"note {name}x{step}" for name in "ab" for step in range(80))
