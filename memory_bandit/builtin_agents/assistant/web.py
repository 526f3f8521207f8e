"""Searches the web through ddgs, which the `web` extra installs."""

from importlib import import_module
from types import ModuleType

from memory_bandit.builtin_agents.assistant.documents import Passage
from memory_bandit.errors import InputError

_SECONDS = 10
_EXCERPT = 600
_REGIONS = {"en": "us-en", "ja": "jp-jp"}


def web_client() -> ModuleType:
    try:
        return import_module("ddgs")
    except ImportError as error:
        raise InputError(
            "web search needs the `web` extra: pip install '.[web]' in a clone"
        ) from error


def search_web(query: str, lang: str, top: int) -> list[Passage]:
    client = web_client().DDGS(timeout=_SECONDS)
    try:
        pages = client.text(query, region=_REGIONS[lang], max_results=top)
    except Exception as error:
        if "No results" in str(error):  # ddgs raises for an empty list, too
            return []
        raise
    return [Passage(page["href"], f"{page['title']}: {page['body']}"[:_EXCERPT]) for page in pages]
