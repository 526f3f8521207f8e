import sys
from types import SimpleNamespace

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_bandit.errors import Refusal
from memory_bandit.toolkit import SearchOptions, documents
from memory_bandit.toolkit.tools import search
from tests.support.strategies import any_text
from tests.tools.bench import call

FILLER = "Nothing of note happened that week. " * 200


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    (folder / "日本").mkdir(parents=True)
    (folder / "diary.md").write_text(f"{FILLER}The boiler was serviced in May. {FILLER}")
    (folder / "shop.TXT").write_text("Candles cost 100 yen.\r\n", encoding="utf-16")
    (folder / "日本" / "祭.md").write_text("夏祭りは八月三日に開かれます。", encoding="cp932")
    (folder / "empty.md").touch()
    return folder


def find(query, docs=None, web=False, lang="en"):
    return call(search, {"query": query}, world={"docs": docs and str(docs), "web": web}, lang=lang)


def test_the_best_passage_comes_first_in_english_and_japanese(docs):
    assert find("What does a candle cost?", docs).text == "(shop.TXT) Candles cost 100 yen."
    assert find("夏祭りはいつですか", docs).text.startswith("(日本/祭.md) 夏祭りは八月三日")
    first, *_ = find("which week was the boiler servicing", docs).text.split("\n\n")
    assert "The boiler was serviced in May." in first and len(first) < 1000


def test_a_changed_document_is_searched_as_it_now_stands(docs):
    assert find("lantern", docs).text == "No document matches. Try other words."
    (docs / "shop.TXT").write_text("Lanterns cost 900 yen.")
    assert "900 yen" in find("lantern", docs).text


def test_hidden_files_other_kinds_and_links_out_are_never_searched(docs):
    (docs / ".git").mkdir()
    for path in (".notes.md", ".git/notes.md", "keys.json", "../outside.md"):
        (docs / path).write_text("password")
    (docs / "link.md").symlink_to("../outside.md")
    (docs / "keys.md").symlink_to("keys.json")
    assert find("password", docs).text.startswith("No document matches")


def test_an_unreadable_document_is_named_and_a_lost_folder_is_an_error(docs):
    (docs / "scan.txt").write_bytes(b"\0\0\0\0")
    assert find("candle", docs).text.endswith("not readable text: scan.txt)")
    lost = find("candle", docs / "gone")
    assert not lost.ok and "gone is not a folder" in lost.text


def test_no_query_is_a_search_error(docs):
    @settings(derandomize=True, max_examples=100, deadline=None)
    @given(st.text("\"'*():^-?= \0ab1,熊→", max_size=8) | any_text(max_size=8))
    def check(query):
        assert find(f"{query} NEAR", docs).ok and find(f"{query}.", docs).ok

    check()


def test_by_default_nothing_is_searched(docs, monkeypatch):
    monkeypatch.chdir(docs)
    assert SearchOptions().model_dump() == {"docs": None, "web": False}
    assert SearchOptions(docs=".").docs == str(docs)
    with pytest.raises(Refusal, match="nowhere"):
        find("candle")


def test_options_that_cannot_work_are_refused_with_the_cause(docs, monkeypatch):
    def refusal(**options):
        with pytest.raises(pydantic.ValidationError) as error:
            SearchOptions(**options)
        return str(error.value)

    (docs / "bare").mkdir()
    monkeypatch.setitem(sys.modules, "ddgs", None)
    assert "is not a folder" in refusal(docs=docs / "diary.md")
    assert "no Markdown or text file" in refusal(docs=docs / "bare")
    assert "`web` extra" in refusal(web=True)
    monkeypatch.setattr(documents, "MAX_BYTES", 10)
    assert "more than 10 bytes" in refusal(docs=docs)
    monkeypatch.setattr(documents, "MAX_FILES", 2)
    assert "more than 2 files" in refusal(docs=docs)


@pytest.fixture
def web(monkeypatch):
    """A mock of ddgs, which answers by the query."""

    def text(query, region, max_results):
        if query != "tides":
            raise RuntimeError("No results found." if query == "zzz" else "rate limit")
        return [{"title": "Tides", "href": f"https://example.org/{region}", "body": "At noon."}]

    mock = SimpleNamespace(DDGS=lambda timeout: SimpleNamespace(text=text))
    monkeypatch.setitem(sys.modules, "ddgs", mock)


def test_the_web_is_searched_only_when_allowed(web, docs):
    assert find("tides", web=True, lang="ja").text == "(https://example.org/jp-jp) Tides: At noon."
    assert "example.org" not in find("tides", docs).text
    assert find("zzz", web=True).ok


def test_a_failing_web_search_is_an_error_that_keeps_what_the_documents_gave(web, docs):
    assert not find("candle", web=True).ok
    both = find("candle", docs, web=True)
    assert both.ok and "100 yen" in both.text and "rate limit" in both.text
