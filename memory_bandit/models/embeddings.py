"""Turns an embeddings spec into an `Embedder`. Nothing heavy happens until a text is embedded."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from memory_bandit.common.redaction import redact
from memory_bandit.common.waiting import run_sync, wait_on_thread
from memory_bandit.errors import InputError, MemoryBanditError, ModelError, closest
from memory_bandit.models.failures import FatalModelError, request_timeout, with_retries
from memory_bandit.models.local.embedding import LocalModel, model_identity
from memory_bandit.models.providers import gemini_route, has_gemini_key

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

GEMINI = "google_genai:gemini-embedding-2"
GEMINI_DIMENSIONS = 768
LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"

# What `init_embeddings` imports for each provider, so that a spec is checked without importing.
_PACKAGES = {
    "azure_ai": "langchain_azure_ai",
    "azure_openai": "langchain_openai",
    "bedrock": "langchain_aws",
    "cohere": "langchain_cohere",
    "google_genai": "langchain_google_genai",
    "google_vertexai": "langchain_google_vertexai",
    "huggingface": "langchain_huggingface",
    "local": "huggingface_hub onnxruntime tokenizers",
    "mistralai": "langchain_mistralai",
    "ollama": "langchain_ollama",
    "openai": "langchain_openai",
}
_EXTRAS = ("local", "ollama", "openai")
_ROUTING_VARIABLES = ("GOOGLE_", "GEMINI_", "OPENAI_", "OLLAMA_", "MBW_TIMEOUT")
_IDENTIFYING = ("model", "model_name", "model_id", "size", "dimensions", "output_dimensionality")

Role = Literal["query", "document"]
Matrix = NDArray[np.float32]
Encode = Callable[[Sequence[str], Role], "Sequence[Sequence[float]] | Matrix"]


class Embedder:
    """Vectors under one `name` may be compared with each other, and with no others."""

    def __init__(self, name: str, connect: Callable[[], Encode]) -> None:
        self.name = name
        self._connect = connect
        self._encode: Encode | None = None
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str], role: Role) -> Matrix:
        """Return one unit vector a row, or zeros for a query that the model cannot read."""
        encode = self._connected()
        attempt = partial(wait_on_thread, partial(encode, texts, role))
        encoded = run_sync(with_retries(attempt, what="embedding"))
        try:
            vectors = np.array(encoded, np.float32)
        except (ValueError, TypeError):
            vectors = np.zeros(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise ModelError(f"{self.name} did not answer with one vector for each text.")
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)

    def _connected(self) -> Encode:
        with self._lock:
            try:
                self._encode = self._encode or self._connect()
            except MemoryBanditError:
                raise
            except Exception as error:
                cause = redact(str(error)).strip()[:400]
                raise FatalModelError(f"Cannot load the embeddings {self.name}: {cause}") from None
            return self._encode


def default_embeddings() -> str:
    return GEMINI if has_gemini_key() else "none"


def check_embeddings(spec: str) -> None:
    """Refuse a spec that cannot work, without importing or calling anything."""
    if spec.strip().lower() == "none":
        return
    provider, model = _split(spec)
    if provider not in _PACKAGES or not model:
        hint = f"Give none, local or provider:model, such as {GEMINI}"
        nearest = closest(provider, [*_PACKAGES, "none"])
        raise InputError(f"Unknown embeddings {spec!r}. {hint}. The nearest name is {nearest}.")
    if missing := [name for name in _PACKAGES[provider].split() if not find_spec(name)]:
        package = f"'.[{provider}]' in a clone" if provider in _EXTRAS else missing[0]
        raise InputError(f"The embeddings {spec} need {missing[0]}: pip install {package}")
    if provider == "google_genai" and not has_gemini_key():
        cure = "set GOOGLE_API_KEY or GEMINI_API_KEY, or choose `embeddings=none`"
        raise InputError(f"The embeddings {spec} need a key: {cure}.")
    if provider == "local":
        model_identity(model)


def load_embedder(spec: str | Embeddings) -> Embedder | None:
    """Return the embedder for a spec or a LangChain object; None for `none`."""
    if not isinstance(spec, str):
        return _wrapping(id(spec), _name_of(spec), _Unhashed(spec))
    if spec.strip().lower() == "none":
        return None
    route = tuple(os.environ[name] for name in os.environ if name.startswith(_ROUTING_VARIABLES))
    return _load(spec, hash(route))


@dataclass(frozen=True)
class _Unhashed:
    """Carries an object through a cache, which keeps it alive and so keeps its id its own."""

    embeddings: Embeddings = field(compare=False)


@lru_cache(maxsize=16)
def _wrapping(_identity: int, name: str, held: _Unhashed) -> Embedder:
    return Embedder(name, lambda: _encoder(held.embeddings))


@lru_cache(maxsize=16)
def _load(spec: str, _route: int) -> Embedder:
    check_embeddings(spec)
    provider, model = _split(spec)
    if provider == "local":
        return Embedder(f"local:{model_identity(model)}", lambda: LocalModel(model).encode)
    if provider == "google_genai":
        return Embedder(f"{provider}:{model}@{GEMINI_DIMENSIONS}", lambda: _gemini(model))
    return Embedder(f"{provider}:{model}", lambda: _other_provider(provider, model))


def _split(spec: str) -> tuple[str, str]:
    spec = spec.strip()
    if spec.startswith("gemini"):
        return "google_genai", spec
    provider, _, model = spec.partition(":")
    provider = provider.lower().replace("-", "_")
    return provider, model.strip() or (LOCAL_MODEL if provider == "local" else "")


def _name_of(embeddings: Embeddings) -> str:
    kind = type(embeddings)
    settings = {name: getattr(embeddings, name, None) for name in _IDENTIFYING}
    shown = [f"{name}={value}" for name, value in settings.items() if isinstance(value, str | int)]
    return f"{kind.__module__}.{kind.__qualname__}({', '.join(shown)})"


def _encoder(embeddings: Embeddings) -> Encode:
    def encode(texts: Sequence[str], role: Role) -> list[list[float]]:
        if role == "query":
            return [embeddings.embed_query(text) for text in texts]
        return embeddings.embed_documents(list(texts))

    return encode


def _gemini(model: str) -> Encode:
    from google.genai import Client, types
    from langchain_google_genai import GoogleGenerativeAIEmbeddings

    embeddings = GoogleGenerativeAIEmbeddings(
        model=model, output_dimensionality=GEMINI_DIMENSIONS, **gemini_route()
    )
    # The client that it makes for itself would wait for ever.
    options = types.HttpOptions(timeout=int(request_timeout() * 1000))
    embeddings.client = Client(http_options=options, **gemini_route())
    encode = _encoder(embeddings)
    if model.endswith("-001"):
        return encode
    # Later models ignore the task type, and take it as a prefix.
    prefixes = {"query": "task: search result | query: ", "document": "title: none | text: "}
    return lambda texts, role: encode([prefixes[role] + text for text in texts], role)


def _other_provider(provider: str, model: str) -> Encode:
    from langchain.embeddings import init_embeddings

    timeout = request_timeout()
    # Pieces are short already, and servers that imitate OpenAI take text but not token ids.
    openai = {"timeout": timeout, "max_retries": 0, "check_embedding_ctx_length": False}
    ollama = {"client_kwargs": {"timeout": timeout}}
    arguments: dict[str, Any] = {"openai": openai, "azure_openai": openai, "ollama": ollama}
    return _encoder(init_embeddings(f"{provider}:{model}", **arguments.get(provider, {})))
