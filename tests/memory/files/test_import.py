import json
from pathlib import Path

import pytest

from memory_bandit.agents.bank import Bank
from memory_bandit.errors import InputError
from memory_bandit.memory.files.import_export import exported, import_notes
from memory_bandit.memory.files.reading import read_notes
from memory_bandit.memory.note import MAX_TEXT
from memory_bandit.memory.starting_notes import notes_from_path
from memory_bandit.models.failures import FatalModelError
from tests.memory.helpers import TopicEmbeddings, json_lines, memory_of

EXPORT = Path(__file__).parents[1] / "fixtures" / "export-1.jsonl"
RECORDS = [json.loads(line) for line in EXPORT.read_text(encoding="utf-8").splitlines()]
ADDED_SINCE = dict.fromkeys(["superseded_by", "speaker", "valid_until"]) | {
    "pinned": False,
    "quote": None,
    "format": 3,
}


@pytest.fixture
def bank(tmp_path):
    return Bank("b", tmp_path / "mbw.db", "none")


def test_an_export_of_format_1_comes_back_whole(either_db):
    for memory in (memory_of(either_db), memory_of(either_db, thread=None, bank="b")):
        assert import_notes(memory, read_notes(EXPORT)) == (2, 0, 0, 0)
        assert [exported(note) for note in memory.notes()] == [
            record | ADDED_SINCE for record in RECORDS
        ]


def test_links_and_evidence_follow_a_note_whose_id_is_taken(bank):
    bank.add("Mine", "here first")
    assert [bank.import_from(EXPORT), bank.import_from(EXPORT)] == [2, 0]
    mine, bear, thought = bank.export()
    assert (mine["text"], bear["id"], thought["id"]) == (
        "here first",
        "memory:100003",
        RECORDS[1]["id"],
    )
    assert thought["text"] == "Take the sword before [memory:100003]."
    assert thought["evidence"] == ["memory:100003"]


def test_a_repeat_adds_nothing_even_after_an_edit(db, tmp_path):
    same = [{"id": 1, "text": "ok"}, {"id": "b", "text": "ok"}, {"text": "ok"}, {"text": "ok"}]
    batch = read_notes(json_lines(tmp_path / "n.jsonl", *same))
    memory = memory_of(db)
    assert import_notes(memory, batch) == (3, 1, 0, 0)
    memory.append("memory:1000", "\nkeyword: edited")
    assert import_notes(memory, batch) == (0, 4, 0, 0)
    assert [note.source_id for note in memory.notes()] == ["1", "b", None]


def test_a_bank_from_python(bank, tmp_path):
    first = bank.add("Tea", "Aki likes green tea.", keywords=["drink"])
    second = bank.add("Cat", "Aki has a cat.")
    assert [note["id"] for note in bank.list()] == [second, first]
    [hit] = bank.search("aki NOT cat", words=True)
    assert list(hit)[:5] == ["id", "source_id", "title", "snippet", "score"]
    assert bank.search("What does Aki drink?", top=1) == [hit]
    bank.export(tmp_path / "out.jsonl")
    assert bank.import_from(tmp_path / "out.jsonl") == 0
    with pytest.raises(InputError, match="text"):
        bank.add("Long", "x" * (MAX_TEXT + 1))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "cut', "not valid JSON"),
        ('{"text": "a",', "not valid JSON"),
        ('["a"]', "expected an object"),
        ('{"title": "t", "body": "b"}', '"text" is missing'),
        ('{"text": ["a"]}', "text: "),
        ('{"text": "a", "poignancy": 0}', "poignancy: "),
        ('{"text": "a", "created_at": "soon"}', "created_at: "),
        ('{"text": "a", "format": 4}', "newer release"),
        ('{"id": "memory:5", "text": "b"}', "also the id on line 1"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_line_is_named_and_nothing_is_imported(bank, tmp_path, line, cause):
    path = tmp_path / "n.jsonl"
    path.write_text(f'{{"id": "memory:5", "text": "a"}}\n\n{line}\n{{"text": "z"}}\n')
    with pytest.raises(InputError, match=rf"n\.jsonl:3: .*{cause}"):
        bank.import_from(path)
    assert bank.export() == []


@pytest.mark.parametrize("name", ["manual.PDF", "prices.xlsx"])
def test_a_format_that_is_not_read_is_named_as_the_cause(bank, tmp_path, name):
    (tmp_path / name).write_bytes(b"%PDF-1.7")
    with pytest.raises(InputError, match=f"{name}: this format is not read"):
        bank.import_from(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize("layout", ["{}\r\n\r\n{}", "[\r\n{},\r\n{}\r\n]\r\n"])
def test_files_as_people_save_them(tmp_path, encoding, layout):
    record = '{"Title": "熊の話", "TEXT": "森に住む動物です。", "extra": 1}'
    (tmp_path / "n.json").write_bytes(layout.format(record, record).encode(encoding))
    batch = read_notes(tmp_path / "n.json")
    assert [one.fields for one in batch] == [{"title": "熊の話", "text": "森に住む動物です。"}] * 2


def test_a_folder_of_documents(tmp_path):
    files = {
        "a.MD": "\n# Returns\n\nThirty days.\n",
        "b.md": "---\ntitle: Shipping\ntags: [post, 2026]\n---\nTwo days.",
        "sub/long.txt": "A paragraph.\n\n" * 9000,
        "empty.txt": " \n",
        "photo.png": "\0",
        ".git/HEAD.txt": "hidden",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    returns, shipping, *long = notes_from_path(tmp_path)
    assert (returns.title, returns.source_id, returns.read_only) == ("Returns", "a.MD", True)
    assert (shipping.text, shipping.keywords) == ("Two days.", ["post", "2026"])
    assert [note.title for note in long] == ["long (1/2)", "long (2/2)"]
    assert sum(note.text.count("A paragraph.") for note in long) == 9000


def test_an_import_stands_when_the_embedder_fails(tmp_path, caplog):
    model = TopicEmbeddings()
    model.failure = FatalModelError("bad key")
    bank = Bank("b", tmp_path / "mbw.db", model)
    assert bank.import_from(EXPORT) == 2
    assert "bad key" in caplog.text
    model.failure = None
    assert bank.search("blade", top=1)[0]["title"] == "Arm first"
