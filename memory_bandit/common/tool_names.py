"""How tools are named: by authors, in entries and rules, and towards providers."""

import re
from collections.abc import Collection, Mapping
from typing import Any, Protocol

from memory_bandit.common.storable import legal_name
from memory_bandit.errors import DefinitionError, KeyPath, closest

REPLY = "reply"
SUBTOOL_DO = "subtool_do"
NEW_NOTE = "memory_new"
NOTE_WRITERS = (NEW_NOTE, "memory_update_string", "memory_append_string")
SEARCHES = ("memory_semantic_search", "memory_words_search")
READ_PART = "/sys/read_part"


class KnownTool(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def privileged(self) -> bool: ...
    @property
    def argument_names(self) -> list[str]: ...
    @property
    def argument_types(self) -> Mapping[str, frozenset[str]]: ...
    def validated_name(self, argument: str) -> str: ...
    def problem_with(self, args: dict[str, Any], unchecked: Collection[str]) -> str | None: ...


class KnownTools(Protocol):
    """What workflows and rules need of `tools.Toolbox`, which lies a layer above them."""

    @property
    def tools(self) -> Mapping[str, KnownTool]: ...
    def find(self, name: str) -> KnownTool | None: ...
    def page_path(self, name: str) -> str: ...


def alternatives(tool_name: str) -> list[str]:
    """Split `A OR B` into its names."""
    return [name.strip() for name in re.split(r"\sOR\s", tool_name, flags=re.IGNORECASE)]


def declared_name(name: str) -> str:
    """Return the name that a provider is sent: `/maze_game/command` is `maze_game__command`."""
    return legal_name(name.lstrip("/").replace("/", "__"))


def known_tool(name: str, toolbox: KnownTools, place: KeyPath) -> str:
    """Find the tool that an author names. Only its letter case may differ."""
    known = {known.casefold(): known for known in [*toolbox.tools, REPLY]}
    if name in toolbox.tools:
        return name
    if name.casefold() in known:
        return known[name.casefold()]
    meant = toolbox.find(name)
    nearest = meant.name if meant else closest(name, known.values())
    raise DefinitionError(place, f"no tool is named {name!r}; the nearest is {nearest!r}")


def known_argument(name: str, known: Collection[str], tool: str, place: KeyPath) -> None:
    if name not in known:
        hint = f"the nearest is {closest(name, known)!r}" if known else "it takes none"
        raise DefinitionError(place, f"{tool} has no argument {name!r}; {hint}")
