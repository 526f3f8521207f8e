import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory_bandit.memory.search.hits import snippet
from tests.memory.helpers import memory_of, texts
from tests.support.strategies import any_text

NOTES = {
    "bear": "Two bears guard the dead-end at (4, 2).",
    "sword": "The ＳＷＯＲＤ lies at (14,2), by the café.",
    "熊": "北の洞窟で熊を見つけた。x=3ラインは壁。",
    "剣": "剣は南の行き止まり（４，２）にある。「？」は不明。",
    "order": "The end is dead ahead, or not: 1,000 steps. x=30",
}


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("熊", "熊"),
        ("洞窟で熊", "熊"),
        ("洞熊", ""),
        ("BEAR", "bear"),
        ("ear", ""),
        ("sword cafe", "sword"),
        ("sword, bear", ""),
        ("sword or bear?", "bear sword"),
        ("熊　ＯＲ　剣", "熊 剣"),
        ("熊OR剣", "熊 剣"),
        ("(4,2)", "bear 剣"),
        ("(4,2) AND (南 OR 東)", "剣"),
        ("(4,2) 行き止まり OR (x=3 OR (9,9))", "剣 熊"),
        ("x=3ライン", "熊"),
        ("x = 3", "熊"),
        ("dead end", "bear order"),
        ('"dead end"', "bear"),
        ("“dead end", "bear"),
        ("dead NOT bear", "order"),
        ("dead -bear", "order"),
        ("NOT (the OR 熊)", "剣"),
        ('"or not"', "order"),
        ("「？」", "剣"),
        ("1,000", "order"),
        ("((熊 OR", "熊"),
        (") AND 熊)", "熊"),
        ("OR NOT ()", ""),
        ("'; DROP TABLE docs; --", ""),
        ("(" * 900 + "熊", "熊"),
    ],
)
def test_a_query_is_read_as_it_was_meant(db, query, found):
    memory = memory_of(db, *NOTES.values())
    assert sorted(texts(memory.search.words(query))) == sorted(NOTES[key] for key in found.split())


def test_a_phrase_does_not_run_from_the_title_into_the_text(db):
    memory = memory_of(db)
    memory.add("dead", "end")
    assert (len(memory.search.words("dead end")), memory.search.words('"dead end"')) == (1, [])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Coral key - snake lock \r\n\r\nStone key\n", "Coral key - snake lock / Stone key"),
        ("It rains.\nIt is cold,\nand dark", "It rains. It is cold, and dark"),
        ("鉄の鍵\n骨の鍵。\n紙の鍵", "鉄の鍵 / 骨の鍵。 紙の鍵"),
    ],
)
def test_a_snippet_keeps_the_items_of_a_list_apart(text, line):
    assert snippet(text) == line


def test_hits_are_ranked_and_the_snippet_shows_the_match(db):
    long = "Nothing here. " * 200 + "The stories mention a bear. " + "Nor here. " * 200
    memory = memory_of(db, "a bear", long, "my bear")
    memory.add("Bear", "a bear")
    hits = memory.search.words("bear")
    assert [hit.note.id[-1] for hit in hits] == ["3", "2", "0", "1"]
    [hit] = memory.search.words("story bear")
    assert "The stories mention a bear." in hit.snippet
    assert len(hit.snippet) < 210


WORDS = ["red", "fox", "foxglove", "7", "77", "熊", "剣", "の", "ル", "(1,2)", "(11,2)", "□"]


def random_query(chance, depth=0):
    """A query's text, and a plain test of a note's list of words."""
    form = chance.choice(["phrase"] * (depth + 1) + ["NOT", " OR ", " AND ", " "])
    if form == "phrase":
        run = chance.choices(WORDS, k=chance.choice([1, 1, 2]))
        text = f'"{" ".join(run)}"' if len(run) > 1 else run[0]
        text = chance.choice([text, text.upper(), full_width(text)])
        return text, lambda words: any(words[at : at + len(run)] == run for at in range(len(words)))
    left, in_left = random_query(chance, depth + 1)
    if form == "NOT":
        return f"NOT {left}", lambda words: not in_left(words)
    right, in_right = random_query(chance, depth + 1)
    join = any if form == " OR " else all
    return f"({left}{form}{right})", lambda words: join([in_left(words), in_right(words)])


def full_width(text):
    return "".join(chr(ord(one) + 0xFEE0) if "!" <= one <= "~" else one for one in text)


def test_it_agrees_with_a_plain_matcher(db):
    chance = random.Random(1)
    notes = [chance.choices(WORDS, k=chance.randint(1, 9)) for _ in range(60)]
    written = [
        "".join(f" {word.replace(',', ', ')} " if word.isascii() else word for word in words)
        for words in notes
    ]
    search = memory_of(db, *written).search
    for _ in range(400):
        query, holds = random_query(chance)
        expected = [f"memory:{1000 + at}" for at, words in enumerate(notes) if holds(words)]
        found = [key for hit in search.words(query, top=99) for key in (hit.note.id, *hit.copies)]
        assert sorted(found) == expected, query


PIECES = st.sampled_from([*'"()*^:-+,「」\0\ud800 ', " OR ", " NOT ", "NEAR(", "熊", "\u0301"])


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(text=st.lists(PIECES | any_text(max_size=4), max_size=12).map("".join))
def test_no_string_raises_as_a_note_or_as_a_query(db, text):
    search = memory_of(db, "熊", text).search
    hits = search.words(text) + search.semantic(text).hits
    assert all(0 <= hit.score <= 1 for hit in hits)
    assert search.words("熊")
