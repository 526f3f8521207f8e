"""Perceiving and retrieving, through the engine, with a scripted model."""

import pytest
from langchain_core.embeddings import Embeddings

from memory_bandit import Agent, Event, InputError, Tile, load_agent
from memory_bandit.memory.associative.attention import ranked
from memory_bandit.memory.note import Note
from memory_bandit.memory.search.hits import Hit
from tests.memory.associative.worlds import Run, watcher

STOVE = Event("The stove is burning.", subject="stove", predicate="is", object="fire", poignancy=8)
COLD = Event("The stove has gone cold.")


def test_an_event_is_perceived_once_and_retrieved_later():
    kitchen = [Tile("town:home:kitchen:stove", events=[STOVE])]
    run = Run(watcher(kitchen, kitchen, [Event("Birds sing.")], [COLD]))

    note, _, _ = run.notes("event")
    assert (note.subject, note.predicate, note.object) == ("stove", "is", "fire")
    assert (note.poignancy, note.turn) == (8, 1)
    assert run.per_turn("retrieved") == {1: [], 3: [], 4: [note.id]}
    line = f"[{note.id}] The stove is burning. @town:home:kitchen:stove"
    assert line in run.briefing(4) and line in run.model.seen[-1].text
    assert len(run.model.seen) == 4, "one call a turn, so none for memory"
    assert run.memory.search.keyword_strength(["event"]) == {"stove": 1, "fire": 1}


def test_the_nearest_are_noticed_first_and_the_rest_next_turn():
    view = [Tile("w", distance=d, events=[Event(f"At {d}.")]) for d in (5, 1, 9, 2)]
    run = Run(watcher(view, view, view, attention=3))
    noted = [(note.turn, note.title) for note in run.notes("event")]
    assert noted == [(1, "At 1."), (1, "At 2."), (1, "At 5."), (2, "At 9.")]


def test_an_event_is_new_again_only_after_being_out_of_view():
    here, away = [COLD], []
    run = Run(watcher(here, here, here, here, away, here, away, away, here, away, retention=2))
    assert [note.turn for note in run.notes("event")] == [1, 9]


def test_what_is_no_longer_recent_leaves_the_state():
    run = Run(watcher([COLD], [], [], retention=1))
    assert run.state["perception"]["seen"] == {}


def test_an_expired_note_is_not_retrieved():
    run = Run(watcher([STOVE], [], [COLD], [Event("The stove is lit.")], expiry=2))
    first, second, _ = run.notes("event")
    assert (first.expiry, second.expiry) == (3, 5)
    assert run.per_turn("retrieved") == {1: [], 3: [first.id], 4: [second.id]}


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        ((1001, 0.3, 5), (1000, 1.0, 5)),  # relevance
        ((1001, 1.0, 2), (1000, 1.0, 9)),  # poignancy
        ((1000, 1.0, 5), (1001, 1.0, 5)),  # recency
        ((1000, 1.0, 6), (1099, 1.0, 5)),  # much newer outweighs a little more poignant
    ],
)
def test_ranking(worse, better):
    hits = [Hit(Note(f"memory:{n}", "", "", poignancy=p), s, "") for n, s, p in (worse, better)]
    assert ranked(hits, "memory:1100") == ranked(hits[::-1], "memory:1100") == hits[::-1]


def test_each_new_event_gets_a_share_of_the_size_limit():
    old = [Event(f"{thing} {number}") for thing in ("apple", "pear") for number in ("one", "two")]
    run = Run(watcher(old, [Event("apple"), Event("pear")], attention=4, retrieval_size=70))
    recalled = run.briefing(2).partition("This brings to mind:\n")[2]
    assert recalled.splitlines() == [
        "[memory:1001] apple two (turn 1)",
        "[memory:1003] pear two (turn 1)",
    ]


class Pets(Embeddings):
    def embed_query(self, text):
        pet = "cat" in text or "kitten" in text
        return [float(pet), float(not pet)]

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def test_with_embeddings_retrieval_goes_by_meaning_too():
    agent = watcher([Event("A cat naps."), Event("Rain falls.")], [Event("Some kitten mews.")])
    assert Run(agent, embeddings=Pets()).per_turn("retrieved")[2] == ["memory:1000"]


def test_a_chat_from_an_agent_file_perceives_messages_and_shares_them_in_a_bank(tmp_path):
    path = tmp_path / "friend.yaml"
    path.write_text("Associative:\n  Attention: 1\nworkflows:\n  main: [reply]\n")
    Run(load_agent(path), message="猫の名前はタマです。", bank="b", lang="ja")
    run = Run(load_agent(path), message="猫の名前は？", thread="other", bank="b", lang="ja")
    assert "思い出したこと:\n[memory:100000] 猫の名前はタマです。" in run.model.seen[0].text


def test_plain_dicts_do_as_well_as_the_classes():
    view = [{"address": "w : s", "events": [{"text": "Hail."}]}, {"text": "Thunder."}]
    assert [note.text for note in Run(watcher(view)).notes("event")] == ["Hail.\n@w:s", "Thunder."]


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (None, "must return a list of tiles and events, not NoneType"),
        ([COLD, Tile("a:b:c:d:e")], r"\[1\].address: must be world:sector:arena:object"),
        ([Tile("a::c")], "address: must be world"),
        ([Tile("w", events=[Event("x", poignancy=11)])], r"events\[0\].poignancy"),
        ([Tile("w", distance=float("nan"))], "distance"),
        ([Event(" ")], r"\[0\].text"),
        ([{"text": "x", "poignance": 2}], "poignance"),
        ([COLD] * 10_001, "more than 10,000"),
    ],
)
def test_a_bad_view_is_refused_with_its_place(view, message):
    with pytest.raises(InputError, match=message):
        Run(watcher(view))


def test_bad_options_are_refused_with_the_line_and_the_nearest_name(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("name: a\nassociative:\n  expiry: 5\n  atention: 2\n")
    with pytest.raises(InputError, match=r"a\.yaml:4: .*the nearest is 'attention'"):
        load_agent(path)
    with pytest.raises(InputError, match=r"associative\.attention"):
        Agent(associative={"attention": 0})
