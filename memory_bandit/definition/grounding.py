"""Reads an author's `grounded`."""

from collections.abc import Mapping
from typing import Any

from memory_bandit.errors import DefinitionError, KeyPath, closest
from memory_bandit.rules.kinds.grounded import CopiedArgument
from memory_bandit.rules.rule_kind import listed
from memory_bandit.rules.sources import INSTRUCTIONS, USER
from memory_bandit.tool_names import known_argument, known_tool
from memory_bandit.tools.schemas import portable
from memory_bandit.tools.toolbox import Toolbox
from memory_bandit.validation import validated


def parsed_grounded(given: Any, toolbox: Toolbox) -> dict[str, list[CopiedArgument]]:
    """Give the arguments that need a source, by tool. A choice among listed values needs none."""
    found = {}
    for written, arguments in _as_mapping(given, ("grounded",)).items():
        place = ("grounded", written)
        tool = toolbox.tools.get(known_tool(written, toolbox, place))
        known = portable(tool.parameters)["properties"] if tool else {}
        sources = _as_mapping(arguments or [], place) or dict.fromkeys(known)
        for name in sources:
            known_argument(name, known, written, place)
        if tool:
            found[tool.name] = [
                CopiedArgument(
                    name,
                    tool.validated_name(name),
                    tool.argument_schemas[name],
                    _sources(own, toolbox, (*place, name)),
                )
                for name, own in sources.items()
                if "enum" not in known[name]
            ]
    return found


def _as_mapping(given: Any, place: KeyPath) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return {str(key): value for key, value in given.items()}
    return dict.fromkeys(validated(list[str], listed(given), place))


def _sources(given: Any, toolbox: Toolbox, place: KeyPath) -> list[str] | None:
    if given is None:
        return None
    known = {name.casefold(): name for name in [*toolbox.tools, USER, INSTRUCTIONS]}
    names = validated(list[str], listed(given), place)
    if not names:
        raise DefinitionError(place, f"needs a source: {USER}, {INSTRUCTIONS} or a tool")
    for name in names:
        if name.casefold() not in known:
            nearest = closest(name, known.values())
            raise DefinitionError(place, f"{name!r} is no source; the nearest is {nearest!r}")
        if name.casefold() in (USER, INSTRUCTIONS) and name.casefold() in toolbox.tools:
            raise DefinitionError(place, f"{name!r} is also a tool's name; rename the tool")
    return [known[name.casefold()] for name in names]
