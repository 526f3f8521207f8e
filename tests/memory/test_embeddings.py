import json

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from memory_bandit.errors import InputError
from memory_bandit.models import failures
from memory_bandit.models.embeddings import (
    GEMINI,
    check_embeddings,
    default_embeddings,
    load_embedder,
)
from memory_bandit.models.failures import FatalModelError
from tests.memory.helpers import memory_of, texts
from tests.support.gemini_standin import Fault, GeminiStandin


@pytest.fixture(autouse=True)
def two_quick_retries(monkeypatch):
    monkeypatch.setattr(failures, "BACKOFF_SECONDS", (0, 0))


@pytest.fixture
def gemini(monkeypatch):
    with GeminiStandin() as server:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        monkeypatch.setenv("GEMINI_API_KEY", "stand-in")
        yield server
        assert server.rejections == []


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("locl", "nearest name is local"),
        ("openai", "provider:model"),
        ("cohere:embed", "pip install"),
        (GEMINI, "need a key"),
        ("local:./no/such/folder", "neither a folder"),
        ("local:.", "tokenizer.json"),
    ],
)
def test_a_bad_spec_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        check_embeddings(spec)


def test_without_a_key_there_is_no_embedder():
    assert load_embedder(default_embeddings()) is None


def test_gemini_gets_prefixes_and_768_dimensions(db, gemini):
    embedder = load_embedder(default_embeddings())
    memory = memory_of(db, "a sword", "", embedder=embedder)
    assert gemini.requests == []
    assert memory.search.semantic("sword").by_meaning
    sent = [item for request in gemini.requests for item in request.body["requests"]]
    assert [item["content"]["parts"][0]["text"] for item in sent[:2]] == [
        "task: search result | query: sword",
        "title: none | text: a sword",
    ]
    assert {item["outputDimensionality"] for item in sent} == {768}


@pytest.mark.parametrize("fault", [Fault.RATE_LIMIT, Fault.OVERLOADED, Fault.DROP])
@pytest.mark.parametrize(("times", "by_meaning"), [(2, True), (3, False)])
def test_passing_faults_are_retried_and_then_words_stand_in(db, gemini, fault, times, by_meaning):
    gemini.queue(fault, times, retry_delay=0)
    found = memory_of(db, "a sword", embedder=load_embedder(GEMINI)).search.semantic("sword")
    assert (texts(found.hits), found.by_meaning) == (["a sword"], by_meaning)


@pytest.mark.parametrize("fault", [Fault.BAD_KEY, Fault.DAILY_QUOTA])
def test_lasting_faults_stop_the_search(db, gemini, fault):
    gemini.queue(fault)
    with pytest.raises(FatalModelError):
        memory_of(db, "a sword", embedder=load_embedder(GEMINI)).search.semantic("sword")


VOCABULARY = ["[UNK]", "bear", "tea", "query", ":"]


def message(*fields):
    """Protocol Buffers, from pairs of a field's number and its value."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    return b"".join(
        varint(n << 3) + varint(v)
        if isinstance(v, int)
        else varint(n << 3 | 2) + varint(len(v)) + v
        for n, v in fields
    )


@pytest.fixture
def folder(tmp_path):
    """An ONNX model whose state for a token is that token, one-hot."""
    size = len(VOCABULARY)
    table = message(
        (1, size), (1, size), (2, 1), (8, b"t"), (9, np.eye(size, dtype="<f4").tobytes())
    )
    gather = message((1, b"t"), (1, b"input_ids"), (2, b"states"), (4, b"Gather"))
    ids, states = (
        message((1, name), (2, message((1, message((1, kind))))))
        for name, kind in ((b"input_ids", 7), (b"states", 1))
    )
    graph = message((1, gather), (2, b"g"), (5, table), (11, ids), (12, states))
    (tmp_path / "model.onnx").write_bytes(message((1, 8), (7, graph), (8, message((2, 13)))))
    vocabulary = {word: number for number, word in enumerate(VOCABULARY)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(tmp_path / "tokenizer.json")
    return tmp_path


def tokens_in(folder, text, role):
    [vector] = load_embedder(f"local:{folder}").embed([text], role)
    return [VOCABULARY[place] for place in np.flatnonzero(vector)]


def test_a_local_model_takes_the_mean_and_sets_aside_what_it_cannot_read(folder):
    assert tokens_in(folder, "bear tea", "query") == ["bear", "tea"]
    assert tokens_in(folder, "熊 の 話", "query") == []


def test_a_local_model_s_own_pooling_and_prompts_are_used(folder):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    prompts = json.dumps({"prompts": {"query": "query: "}})
    (folder / "config_sentence_transformers.json").write_text(prompts)
    assert tokens_in(folder, "bear tea", "document") == ["bear"]
    assert tokens_in(folder, "bear tea", "query") == ["query"]


def test_a_damaged_local_model_is_a_clear_error(folder):
    (folder / "model.onnx").write_bytes(b"damaged")
    with pytest.raises(FatalModelError, match="Cannot load the embeddings local:"):
        tokens_in(folder, "bear", "query")
