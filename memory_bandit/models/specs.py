"""A model's context window and prices, and what a reply cost in US dollars."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from typing import Any

from cachetools import TTLCache, cached
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import UsageMetadata

from memory_bandit.settings import Prices

_MILLION = 1_000_000
_FOR_AN_HOUR = "1h_input_tokens"
_TIERS = ("priority", "flex")  # OpenAI's client starts the names of its counts with these


def _input_count(spent: UsageMetadata, *endings: str) -> int:
    details = spent.get("input_token_details", {}).items()
    return sum(n for key, n in details if key.endswith(endings) and isinstance(n, int))


def cached_tokens(spent: UsageMetadata) -> int:
    return _input_count(spent, "cache_read")


def at_given_prices(prices: Prices, spent: UsageMetadata) -> float:
    cached = cached_tokens(spent)
    read = (spent["input_tokens"] - cached) * prices["input"]
    read += cached * prices.get("cached", prices["input"])
    return (read + spent["output_tokens"] * prices["output"]) / _MILLION


def at_list_prices(model: BaseChatModel, name: str, spent: UsageMetadata) -> float | None:
    """Return None for a model or a tier that the library lacks. Its list is never fetched."""
    if not (provider := _provider_of(model)):
        return None
    from genai_prices import Usage, calc_price

    tier = next((one for one in _TIERS if one in spent.get("input_token_details", {})), None)
    usage = Usage(
        input_tokens=spent["input_tokens"],
        output_tokens=spent["output_tokens"],
        cache_read_tokens=cached_tokens(spent),
        cache_write_tokens=_input_count(spent, "cache_creation", "5m_input_tokens", _FOR_AN_HOUR),
        cache_write_1h_tokens=_input_count(spent, _FOR_AN_HOUR),
    )
    with suppress(LookupError, ValueError):  # the latter for counts that do not add up
        when = {"service_tier": tier} if tier else None
        price = calc_price(
            usage, name.removeprefix("models/"), provider_id=provider, price_context=when
        )
        if not when or any(one.when == when for one in price.model.price_variants or ()):
            return float(price.total_price)
    return None


def _provider_of(model: BaseChatModel) -> str | None:
    """Name a model's provider after its client's package, such as `langchain_openai`."""
    packages = (base.__module__.partition(".")[0] for base in type(model).__mro__)
    clients = (one for one in packages if one.startswith("langchain_") and one != "langchain_core")
    return next((client.removeprefix("langchain_") for client in clients), None)


OLLAMA_WINDOW = 32_768  # at most, unless asked for: Ollama reserves memory for all of it
_OLLAMA_DEFAULT = 4096
_SECONDS_TO_ANSWER, _SECONDS_TO_LOAD = 10, 120
# As llama.cpp, vLLM, LM Studio, OpenRouter and Groq name it in their lists of models.
_WINDOW_KEYS = (
    "n_ctx",
    "max_model_len",
    "loaded_context_length",
    "context_length",
    "context_window",
)


def ollama_window(name: str, host: str | None, wanted: int | None) -> int:
    """Return the window to ask for. Ollama cuts it to the trained length without a word."""
    wanted = wanted or OLLAMA_WINDOW
    try:
        return min(wanted, _trained_length(name, host) or wanted)
    except Exception:  # the chat request that follows will say what is wrong
        return wanted


@lru_cache(maxsize=16)  # which keeps no failure, so a model that is pulled later is asked again
def _trained_length(name: str, host: str | None) -> int | None:
    from ollama import Client

    facts = Client(host, timeout=_SECONDS_TO_ANSWER).show(name).modelinfo or {}
    return next((int(n) for key, n in facts.items() if key.endswith(".context_length")), None)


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
    return _loaded_by_ollama(quick, name)


def _loaded_by_ollama(client: Any, name: str) -> int | None:
    """Ask Ollama's own API. Through OpenAI's, its window can be neither read nor set."""
    listing, loading = (str(client.base_url.join(f"/api/{path}")) for path in ("ps", "generate"))

    def loaded() -> int | None:
        models = client.get(listing, cast_to=object)["models"]
        own = (one for one in models if one["name"] in (name, f"{name}:latest"))
        return next((one.get("context_length") for one in own), None)

    try:
        window = loaded()
    except Exception:  # it is another kind of server
        return None
    with suppress(Exception):
        if not window:  # a request with no prompt only loads the model
            patient = client.with_options(timeout=_SECONDS_TO_LOAD)
            patient.post(loading, body={"model": name, "stream": False}, cast_to=object)
            window = loaded()
    return window or _OLLAMA_DEFAULT


def _windows_in(listed: list[dict[str, Any]], name: str) -> Iterator[int]:
    for entry in listed:
        if entry["id"] == name or len(listed) == 1:  # llama.cpp answers to any name
            facts = entry | (entry.get("meta") or {})
            yield from (facts[key] for key in _WINDOW_KEYS if type(facts.get(key)) is int)
