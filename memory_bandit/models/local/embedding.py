"""Sentence embeddings on the CPU, from an ONNX model on the Hugging Face hub or in a folder."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory_bandit.errors import InputError
from memory_bandit.models.local.running import Runner

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_LIMITS = "sentence_bert_config.json"
_PROMPTS = "config_sentence_transformers.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_MAX_TOKENS = 512

# Families whose conventions are in their model cards alone: (query, document) prefixes.
_SEARCH = "Represent this sentence for searching relevant passages: "
_KNOWN_PREFIXES = {
    r"\be5\b": ("query: ", "passage: "),
    r"bge-\w+-en|arctic-embed|mxbai-embed": (_SEARCH, ""),
    r"nomic-embed": ("search_query: ", "search_document: "),
    r"ruri-v3": ("検索クエリ: ", "検索文書: "),
}
_KNOWN_FIRST_TOKEN = "bge-|arctic-embed|mxbai-embed"


def model_identity(name: str) -> str:
    """Return what tells this model's vectors from another's.

    A folder's changes with its weights.
    """
    folder = Path(name).expanduser()
    if folder.is_dir():
        weights = _weights_in(folder).stat()
        return f"{folder.resolve()}@{weights.st_size}.{weights.st_mtime_ns}"
    if not _HUB_NAME.fullmatch(name):
        raise InputError(f"local:{name} is neither a folder nor an owner/model name on the hub.")
    return name


class LocalModel:
    def __init__(self, name: str) -> None:
        folder = Path(name).expanduser()
        family = folder.resolve().name.lower()
        folder = folder if folder.is_dir() else _download(name)
        longest = _settings(folder / _LIMITS).get("max_seq_length") or _MAX_TOKENS
        self._runner = Runner(folder, _weights_in(folder), min(longest, _MAX_TOKENS))
        outputs = self._runner.outputs
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._token = pooled_token(folder, family)
        self._prefixes = dict(zip(("query", "document"), prefixes(folder, family), strict=True))

    def encode(self, texts: Sequence[str], role: str) -> NDArray[np.float32]:
        vectors = np.stack([self._vector(self._prefixes[role] + text) for text in texts])
        if role == "query":
            vectors[[not self._runner.can_read(text) for text in texts]] = 0
        return vectors

    def _vector(self, text: str) -> Any:
        states = self._runner.run(self._output, text)
        if states.ndim == 1:
            return states
        return states.mean(axis=0) if self._token is None else states[self._token]


def pooled_token(folder: Path, family: str) -> int | None:
    """Return the token whose state stands for the text, or None for the mean of all."""
    pooling = _settings(folder / _POOLING)
    if not pooling:
        return 0 if re.search(_KNOWN_FIRST_TOKEN, family) else None
    if pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls":
        return 0
    if pooling.get("pooling_mode_lasttoken") or pooling.get("pooling_mode") == "lasttoken":
        return -1
    return None


def prefixes(folder: Path, family: str) -> tuple[str, str]:
    """Return what the model was trained to see before a query, and before a document."""
    prompts = _settings(folder / _PROMPTS).get("prompts") or {}
    if any(prompts.values()):
        return prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
    known = (pair for pattern, pair in _KNOWN_PREFIXES.items() if re.search(pattern, family))
    return next(known, ("", ""))


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}


def _weights_in(folder: Path) -> Path:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / "tokenizer.json").is_file():
        raise InputError(f"{folder} must hold tokenizer.json, and {' or '.join(_WEIGHTS)}.")
    return weights


def _download(name: str) -> Path:
    """Return the model's folder in the hub's cache.

    Once the weights are there, no network is needed.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    tokenizer = try_to_load_from_cache(name, "tokenizer.json")
    if isinstance(tokenizer, str):
        with suppress(InputError):
            _weights_in(Path(tokenizer).parent)
            return Path(tokenizer).parent
    folder = Path(hf_hub_download(name, "tokenizer.json")).parent
    for optional in (_POOLING, _LIMITS, _PROMPTS, "onnx/model.onnx_data"):
        with suppress(EntryNotFoundError):
            hf_hub_download(name, optional)
    for weights in _WEIGHTS:
        with suppress(EntryNotFoundError):
            hf_hub_download(name, weights)
            return folder
    cure = "Name a model that has ONNX weights, as those under Xenova/ do"
    raise FileNotFoundError(f"no {' or '.join(_WEIGHTS)} could be downloaded. {cure}.")
