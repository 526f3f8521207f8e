"""A report holds no more of a bank's note than the thread's ledger does."""

import json

import pytest

from memory_bandit import Agent, Bank, Task
from memory_bandit.memory.associative.spatial import Event
from memory_bandit.testing import ScriptedModel, call
from tests.views.report.threads import contents_of, reported, talker

SECRET = "xyzzy-4417"
FAR = f"{'Nothing more to say. ' * 60}{SECRET}"  # out of any snippet's reach


@pytest.fixture
def bank(db):
    return Bank("team", db, "none")


@pytest.fixture
def run(db):
    def play(*replies, agent=None, **choices):
        model = ScriptedModel(*replies, otherwise="Done.")
        choices = {"bank": "team", "embeddings": "none", **choices}
        (agent or talker()).run("Hi", thread="t", db=db, model=model, **choices)

    return play


@pytest.fixture
def bank_notes(db, tmp_path):
    """Those in the report, by id. The secret must be nowhere in it."""

    def made():
        assert SECRET not in json.dumps(Agent().ledger("t", db=db))
        path = reported(db, "t", tmp_path)
        assert SECRET not in path.read_text(encoding="utf-8")
        return {note["id"]: note for note in contents_of(path)["notes"]["shown"] if note["in_bank"]}

    return made


def gist(note):
    return note["seen"], note["title"], note["text"]


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_a_note_is_as_it_was_read_and_brings_no_linked_one(bank, run, bank_notes, lang):
    target = bank.add(SECRET, SECRET)
    text = f"Read me.\nSee [{target}]."
    wanted = bank.add("Refunds (EU)", text)
    bank.add(SECRET, f"{SECRET} links to [{wanted}].")
    run(call("memory_read", memory_id=wanted), lang=lang)
    bank.update(wanted, title=SECRET, text=SECRET)
    notes = bank_notes()
    assert list(notes) == [wanted]
    assert (*gist(notes[wanted]), notes[wanted]["links"]) == (
        "read",
        "Refunds (EU)",
        text,
        [target],
    )


@pytest.mark.parametrize("tool", ["memory_list_recent", "memory_list_random"])
def test_a_listed_note_has_only_its_title(bank, run, bank_notes, tool):
    listed = bank.add("Re: an address", f"{SECRET}\nkeyword: {SECRET}")
    run(call(tool))
    assert gist(bank_notes()[listed]) == ("title", "Re: an address", "")


@pytest.mark.parametrize("tool", ["memory_words_search", "memory_semantic_search"])
def test_a_found_note_has_only_its_snippet(bank, run, bank_notes, tool):
    found = bank.add("Parcels", f"Parcels go by ship. {FAR}")
    run(call(tool, search_str="ship"))
    seen, title, text = gist(bank_notes()[found])
    assert (seen, title, text[:19], text[-1]) == ("snippet", "Parcels", "Parcels go by ship.", "…")


def test_a_shared_banks_notes_are_held_to_the_same(db, run, bank_notes):
    handbook = Bank("hand book", db, "none")
    handbook.add("Parcels", f"Parcels go by ship. {FAR}")
    handbook.add("Index", "See [memory:100000].")
    search = call("memory_words_search", search_str="ship")
    read = call("memory_read", memory_id="hand book:100001")
    run(search, read, agent=talker(shared_banks=["hand book"]), bank=None)
    found, index = bank_notes().values()
    assert (found["id"], found["seen"]) == ("hand book:100000", "snippet")
    assert (index["seen"], index["links"]) == ("read", [found["id"]])


def test_what_the_thread_wrote_is_there_without_what_others_did(bank, run, bank_notes):
    theirs, mine, gone = bank.add("Theirs", SECRET), "memory:100001", "memory:100002"
    run(
        call("memory_new", title="Mine", text="One cat."),
        call("memory_append_string", memory_id=mine, string_to_append="One dog."),
        call("memory_update_string", memory_id=mine, from_str="cat", to_str="hen"),
        call("memory_append_string", memory_id=theirs, string_to_append="Checked."),
        call("memory_new", title="Gone", text="Soon."),
        call("memory_delete", memory_id=gone),
    )
    bank.update(mine, text=SECRET)
    assert {key: gist(note) for key, note in bank_notes().items()} == {
        theirs: ("snippet", "", "Checked."),
        mine: ("written", "Mine", "One hen.\nOne dog."),
    }


def test_a_kept_message_is_there(run, bank_notes):
    run(agent=talker({"tool_name": "/sys/keep_message", "args": {}}))
    assert [gist(note) for note in bank_notes().values()] == [("written", "", "Hi")]


def test_perceived_and_recalled_notes_are_there(db, run, bank_notes):
    def seeing(text):
        return talker(task=Task(perceive=lambda view: [Event(text=text)]), associative=True)

    choices = {"db": db, "bank": "team", "embeddings": "none", "model": ScriptedModel("Done.")}
    seeing(f"A bear sleeps. {FAR}").run("Hi", thread="other", **choices)
    run(agent=seeing("A bear wakes."))
    run(agent=seeing("A bear leaves."))
    recalled, noticed, _ = bank_notes().values()
    assert (recalled["seen"], "A bear sleeps." in recalled["text"]) == ("snippet", True)
    assert noticed["text"].count("A bear wakes.") == 1
