"""Turns a model spec into a chat model. Providers are imported on use."""

import os
import re
import threading
from functools import lru_cache
from math import ceil
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urlsplit

from memory_bandit.common.redaction import redact
from memory_bandit.errors import InputError
from memory_bandit.models.failures import request_timeout

if TYPE_CHECKING:  # slow to import, and a search of notes needs none of it
    from langchain_core.language_models import BaseChatModel

GEMINI = "google_genai:gemini-3.8-flash"
_EXTRAS = ("openai", "anthropic", "ollama")
_ROUTING_VARIABLE = re.compile(
    "GOOGLE_|GEMINI_|OPENAI_|ANTHROPIC_|OLLAMA_|MISTRAL_|DEEPSEEK_|OPENROUTER_"
)
# How a spec without a provider begins. LangChain would guess Vertex AI for Gemini.
_IMPLIED = {"google_genai": "gemini", "openai": r"gpt-|o\d", "anthropic": "claude"}

_loading = threading.Lock()


def uses_vertex() -> bool:
    return os.environ.get("GOOGLE_GENAI_USE_VERTEXAI", "").lower() in ("true", "1")


def gemini_route() -> dict[str, Any]:
    """Return the client's keywords. Under a base URL, it would drop the environment's project."""
    named = {key: os.environ.get(f"GOOGLE_CLOUD_{key.upper()}") for key in ("project", "location")}
    return {"vertexai": True, **named} if uses_vertex() else {"vertexai": False}


def has_gemini_key() -> bool:
    """Return whether Gemini can be used. Vertex AI finds its own credentials."""
    return uses_vertex() or any(map(os.environ.get, ("GOOGLE_API_KEY", "GEMINI_API_KEY")))


def load_chat_model(spec: str, loop: object = None) -> "BaseChatModel":
    """Return the model for an `init_chat_model` spec, kept while its key and address stay the same.

    An async client's connections belong to one event loop, so each `loop` gets its own.
    """
    route = tuple(item for item in os.environ.items() if _ROUTING_VARIABLE.search(item[0]))
    with _loading:
        return _load(spec, request_timeout(), hash(route), loop)


@lru_cache(maxsize=16)
def _load(spec: str, timeout: float, _route: int, _loop: object) -> "BaseChatModel":
    from langchain.chat_models import init_chat_model

    if implied := next((name for name, start in _IMPLIED.items() if re.match(start, spec)), None):
        spec = f"{implied}:{spec}"
    provider = spec.partition(":")[0]
    if provider == "google_genai" and not has_gemini_key():
        raise InputError(f"The model {spec} needs a key: set GOOGLE_API_KEY or GEMINI_API_KEY.")
    arguments = _arguments(provider, timeout)
    try:
        model: Any = init_chat_model(spec, **arguments)
        if provider == "openrouter":  # whatever `max_retries` is, its SDK would retry for an hour
            model.client.sdk_configuration.retry_config = None
        return cast("BaseChatModel", model)
    except ImportError as error:
        cure = f"In a clone: pip install '.[{provider}]'" if provider in _EXTRAS else error
        raise InputError(f"The model {spec} needs a package that is missing. {cure}") from error
    except Exception as error:
        cause = redact(str(error)).strip().partition("\n\n")[0]
        hint = f"A spec is provider:name, such as {GEMINI}."
        raise InputError(f"Cannot use the model {spec!r}. {hint} ({cause})") from None


def _arguments(provider: str, timeout: float) -> dict[str, Any]:
    if provider == "google_genai":  # its max_retries counts attempts
        route = {**gemini_route(), "use_interactions_api": False}
        return {"timeout": timeout, "max_retries": 1, **route}
    if provider == "ollama":
        return {"client_kwargs": {"timeout": timeout}}
    if provider == "openrouter":
        return {"timeout": ceil(timeout * 1000), "max_retries": 0}
    if provider == "mistralai":  # its max_retries counts attempts
        return {"timeout": ceil(timeout), "max_retries": 1}
    arguments: dict[str, Any] = {"timeout": timeout, "max_retries": 0}
    if provider in ("openai", "azure_openai", "deepseek"):
        arguments["stream_usage"] = True
    if provider == "openai" and _uses_responses_api():
        # Reasoning travels with the thread, so nothing depends on what OpenAI stores.
        arguments |= {"use_responses_api": True, "store": False}
        arguments["include"] = ["reasoning.encrypted_content"]
    return arguments


def _uses_responses_api() -> bool:
    """Return whether the server is OpenAI's.

    Those that imitate it mostly have only Chat Completions.
    """
    if (asked := os.environ.get("MBW_OPENAI_API", "").lower()) not in ("", "responses", "chat"):
        raise InputError(f"MBW_OPENAI_API must be responses or chat, not {asked!r}")
    address = os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
    is_openai = not address or (urlsplit(address).hostname or "").endswith(".openai.com")
    return asked == "responses" or (not asked and is_openai)
