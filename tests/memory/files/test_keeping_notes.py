"""An import or a sync loses nothing, and touches only what has changed."""

from pathlib import Path

import pytest

from memory_bandit import Bank
from memory_bandit.memory.dates import day_in
from memory_bandit.memory.note import digest
from memory_bandit.storage.connect import shared_database


@pytest.fixture
def bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Bank("me", embeddings="none")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def texts(bank):
    return sorted(note["text"] for note in bank.list())


def revisions():
    return shared_database().rows("SELECT count(*) FROM bank_revisions")


@pytest.mark.parametrize("removed", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [("faq.csv", "id,text\n1,kept"), ("a.jsonl", '{"text": "kept"}'), (".old/b.md", "kept")],
)
def test_a_folders_sync_spares_what_it_does_not_read(bank, name, content, removed):
    write("vault/a.md", "document")
    bank.import_from(other := write(f"vault/{name}", content))
    if removed:
        other.unlink()
    bank.import_from("vault", sync=True)
    assert texts(bank) == ["document", "kept"]


def test_a_sync_of_unchanged_files_writes_nothing_and_keeps_a_persons_edits(bank):
    file = write("vault/2026-01-05.md", "---\ntags: [a]\n---\nText.")
    bank.import_from("vault", sync=True)
    bank.update("memory:100000", text="Mine.", keywords=["b"], created_at="2020-01-01")
    before = revisions()
    bank.import_from("vault", sync=True)
    assert revisions() == before
    file.write_text("---\ntags: [c]\n---\nText.")
    for _ in range(2):
        bank.import_from("vault", sync=True)
    [note] = bank.list()
    assert (note["text"], note["keywords"], note["created_at"][:4]) == ("Mine.", ["c"], "2020")
    assert revisions() == [(before[0][0] + 1,)]


@pytest.mark.parametrize("sync", [False, True])
def test_rows_that_differ_only_by_date_or_speaker_are_each_a_note_once(bank, sync):
    rows = "date,speaker,text\n2026-01-01,Ann,Pill\n2026-01-02,Ann,Pill\n2026-01-02,Bo,Pill\n"
    assert [bank.import_from(write("log.csv", rows), sync) for _ in range(2)] == [3, 0]
    assert bank.import_from(write("log.csv", f"{rows}2025-12-31,Ann,Pill\n"), sync) == 1
    assert len(bank.list()) == 4


def test_a_dated_row_that_an_earlier_release_imported_is_not_doubled(bank):
    note = {"id": "memory:100000", "title": "", "text": "Pill"}
    note["created_at"] = "2026-01-02T00:00:00.000000+00:00"
    old = {"op": "add", "notes": [note], "digests": [digest("", "", "", "Pill")]}
    bank._memory.position.write_all(lambda notes: [old])
    assert bank.import_from(write("log.csv", "date,text\n2026-01-01,Pill\n2026-01-02,Pill")) == 1


@pytest.mark.parametrize(
    "name",
    [
        "2026-03-04",
        "log2026-03-04",
        "2026_03_04 standup",
        "notes 2026.3.4",
        "2026 03 04",
        "20260304",
        "IMG_20260304_0930",
        "202603040930 idea",
        "4 March 2026",
        "04-Mar-2026",
        "March 4th, 2026",
        "mar_4_2026",
        "日記2026年3月4日",
    ],
)
def test_a_date_in_a_files_name(bank, name):
    bank.import_from(write(f"{name}.md", "Text."))
    assert bank.list()[0]["created_at"].startswith("2026-03-04T00")


@pytest.mark.parametrize(
    "name", ["03-04-2026", "2026-13-45", "2026-03", "order 12345678", "v1.2.3"]
)
def test_a_name_with_no_certain_day_gives_none(name):
    assert day_in(name) is None


def test_what_a_folder_leaves_out_is_named(bank, caplog):
    for name in ("a.md", "terms.PDF", "logo.png"):
        write(f"vault/{name}", "Text.")
    assert bank.import_from("vault") == 1
    assert caplog.messages[-1].endswith("Left out: terms.PDF")


def test_a_source_is_not_imported_twice_into_a_restored_bank(bank):
    Path("faq.csv").write_text("id,text\nfaq-1,Returns take 30 days.\n")
    bank.import_from("faq.csv")
    bank.export("me.jsonl")
    restored = Bank("restored", embeddings="none")
    assert [restored.import_from(path) for path in ("me.jsonl", "faq.csv")] == [1, 0]


def test_names_that_are_passed_over_and_a_misleading_suffix_are_warned_of(bank, caplog):
    Path("log.csv").write_text("Timestamp,role,text\n1700000000,Ana,Hi.\n1700000009,Bo,Hello.\n")
    bank.import_from("log.csv")
    assert caplog.messages[-1].endswith("passed over: ['role', 'timestamp']")
    bank.export("me.csv")
    assert "is JSON Lines" in caplog.messages[-1]
    caplog.clear()
    bank.export("me.jsonl")
    bank.import_from("me.jsonl")
    assert not caplog.messages
