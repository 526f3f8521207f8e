"""Notes, queries and vaults as people keep them."""

import json

import pytest

from memory_bandit import Bank, InputError
from memory_bandit.memory.files.incoming import _warn_of_dates
from memory_bandit.memory.files.reading import read_queries
from tests.support.processes import mbw, mbw_json


def imported(path, text, encoding="utf-8"):
    path.write_text(text, encoding)
    Bank("me").import_from(path)
    return Bank("me").export()


@pytest.mark.parametrize("title", ["Plan: part two", '"Plan: part two"'])
def test_a_files_name_date_and_title_are_kept_and_searchable(tmp_path, title):
    text = f"---\nTitle: {title}\nDate: 8 May 2023\nTags: [a, b]\n---\nBody."
    [note] = imported(tmp_path / "boiler-service.md", text)
    assert (note["title"], note["keywords"]) == ("Plan: part two", ["a", "b"])
    assert note["created_at"][:10] == note["updated_at"][:10] == "2023-05-08"
    assert Bank("me").search("boiler") and Bank("me").search("service", words=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'Title,Text,Tags,Date\nTea,"""Hot"" tea, please",a;b,2024-01-02\n'),
        (
            "a.csv",
            'My notes\n\ntitle;text;keywords;created_at\nTea;"""Hot"" tea, please";a, b;2024/1/2\n',
        ),
        ("a.tsv", 'title\ttext\ttags\tdate\tid\nTea\t"Hot" tea, please\ta,b\t2024-01-02\t\n'),
    ],
)
def test_a_table_of_notes(tmp_path, name, text):
    [note] = imported(tmp_path / name, text, "utf-16")
    assert (note["title"], note["text"]) == ("Tea", '"Hot" tea, please')
    assert (note["keywords"], note["created_at"][:10]) == (["a", "b"], "2024-01-02")


def test_a_chatgpt_export_gives_the_messages_that_the_user_saw(tmp_path):
    def node(parent, role, *parts):
        message = {"author": {"role": role}, "create_time": 1.7e9, "content": {"parts": parts}}
        return {"parent": parent, "message": message}

    mapping = {
        "root": {"parent": None, "message": None},
        "a": node("root", "system", "Be kind."),
        "b": node("a", "user", {"asset_pointer": "x"}, "I keep bees."),
        "dropped": node("b", "assistant", "A first try."),
        "c": node("b", "assistant", "How nice."),
    }
    export = [{"title": "Bees", "mapping": mapping, "current_node": "c"}]
    notes = imported(tmp_path / "conversations.json", json.dumps(export, indent=1))
    assert [(note["title"], note["text"]) for note in notes] == [
        ("User: Bees", "I keep bees."),
        ("Assistant: Bees", "How nice."),
    ]
    assert {(note["kind"], note["created_at"][:10]) for note in notes} == {("chat", "2023-11-14")}
    with pytest.raises(InputError, match=r"json:1: not a conversation"):
        imported(tmp_path / "bad.json", '[{"mapping": {"a": {"message": 1}}}]')


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", "tea\n\n[a] b\n"),
        ("q.json", '["tea", {"Query": "[a] b"}]'),
        ("q.csv", "query\ntea\n[a] b"),
    ],
)
def test_queries(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_queries(tmp_path / name) == ["tea", "[a] b"]


def test_a_detected_encoding_is_told_and_a_named_one_is_not(tmp_path):
    text = "Возврат принимается в течение тридцати дней."
    (path := tmp_path / "a.csv").write_bytes(f"title,text\nВозврат,{text}\n".encode("cp1251"))
    told = mbw("memory", "import", path, "--bank", "me").stderr
    assert "a.csv" in told and "cp1251" in told and "--encoding" in told
    (path := tmp_path / "b.txt").write_bytes("熊".encode("cp932"))
    assert "--encoding" in mbw("memory", "import", path, "--bank", "me", status=2).stderr
    assert (
        "cp932" not in mbw("memory", "import", path, "--bank", "me", "--encoding", "cp932").stderr
    )
    assert [note["text"] for note in Bank("me").export()] == [text, "熊"]


def test_a_synced_vault_follows_its_edits_and_deletions_and_touches_nothing_else(tmp_path):
    vault, other, bank = tmp_path / "vault", tmp_path / "other", Bank("me")
    for folder in (vault, other):
        folder.mkdir()
        for name in "abc":
            (folder / f"{name}.md").write_text(f"{folder.name} {name}")
        bank.import_from(folder)
    bank.add("", "My own.")
    bank.update("100002", text="vault c, corrected")
    (vault / "a.md").write_text("---\ntags: x\n---\nvault a, edited")
    (vault / "b.md").rename(vault / "d.md")
    done = mbw_json("memory", "import", vault, "--sync", "--bank", "me")
    assert done == {"added": 1, "skipped": 1, "updated": 1, "deleted": 1}
    texts = [note["text"] for note in bank.export()]
    assert texts[:2] == ["vault a, edited", "vault c, corrected"] and len(texts) == 7
    (vault / "a.md").write_text("vault a")
    moved = vault.rename(tmp_path / "moved")
    assert bank.import_from(moved, sync=True) == 1, "an edit during a move makes a new note"
    for file in moved.iterdir():
        file.unlink()
    bank.import_from(moved, sync=True)
    assert len(bank.list()) == 5


def test_an_edit_that_is_taken_back_is_followed_too(tmp_path):
    for text in ("one", "two", "one"):
        (tmp_path / "a.jsonl").write_text(json.dumps({"id": "x", "text": text}))
        Bank("me").import_from(tmp_path / "a.jsonl", sync=True)
        assert [(n["id"], n["text"]) for n in Bank("me").list()] == [("memory:100000", text)]


def test_a_sync_leaves_a_note_that_came_from_another_folder_with_the_same_file(tmp_path):
    bank = Bank("me")
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.md").write_text("The same.")
        bank.import_from(tmp_path / name, sync=True)
    (tmp_path / "second" / "x.md").unlink()
    bank.import_from(tmp_path / "second", sync=True)
    assert [note["text"] for note in bank.list()] == ["The same."]


def test_a_spreadsheets_dates_are_read_or_warned_of(tmp_path, caplog):
    bank, sheet = Bank("me"), tmp_path / "notes.csv"
    sheet.write_text("Text,Created At\nA,2021/3/4 9:30\n")
    bank.import_from(sheet)
    assert bank.list()[0]["created_at"].startswith("2021-03-0")
    _warn_of_dates.cache_clear()
    sheet.write_text("Text,Date\nB,3/4/2021\nC,5/6/2021\n")
    assert bank.import_from(sheet) == 2
    assert caplog.text.count('"date" holds a value that is no date') == 1


def test_a_folders_sync_covers_a_file_of_it_that_was_synced_alone(tmp_path):
    bank, file = Bank("me"), tmp_path / "vault" / "r.md"
    file.parent.mkdir()
    for days, path in [(30, file.parent), (60, file), (60, file.parent), (90, file.parent)]:
        file.write_text(f"{days} days")
        bank.import_from(path, sync=True)
    assert [note["text"] for note in bank.list()] == ["90 days"]
