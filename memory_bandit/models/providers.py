"""Turns a model spec into a chat model. Providers are imported on use."""

import os
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from memory_bandit.errors import InputError
from memory_bandit.models.retry import request_timeout
from memory_bandit.redaction import redact

if TYPE_CHECKING:  # slow to import, and a search of notes needs none of it
    from langchain_core.language_models import BaseChatModel

GEMINI = "google_genai:gemini-3.8-flash"
_EXTRAS = ("openai", "anthropic", "ollama")
_ROUTING_VARIABLES = ("GOOGLE_", "GEMINI_", "OPENAI_", "ANTHROPIC_", "OLLAMA_")


def has_gemini_key() -> bool:
    return bool(os.environ.get("GOOGLE_API_KEY") or os.environ.get("GEMINI_API_KEY"))


def load_chat_model(spec: str) -> "BaseChatModel":
    """The model for an `init_chat_model` spec, kept while its key and address stay the same."""
    route = tuple(item for item in os.environ.items() if item[0].startswith(_ROUTING_VARIABLES))
    return _load(spec, request_timeout(), hash(route))


@lru_cache(maxsize=16)
def _load(spec: str, timeout: float, _route: int) -> "BaseChatModel":
    from langchain.chat_models import init_chat_model

    if spec.startswith("gemini"):  # LangChain would guess Vertex AI
        spec = f"google_genai:{spec}"
    provider = spec.partition(":")[0]
    if provider == "google_genai" and not has_gemini_key():
        raise InputError(f"The model {spec} needs a key: set GOOGLE_API_KEY or GEMINI_API_KEY.")
    try:
        return cast("BaseChatModel", init_chat_model(spec, **_arguments(provider, timeout)))
    except ImportError as error:
        cure = f"In a clone: pip install '.[{provider}]'" if provider in _EXTRAS else error
        raise InputError(f"The model {spec} needs a package that is missing. {cure}") from error
    except Exception as error:
        cause = redact(str(error)).strip().partition("\n\n")[0]
        hint = f"A spec is provider:name, such as {GEMINI}."
        raise InputError(f"Cannot use the model {spec!r}. {hint} ({cause})") from None


def _arguments(provider: str, timeout: float) -> dict[str, Any]:
    if provider == "google_genai":  # its max_retries counts attempts
        route = {"vertexai": False, "use_interactions_api": False}
        return {"timeout": timeout, "max_retries": 1, **route}
    if provider == "ollama":
        return {"client_kwargs": {"timeout": timeout}}
    return {"timeout": timeout, "max_retries": 0}
