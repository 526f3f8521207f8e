"""What a search must tell apart, and what it must not repeat."""

import numpy as np
import pytest

from memory_bandit import Agent, Bank, InputError
from memory_bandit.memory.store import Memory
from memory_bandit.models.reranking import load_reranker
from memory_bandit.testing import ScriptedModel, call
from tests.support.states import of_type


def results(*calls, bank="me", **agent):
    agent = Agent(workflows={"main": ["reply"]}, **agent)
    thread = agent.run("Hi.", bank=bank, model=ScriptedModel(*calls, "Done.")).thread
    return [event["result"] for event in of_type(agent.ledger(thread), "tool")]


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("C++", "She writes C++ at work every day", "Vitamin C"),
        ("c#", "He has written C# for years now", "C++"),
        ("3.11", "We run version 3.11 now in production", "We run 11.3"),
        ("2026-03-04", "The dentist is on 2026-03-04 in town", "Vet 2026-04-03"),
        ("user_id", "The column user_id is the key here", "id of a user"),
        ("किताब", "यह किताब अच्छी है और बहुत पुरानी", "कुतुब"),
        ("كتاب", "هذا كِتَاب جديد جدا", "كاتب"),
        ("What is it?", "What it is, nobody knows", "a ? tile"),
    ],
)
def test_words_and_identifiers_stay_whole(query, wanted, other):
    bank = Bank("me")
    note = bank.add("", wanted)
    bank.add("", other)
    assert bank.search(query)[0]["id"] == note


@pytest.mark.parametrize("words", [False, True])
def test_copies_are_one_hit_that_names_the_others(words):
    bank = Bank("me")
    bank.add("Allergy", "Never any almond drink, in any amount at all.")
    ids = [
        bank.add("Drink", text)
        for text in ["Likes cocoa as a drink."] * 40 + ["likes COCOA as a drink"]
    ]
    cocoa, allergy = bank.search("drink", top=2, words=words)
    assert (cocoa["id"], cocoa["copies"], allergy["title"]) == (ids[-1], ids[-2::-1], "Allergy")


def test_a_write_names_the_near_copy_that_exists():
    texts = [
        "The user likes hot cocoa as an evening drink",
        "The user likes hot cocoa as evening drink",
    ]
    written = results(
        *(call("memory_new", title="", text=t) for t in [*texts, "The user likes tea"])
    )
    assert ["memory:100000 says nearly" in result for result in written] == [False, True, False]


def test_the_harness_own_notes_pad_nothing():
    asked = call("memory_semantic_search", search_str="What is my dog called")
    semantic, words = results(asked, call("memory_words_search", search_str="upkeep"))
    assert semantic.startswith("No note") and "memory:9994" in words


def test_a_shared_bank_is_current_read_only_and_apart_from_the_private_one():
    handbook = Bank("handbook")
    first = handbook.add("Returns", "Returns take 30 days. See [memory:100001].")
    Bank("me").add("Mine", "My returns are late.")
    Bank("other").add("Theirs", "Their returns are secret.")
    handbook.update(first, text="Returns take 14 days. See [memory:100001].")
    found, read, *refused = results(
        call("memory_semantic_search", search_str="returns"),
        call("memory_read", memory_id="[handbook:100000]"),
        call("memory_delete", memory_id="handbook:100000"),
        call("memory_append_string", memory_id="handbook:100000", string_to_append="x"),
        call("memory_new", title="", text="Returns are free.", supersedes=["handbook:100000"]),
        shared_banks=["handbook"],
    )
    assert "[handbook:100000] Returns" in found and "[memory:100000] Mine" in found
    assert "secret" not in found and "14 days. See [handbook:100001]" in read
    assert all("read-only" in result for result in refused)
    assert handbook.get(first)["access_count"] == 0 and len(Bank("me").list()) == 1
    assert (
        "14 days"
        in results(
            call("memory_words_search", search_str="days"), bank=None, shared_banks="handbook"
        )[0]
    )


def test_a_reranker_reorders_the_best_hits(db):
    class Shortest:
        def can_read(self, query):
            return query.isascii()

        def scores(self, query, passages):
            return -np.array([len(passage) for passage in passages], dtype=float)

    for reranker, query, best in (
        (None, "tea", 0),
        (Shortest(), "tea", 1),
        (Shortest(), "tea 茶", 0),
    ):
        memory = Memory(db, thread=None, head=None, bank="me", reranker=reranker)
        texts = ["tea tea tea and more tea", "tea"]
        for text in texts:
            memory.add("", text)
        assert memory.search.semantic(query).hits[0].note.text == texts[best]
    with pytest.raises(InputError, match="Unknown reranker"):
        Bank("me", rerank="locl")


@pytest.mark.slow
def test_the_local_reranker_prefers_the_passage_that_answers():
    passages = ["Berlin has many museums.", "About 3.6 million people live in Berlin."]
    scores = load_reranker("local").scores("How many people live in Berlin?", passages)
    assert scores[1] > 0 > scores[0]


def test_a_mistyped_shared_bank_is_warned_of(caplog):
    Bank("handbook").add("Returns", "Returns take 30 days.")
    results(shared_banks=["handbook"])
    assert not caplog.text
    results(shared_banks=["handbok"])
    assert "'handbok'" in caplog.text and "Did you mean 'handbook'?" in caplog.text


def test_a_person_who_gives_a_shared_id_is_told_the_plain_one():
    Bank("handbook").add("Returns", "Returns take 30 days.")
    with pytest.raises(InputError, match="ask the bank 'handbook' for memory:100000"):
        Bank("me").get("handbook:100000")
    with pytest.raises(InputError, match="ask the bank 'handbook' for memory:100000"):
        Bank("handbook").erase("handbook:100000")


def test_keywords_may_be_one_text_as_in_a_file():
    bank = Bank("me")
    assert bank.get(bank.add("", "Tea.", keywords="green, hot"))["keywords"] == ["green", "hot"]


def test_kept_questions_that_tell_nothing_come_after_what_answers_them():
    bank = Bank("me")
    told = ["I take warfarin with my breakfast.", "Why does my Vespa take so long to start?"]
    for text in [*told, "Which bus do I take?", "What medication do I take?"]:
        bank.add("", text, kind="chat")
    hits = [hit["snippet"] for hit in bank.search("Which pills do I take?")]
    assert (sorted(hits[:2]), len(hits)) == (told, 4)
    bank.add("", "Which pills do I take?")  # in a note that somebody wrote, a question is content
    assert bank.search("Which pills do I take?")[0]["snippet"] == "Which pills do I take?"
