"""A cross-encoder, which reads a query with each of the best hits and scores them afresh."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory_bandit.common.redaction import redact
from memory_bandit.errors import InputError
from memory_bandit.models.failures import FatalModelError
from memory_bandit.models.local.running import Runner

LOCAL_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"

_PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
_MAX_TOKENS = 256
_LONGEST_QUERY = 400  # characters, so that the passage is read too


class Reranker:
    """It is loaded, and downloaded if need be, by the first search."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._loaded: Runner | None = None
        self._lock = threading.Lock()

    def can_read(self, query: str) -> bool:
        return self._runner().can_read(query)

    def scores(self, query: str, passages: Sequence[str]) -> NDArray[np.float64]:
        runner, query = self._runner(), query[:_LONGEST_QUERY]
        logits = [runner.run(runner.outputs[0], query, passage) for passage in passages]
        return np.array(logits, dtype=np.float64)[:, -1]

    def _runner(self) -> Runner:
        with self._lock:
            try:
                self._loaded = self._loaded or _load(self._name)
            except Exception as error:
                cause = redact(str(error)).strip()[:400]
                raise FatalModelError(f"Cannot load the reranker {self._name}: {cause}") from None
            return self._loaded


@lru_cache(maxsize=4)
def load_reranker(spec: str | None) -> Reranker | None:
    provider, _, name = str(spec or "none").strip().partition(":")
    if provider.lower() == "none":
        return None
    if provider.lower() != "local":
        raise InputError(f"Unknown reranker {spec!r}. Give none, local or local:OWNER/NAME.")
    if missing := [package for package in _PACKAGES if not find_spec(package)]:
        raise InputError(f"The reranker needs {missing[0]}: pip install '.[local]' in a clone")
    return Reranker(name.strip() or LOCAL_MODEL)


def _load(name: str) -> Runner:
    config = json.loads(_file(name, "config.json").read_text("utf-8-sig"))
    folder = _file(name, "tokenizer.json").parent
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        return Runner(folder, _file(name, "onnx/model.onnx"), _MAX_TOKENS)
    from safetensors.numpy import load_file

    from memory_bandit.models.local.bert_graph import cross_encoder

    weights = load_file(_file(name, "model.safetensors"))
    return Runner(folder, cross_encoder(weights, config), _MAX_TOKENS)


def _file(name: str, file: str) -> Path:
    """Return a model's file, from the hub's cache if it is there."""
    from huggingface_hub import hf_hub_download

    if (folder := Path(name).expanduser()).is_dir():
        return folder / file
    with suppress(OSError):
        return Path(hf_hub_download(name, file, local_files_only=True))
    return Path(hf_hub_download(name, file))
