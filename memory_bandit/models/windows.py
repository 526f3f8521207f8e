"""Asks a server how many tokens its model can read."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from typing import Any

from cachetools import TTLCache, cached
from langchain_core.language_models import BaseChatModel

OLLAMA_WINDOW = 32_768  # at most, unless asked for: Ollama reserves memory for all of it
_SECONDS_TO_ANSWER = 10
# As llama.cpp, vLLM, LM Studio, OpenRouter and Groq name it in their lists of models.
_WINDOW_KEYS = (
    "n_ctx",
    "max_model_len",
    "loaded_context_length",
    "context_length",
    "context_window",
)


@lru_cache(maxsize=16)
def ollama_window(name: str, host: str | None) -> int:
    from ollama import Client

    try:
        facts = Client(host, timeout=_SECONDS_TO_ANSWER).show(name).modelinfo or {}
    except Exception:  # the chat request that follows will say what is wrong
        return OLLAMA_WINDOW
    trained = (int(size) for key, size in facts.items() if key.endswith(".context_length"))
    return min(next(trained, OLLAMA_WINDOW), OLLAMA_WINDOW)


def served_window(model: BaseChatModel, name: str) -> int | None:
    """Ask a server that imitates OpenAI. OpenAI and Azure themselves do not tell."""
    client = getattr(model, "root_client", None)
    host = getattr(getattr(client, "base_url", None), "host", "")
    if not host or host.endswith((".openai.com", ".azure.com")):
        return None
    return _listed_window(client, name)


@cached(TTLCache(16, ttl=60), key=lambda client, name: (str(client.base_url), name), lock=Lock())
def _listed_window(client: Any, name: str) -> int | None:
    quick = client.with_options(timeout=_SECONDS_TO_ANSWER, max_retries=0)
    for path in ("/models", str(client.base_url.join("/api/v0/models"))):  # LM Studio's own
        with suppress(Exception):  # an overflow will tell instead
            if window := next(_windows_in(quick.get(path, cast_to=object)["data"], name), None):
                return window
    return None


def _windows_in(listed: list[dict[str, Any]], name: str) -> Iterator[int]:
    for entry in listed:
        if entry["id"] == name or len(listed) == 1:  # llama.cpp answers to any name
            facts = entry | (entry.get("meta") or {})
            yield from (facts[key] for key in _WINDOW_KEYS if type(facts.get(key)) is int)
