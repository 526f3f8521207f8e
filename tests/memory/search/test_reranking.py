"""The reranker, on a tiny BERT with seeded weights. `benchmarks/recall.py` runs the real one."""

import json
import math

import numpy as np
import pytest
from safetensors.numpy import save_file

from memory_bandit import Bank, InputError, MemoryBanditError
from memory_bandit.models.reranking import Reranker, load_reranker

WORDS = ["[UNK]", "[CLS]", "[SEP]", "cat", "dog", "sleeps", "eats", "sofa"]
WIDTH, HEADS, LAYER = 16, 2, "bert.encoder.layer.0"
DENSE = [
    *(f"{LAYER}.attention.self.{part}" for part in ("query", "key", "value")),
    *(f"{LAYER}.{part}.dense" for part in ("attention.output", "intermediate", "output")),
    "bert.pooler.dense",
]
NORMED = ["bert.embeddings", f"{LAYER}.attention.output", f"{LAYER}.output"]


@pytest.fixture(scope="module")
def weights():
    sizes = {"word": len(WORDS), "position": 256, "token_type": 2}
    shapes = {f"bert.embeddings.{kind}_embeddings.weight": (n, WIDTH) for kind, n in sizes.items()}
    for name, width in {**dict.fromkeys(DENSE, WIDTH), "classifier": 1}.items():
        shapes |= {f"{name}.weight": (width, WIDTH), f"{name}.bias": (width,)}
    for name in NORMED:
        shapes |= {f"{name}.LayerNorm.{part}": (WIDTH,) for part in ("weight", "bias")}
    random = np.random.default_rng(0)
    drawn = {name: random.normal(0, 0.3, shape).astype("f4") for name, shape in shapes.items()}
    return {name: one + name.endswith("LayerNorm.weight") for name, one in drawn.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, weights):
    folder = tmp_path_factory.mktemp("reranker")
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    config |= {"num_hidden_layers": 1, "num_attention_heads": HEADS}
    (folder / "config.json").write_text(json.dumps(config))
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 100, "vocab": {w: n for n, w in enumerate(WORDS)}}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": model,
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def plain_bert(weights, query, passage):
    """The same network in floating point, written apart from the graph."""

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normed(x, name):
        standard = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    parts = [["[CLS]", *query.split(), "[SEP]"], [*passage.split(), "[SEP]"]]
    words = [WORDS.index(word) for part in parts for word in part]
    kinds = [kind for kind, part in enumerate(parts) for _ in part]
    places = {"word": words, "position": list(range(len(words))), "token_type": kinds}
    x = sum(weights[f"bert.embeddings.{kind}_embeddings.weight"][at] for kind, at in places.items())
    x = normed(x, NORMED[0])
    q, k, v = (dense(x, name).reshape(len(x), HEADS, -1).swapaxes(0, 1) for name in DENSE[:3])
    odds = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS))
    attended = (odds / odds.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
    x = normed(x + dense(attended, DENSE[3]), NORMED[1])
    wide = dense(x, DENSE[4])
    wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
    x = normed(x + dense(wide, DENSE[5]), NORMED[2])
    return dense(np.tanh(dense(x[0], DENSE[6])), "classifier")[0]


def test_the_graph_scores_a_pair_as_the_plain_network_does(folder, weights):
    passages = ["cat", "dog eats", "sofa sofa sleeps cat", "eats eats eats dog sofa"]
    expected = [plain_bert(weights, "cat sleeps", passage) for passage in passages]
    assert np.ptp(expected) > 0.06
    assert Reranker(str(folder)).scores("cat sleeps", passages) == pytest.approx(expected, abs=0.02)


def test_it_reorders_hits_but_leaves_a_query_that_it_cannot_read(folder, monkeypatch):
    plain, bank = (Bank("me", embeddings="none", rerank=one) for one in (None, f"local:{folder}"))
    for text in ("cat", "cat sleeps sofa dog eats", "猫が寝る", "猫が食べる場所"):
        plain.add("", text)
    assert {hit["id"] for hit in bank.search("cat")} == {hit["id"] for hit in plain.search("cat")}
    first = plain.search("cat")[0]["id"]
    monkeypatch.setattr(Reranker, "scores", lambda _, query, texts: np.arange(len(texts)) * 1.0)
    assert bank.search("cat")[-1]["id"] == first
    assert bank.search("猫") == plain.search("猫")


def test_a_wrong_name_or_folder_is_explained(tmp_path):
    with pytest.raises(InputError, match="Give none, local"):
        load_reranker("cohere")
    with pytest.raises(MemoryBanditError, match=r"Cannot load the reranker.*config\.json"):
        load_reranker(f"local:{tmp_path}").can_read("cat")
