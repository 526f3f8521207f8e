import random

import pytest

from memory_bandit.errors import ModelError
from memory_bandit.memory.note import Note
from memory_bandit.memory.search.vectors import PIECE_BYTES, pieces
from memory_bandit.models.embeddings import load_embedder
from memory_bandit.models.failures import FatalModelError
from tests.memory.helpers import TopicEmbeddings, memory_of, texts


@pytest.fixture
def model():
    return TopicEmbeddings()


def test_meaning_finds_what_words_miss_and_words_decide_between_equals(db, model):
    notes = ["a bear by the river", "a bear in the cave", "green tea", "a sword"]
    search = memory_of(db, *notes, embedder=load_embedder(model)).search
    hits, by_meaning = search.semantic("any blade?")
    assert (texts(hits), by_meaning) == (["a sword"], True)
    assert texts(search.semantic("which beast lives near rivers?").hits) == notes[:2]


def test_without_an_embedder_questions_still_find_notes_in_both_languages(db):
    notes = [
        "She was painting sunsets.",
        "日本の首都は東京である。",
        "熊は (3, 7) にいた",
        "7 or 3",
    ]
    search = memory_of(db, *notes).search
    asked = ["What did she paint?", "日本の首都はどこ？", "座標 (3,7) の周辺"]
    assert [search.semantic(query).hits[0].note.text for query in asked] == notes[:3]
    assert search.semantic("zebra") == ([], False)


def test_writes_embed_nothing_and_a_text_is_embedded_once(db, model):
    memory = memory_of(db, *(f"tea {n}" for n in range(150)), embedder=load_embedder(model))
    assert model.batches == []
    memory.search.semantic("drink")
    memory.replace("memory:1000", "tea", "sword")
    assert texts(memory.search.semantic("blade", top=1).hits) == ["sword 0"]
    assert memory_of(db, "tea 7", thread="u", embedder=load_embedder(model)).search.semantic("tea")
    assert list(map(len, model.batches)) == [100, 50, 1]


def test_the_end_of_a_long_note_is_found(db, model):
    long = "Nothing happened today. " * 400 + "At last, the exit."
    memory = memory_of(db, long, "tea", embedder=load_embedder(model))
    assert texts(memory.search.semantic("goal").hits) == [long]
    assert max(len(text) for text in model.batches[0]) <= PIECE_BYTES


@pytest.mark.parametrize("text", ["あいう。" * 900, "x" * 5000, "word " * 999, "😀" * 999])
def test_pieces_hold_the_whole_text(text):
    cut = [piece.removeprefix("T\n") for piece in pieces(Note("memory:1", "T", text))]
    assert "".join("".join(cut).split()) == "".join(text.split())
    assert max(len(piece.encode()) for piece in cut) <= PIECE_BYTES


@pytest.mark.parametrize("other", [TopicEmbeddings("other"), TopicEmbeddings(padding=3)])
def test_a_change_of_embedder_embeds_again(db, model, other):
    first = memory_of(db, "a sword", "tea", embedder=load_embedder(model))
    first.search.semantic("drink")
    second = memory_of(db, head=first.head, embedder=load_embedder(other))
    assert texts(second.search.semantic("blade").hits) == ["a sword"]
    assert other.batches == [["a sword", "tea"]]


def test_a_failing_embedder_loses_no_note(db, model):
    model.failure = ModelError("not answering")
    memory = memory_of(db, "a sword", embedder=load_embedder(model))
    hits, by_meaning = memory.search.semantic("sword")
    assert (texts(hits), by_meaning) == (["a sword"], False)
    assert memory.statistics()["variance_of_all"] is None
    model.failure = FatalModelError("bad key")
    memory = memory_of(db, head=memory.head, embedder=load_embedder(model))
    with pytest.raises(FatalModelError):
        memory.search.semantic("sword")
    model.failure = None
    assert texts(memory.search.semantic("blade").hits) == ["a sword"]


def test_variances(db, model):
    memory = memory_of(db, "bear", "beast", "tea", "drink", embedder=load_embedder(model))
    assert memory.statistics()["variance_of_last_read"] is None
    memory.read("memory:1000")
    memory.read("memory:1001")
    figures = memory.statistics()
    assert figures["variance_of_last_read"] == 0
    assert figures["variance_of_all"] == pytest.approx(0.5 / 1.01, abs=0.001)


def conversation():
    chance = random.Random(2)
    notes = []
    for topic in range(30):
        words = [f"topic{topic}word{n}" for n in range(8)]
        notes += [" ".join(chance.sample(words, 4)) for _ in range(6)]
    notes[92] += " where did you travel"
    notes[93] += " to Kyoto"
    return notes


def test_a_reply_is_found_through_the_question_before_it(db):
    hits, _ = memory_of(db, *conversation()).search.semantic("travel", top=3)
    assert hits[0].note.text.endswith("travel")
    assert any(text.endswith("Kyoto") for text in texts(hits))


def test_unrelated_neighbours_lend_nothing(db):
    shuffled = random.Random(3).sample(conversation(), 180)
    assert len(memory_of(db, *shuffled).search.semantic("travel").hits) == 1


def test_keywords_come_by_likeness_then_company_then_strength(db, model):
    notes = ["keyword: bear, cave", "keyword: tea", "more\nkeyword: tea", "keyword: moss"]
    memory = memory_of(db, *notes)
    memory.seed([], ["Dead End"])
    scored = memory.search.keywords("where is the bear?")
    assert [word for word, _ in scored] == ["bear", "cave", "tea", "moss", "dead end"]
    assert 1 >= scored[0][1] > scored[1][1] > scored[2][1] > scored[3][1] > scored[4][1] >= 0
    with_meaning = memory_of(db, head=memory.head, embedder=load_embedder(model))
    assert [word for word, _ in with_meaning.search.keywords("a beast", 2)] == ["bear", "cave"]
