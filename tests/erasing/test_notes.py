"""Correcting, erasing and dropping, on both databases."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from memory_bandit import Agent, Bank, InputError, load_agent
from memory_bandit.memory.search.purging import purge_erased
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import find_thread, thread_names
from memory_bandit.storage.transfer import transfer
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.memory.helpers import TopicEmbeddings
from tests.support.processes import ROOT, mbw, mbw_json, mbw_process
from tests.support.traces import KILLED
from tests.support.traces import traces as held

SECRETS = ("zq7731904", "zq5520871")
TALKER = Agent(workflows={"main": ["reply"]})


def traces(location):
    return held(location, SECRETS)


def vectors(bank):
    [path] = bank._db.derived_folder.glob("vectors/*.sqlite")
    with closing(sqlite3.connect(path)) as file:
        return file.execute("SELECT count(*) FROM vectors").fetchone()[0]


@pytest.fixture
def bank(location):
    """Its second note has had two secrets, and both versions were indexed and embedded."""
    bank = Bank("me", location, TopicEmbeddings())
    bank.add("Tea", "Likes tea.")
    note = bank.add("Passport", f"The number is {SECRETS[0]}.")
    bank.search("passport")
    bank.update(note, text=f"The number is {SECRETS[1]}.")
    bank.add("Bear", "Fears the bear.")
    bank.search("passport")
    assert traces(location) == set(SECRETS) and vectors(bank) == 4
    return bank


def say(location, thread, *replies, bank="me", agent=TALKER, message="Hi."):
    model = ScriptedModel(*replies, otherwise=obediently)
    return agent.run(message, thread=thread, bank=bank, db=location, model=model)


def test_get_and_update(location):
    bank = Bank("me", location)
    note = bank.add("Tea", "Likes tea.", keywords=["drink"], read_only=True)
    changed = bank.update("100000", text="Likes cocoa.", keywords=None, read_only=False)
    assert changed == bank.get(note) and changed["updated_at"] > changed["created_at"]
    assert (changed["title"], changed["keywords"], changed["read_only"]) == ("Tea", [], False)
    assert bank.search("cocoa") and not bank.search("drink")
    for attempt in (
        lambda: bank.get("7"),
        lambda: bank.update(note, txt=""),
        lambda: bank.erase("7"),
    ):
        with pytest.raises(InputError):
            attempt()


def test_erasing_leaves_no_trace_and_everything_else_readable(bank, location):
    say(location, "other", call("memory_read", memory_id="100000"))
    assert bank.erase("100001") == []
    assert traces(location) == set() and vectors(bank) == 2
    assert [note["title"] for note in bank.export()] == ["Tea", "Bear"]
    assert bank.search("tea")[0]["title"] == "Tea" and bank.add("", "New.") == "memory:100003"
    assert say(location, "other").reply and traces(location) == set()
    read_afresh = mbw_process("memory", "list", "--bank", "me", "--db", location, "--json")
    assert len(json.loads(read_afresh.stdout)) == 3


def test_a_deleted_note_is_kept_until_erased_and_its_quoters_are_named(bank, location):
    sharer = Agent(workflows={"main": ["reply"]}, shared_banks=["me"])
    say(location, "sharer", call("memory_read", memory_id="me:100001"), bank="own", agent=sharer)
    say(location, "reader", call("memory_words_search", search_str="passport"))
    say(location, "teller", message=f"The number is {SECRETS[0]}.")
    say(location, "deleter", call("memory_delete", memory_id="100001"))
    say(location, "stranger", call("memory_read", memory_id="100001"), bank="another")
    named = bank.erase("100001")
    assert named == ["reader", "sharer", "teller"] == bank.erase("100001")
    for thread in named:
        TALKER.delete(thread, db=location)
    assert bank.erase("100001") == [] and traces(location) == set()


def test_dropping_with_threads_forgets_a_customer_and_nobody_else(bank, location):
    say(location, "mine", agent=load_agent("assistant"), message=f"Is {SECRETS[1]} my passport?")
    fork_thread(bank._db, find_thread(bank._db, "mine"), 1, "fork")
    say(location, "theirs", call("memory_new", title="", text="Theirs."), bank="other")
    assert bank.drop(threads=True) == ["fork", "mine"]
    assert traces(location) == set() and bank.list() == [] and vectors(bank) == 0
    assert list(thread_names(bank._db).values()) == ["theirs"]
    assert say(location, "theirs", bank="other").reply and Bank("other", location).search("theirs")
    assert bank.get(bank.add("", "Anew."))["text"] == "Anew."


@pytest.mark.parametrize(
    ("command", "step"),
    [
        (["erase", "100001"], "purge"),
        (["drop", "--threads"], "delete_thread"),
        *(
            pytest.param(command, step, marks=pytest.mark.slow)
            for command, first in (
                (["erase", "100001"], "strike_out"),
                (["drop", "--threads"], "record_erasure"),
            )
            for step in (first, "forget_logs", "_delete_vectors", "wipe_free_space")
        ),
    ],
)
def test_the_same_command_finishes_a_killed_one(bank, location, step, command):
    say(location, "t", *[call("memory_read", memory_id="100001")] * ("drop" in command))
    arguments = ["memory", *command, "--bank", "me", "--db", str(location)]
    killed = subprocess.run([sys.executable, "-c", KILLED, step, *arguments], capture_output=True)
    assert killed.returncode == -9, killed.stderr
    bank.erase("100001") if "erase" in command else bank.drop(threads=True)
    assert traces(location) == set() and vectors(bank) == (2 if "erase" in command else 0)


def test_another_worker_purges_its_own_files(bank, location, tmp_path, monkeypatch):
    own = bank._db.derived_folder
    monkeypatch.setattr(bank._db, "derived_folder", tmp_path / "another worker")
    bank.erase("100001")
    monkeypatch.setattr(bank._db, "derived_folder", own)
    assert vectors(bank) == 4 and purge_erased(bank._db) and not purge_erased(bank._db)
    assert traces(location) == set() and vectors(bank) == 2


@pytest.mark.parametrize("how", ["erase", "drop"])
def test_a_copy_from_a_backup_brings_nothing_back(bank, location, tmp_path_factory, how):
    say(location, "t", message=SECRETS[0] if how == "drop" else "Hi.")
    path = tmp_path_factory.mktemp("elsewhere") / "backup.db"
    transfer(bank._db, backup := shared_database(path))
    bank.erase("100001") if how == "erase" else bank.drop(threads=True)
    transfer(backup, bank._db)
    assert traces(location) == set()
    if how == "erase":
        transfer(bank._db, backup)
        assert traces(path) == set() and len(Bank("me", path).list()) == 2


def test_a_threads_own_note_and_the_commands(tmp_path):
    where = ["--thread", "t"]
    say(None, "t", bank=None)
    (tmp_path.parent / "own.txt").write_text(SECRETS[0])
    mbw("memory", "import", tmp_path.parent / "own.txt", *where)
    assert mbw_json("memory", "edit", "1000", "--text", SECRETS[1], *where)["text"] == SECRETS[1]
    assert SECRETS[1] in mbw("memory", "show", "1000", *where).stdout
    assert mbw_json("memory", "erase", "1000", *where) == {"erased": "memory:1000", "threads": []}
    assert traces(None) == set() and say(None, "t", bank=None).reply
    assert "no bank 'me'" in mbw("memory", "drop", "--bank", "me", status=2).stderr


def test_a_note_of_a_format_1_bank_can_be_erased(tmp_path):
    path = shutil.copy(ROOT / "tests/fixtures/format_1.db", tmp_path)
    bank = Bank("shared", path)
    before = bank.export()
    bank.erase(before[0]["id"])
    assert bank.export() == before[1:]
    assert load_agent("maze").run(thread="old", db=path, max_turns=1).turns == 3


def test_dropping_a_mistyped_bank_warns_and_dropping_twice_does_not(tmp_path, caplog):
    bank = Bank("customer-17", tmp_path / "a.db", "none")
    bank.add("Tea", "Likes tea.")
    assert Bank("custmer-17", tmp_path / "a.db", "none").drop() == []
    assert "Did you mean 'customer-17'?" in caplog.text and len(bank.list()) == 1
    caplog.clear()
    assert bank.drop() == bank.drop() == [] and not caplog.text


def test_a_thread_that_has_a_short_text_of_its_own_has_not_met_the_note():
    bank = Bank("me", embeddings="none")
    key = bank.add("", "ok")
    say(None, "other", message="It was ok then.")
    say(None, "reader", call("memory_read", memory_id=key))
    assert bank.erase(key) == ["reader"]


def test_a_copy_clears_the_destinations_search_files_too(tmp_path):
    source, copy = Bank("me", embeddings="none"), tmp_path / "copy" / "mbw.db"
    key = source.add("Passport", f"The number is {SECRETS[0]}.")
    mbw("copy", copy)
    assert Bank("me", copy, "none").search("passport")
    source.erase(key)
    mbw("copy", copy)
    assert traces(copy) == set()


def test_the_name_of_a_file_that_was_imported_alone_goes_with_its_note(location, tmp_path_factory):
    (file := tmp_path_factory.mktemp("notes") / f"{SECRETS[0]}.md").write_text("Renew it.")
    bank = Bank("me", location, "none")
    bank.import_from(file)
    moved = file.rename(tmp_path_factory.mktemp("moved") / file.name)
    bank.import_from(moved, sync=True)
    bank.erase("memory:100000")
    assert traces(location) == set()


def test_a_fork_that_is_made_after_the_erasing_is_named_too():
    bank, db = Bank("me", embeddings="none"), shared_database()
    said, model = f"My passport is {SECRETS[0]}.", ScriptedModel(otherwise=obediently)
    load_agent("assistant").run(said, thread="t", bank="me", embeddings="none", model=model)
    assert bank.erase("memory:100000") == ["t"]
    fork_thread(db, find_thread(db, "t"), 1, "fork")
    mbw("delete", "t")
    assert bank.erase("memory:100000") == ["fork"]


def test_a_process_that_has_the_index_open_gives_it_up_at_its_next_search(tmp_path):
    bank = Bank("me", embeddings="none")
    key = bank.add("Passport", f"The number is {SECRETS[0]}.")
    bank.add("Tea", "Likes tea.")
    assert bank.search("passport")
    mbw_process("memory", "erase", key, "--bank", "me")
    assert bank.search("tea")
    with bank._memory.position.logs() as [log]:
        assert not len(log.catalog._index.with_phrase(SECRETS[0]))


def test_dropping_names_the_threads_that_read_it_as_a_shared_bank(caplog):
    (bank := Bank("me", embeddings="none")).add("Tea", "Likes tea.")
    sharer = Agent(workflows={"main": ["reply"]}, shared_banks=["me"])
    say(None, "reader", call("memory_read", memory_id="me:100000"), bank="own", agent=sharer)
    say(None, "idle", bank="own", agent=sharer)
    assert bank.drop(threads=True) == [] and caplog.text.endswith("quote it: reader\n")
