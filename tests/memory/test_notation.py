import pytest

from memory_bandit.memory.markup import keywords_in, links_in, misspelled_links, relinked
from memory_bandit.memory.note import note_id
from memory_bandit.memory.starting_notes import harness_notes
from memory_bandit.prompts import LANGUAGES, Wording


@pytest.mark.parametrize(
    "spelling",
    [9998, 9998.0, "9998", "[memory:9998]", " Memory: 9998 ", "ｍｅｍｏｒｙ：９９９８", "#9998"],
)
def test_spellings_of_one_id(spelling):
    assert note_id(spelling) == "memory:9998"


@pytest.mark.parametrize("value", ["plan", "", None, True, 1.5, "workflow:1000", "9" * 5000, [1]])
def test_what_is_no_id(value):
    assert note_id(value) is None


@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("keyword:狼", ["狼"]),
        ("text\nkeyword: 見えない扉、北側探索, x=3ライン", ["見えない扉", "北側探索", "x=3ライン"]),
        ("a [keyword: Dead  End] b [keyword: ＭＡＰ]", ["dead end", "map"]),
        ("- **Keywords:** wall, (4, 2), wall.", ["wall", "(4, 2)"]),
        ("キーワード：罠，宝", ["罠", "宝"]),
        ("the keyword: is mentioned in passing", []),
        ("keyword:\nthe next line", []),
    ],
)
def test_keywords(text, keywords):
    assert keywords_in(text) == keywords


def test_links_alone_and_in_lists():
    text = "[memory:1001] [memory:1002, 1003] [memory:1004, memory:1001] [memory:my_map] memory:7"
    assert links_in(text) == [f"memory:{number}" for number in (1001, 1002, 1003, 1004)]
    assert misspelled_links(text) == ["memory:my_map"]


def test_relinking_changes_links_only():
    swap = {"memory:1": "memory:2", "memory:2": "memory:1"}
    assert relinked("1 [memory:1, 2, 3] 2", swap) == "1 [memory:2, 1, 3] 2"


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_samples_in_the_how_to_notes_add_nothing(lang):
    notes = harness_notes(Wording(lang))
    assert [(note.number, note.read_only) for note in notes] == [
        (number, True) for number in (9998, 9997, 9995, 9994)
    ]
    assert [keywords_in(note.text) + links_in(note.text) for note in notes] == [[]] * 4
