"""Tells which of an author's tools only read. A doubtful one is taken to change things."""

import re

from memory_bandit.prompts import Wording
from memory_bandit.tools.tool import Tool, localized

_READING_VERBS = {"get", "list", "find", "search", "read", "look", "lookup", "fetch", "show"}
_READING_VERBS |= {"view", "describe", "count", "retrieve"}
_SECOND_ACTS = {"and", "or", "then", "replace"}  # as in get_or_create_user


def is_look_up(tool: Tool, say: Wording) -> bool:
    """Go by the verb that begins the tool's name, or else its description."""
    if not tool.external or tool.privileged:
        return False
    name, description = _words(tool.name.rpartition("/")[2]), localized(tool.description, say)
    return _only_reads(name) or (_SECOND_ACTS.isdisjoint(name) and _only_reads(_words(description)))


def _words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", text)]


def _only_reads(words: list[str]) -> bool:
    verb = words[0] if words else ""
    reads = not _READING_VERBS.isdisjoint({verb, verb.removesuffix("s"), verb.removesuffix("es")})
    return reads and _SECOND_ACTS.isdisjoint(words)
