import json
from datetime import date

import pytest
from typer.testing import CliRunner

from memory_bandit import load_agent
from memory_bandit.cli.main import app
from memory_bandit.errors import InputError, ThreadBusyError
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id
from tests.memory.helpers import json_lines

NOTES = [
    {"id": "a", "title": "Tea", "text": "Aki likes green tea."},
    {"id": 2, "title": "熊\x1b[2J", "text": "洞窟に熊がいる。"},
]


def mbw(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def lines(*arguments):
    return [json.loads(line) for line in mbw(*arguments, "--json").stdout.splitlines()]


@pytest.fixture
def notes(tmp_path):
    return json_lines(tmp_path / "notes.jsonl", *NOTES)


def test_import_export_list_and_search_a_bank(notes, tmp_path):
    assert "indexing: 2 of 2" in mbw("memory", "import", notes, "--bank", "b").stderr
    assert lines("memory", "import", notes, "--bank", "b") == [{"added": 0, "skipped": 2}]
    assert [note["source_id"] for note in lines("memory", "export", "--bank", "b")] == ["a", "2"]
    listed = mbw("memory", "list", "--bank", "b").stdout
    assert listed == "memory:100001  {0}  熊\\u001b[2J\nmemory:100000  {0}  Tea\n".format(
        date.today()
    )

    queries = json_lines(tmp_path / "q.jsonl", *({"query": q} for q in ("熊はどこ", "", "teas?")))
    found = lines("memory", "search", "--bank", "b", "--queries", queries)
    assert [[hit["source_id"] for hit in hits] for hits in found] == [["2"], [], ["a"]]
    [hits] = lines("memory", "search", "tea OR 熊", "--words", "--top", 1, "--bank", "b")
    assert len(hits) == 1
    assert "words only" in mbw("memory", "search", "tea", "--bank", "b").stderr
    assert "Did you mean 'b'" in mbw("memory", "list", "--bank", "bb").stderr


def test_notes_imported_into_a_thread_are_there_when_it_goes_on(notes):
    load_agent("maze").run(thread="t", max_turns=2)
    with shared_database().lock_thread(thread_id("t")), pytest.raises(ThreadBusyError):
        mbw("memory", "import", notes, "--thread", "t")
    mbw("memory", "import", notes, "--thread", "t")
    mbw("fork", "t", "--turn", 1, "--as", "earlier")
    load_agent("maze").run(thread="t", max_turns=1)
    found = (lines("memory", "search", "aki", "--thread", name)[0] for name in ("t", "earlier"))
    assert [[hit["source_id"] for hit in hits] for hits in found] == [["a"], []]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["list"], "either --bank"),
        (["list", "--bank", "b", "--thread", "t"], "either --bank"),
        (["search", "--bank", "b"], "either a QUERY"),
        (["search", "--bank", "b", "--queries", "notes.jsonl"], r"notes\.jsonl:1: expected"),
        (["import", "missing.jsonl", "--bank", "b"], "No such file"),
        (["import", "notes.jsonl", "--bank", "b", "--embeddings", "locl"], "local"),
    ],
)
def test_bad_input(notes, monkeypatch, arguments, message):
    monkeypatch.chdir(notes.parent)
    with pytest.raises(InputError, match=message):
        mbw("memory", *arguments)
