"""Checks an entry against the agent's tools, and gives it its canonical form."""

from collections.abc import Collection, Mapping
from typing import Protocol

from memory_bandit.errors import DefinitionError, KeyPath, Refusal, closest
from memory_bandit.memory.note import note_id
from memory_bandit.state import Bandit, Json, ToolSet
from memory_bandit.workflows.entries import FIXED_ARGUMENT, REPLY, SUBTOOL_DO, EntrySpec, as_stored
from memory_bandit.workflows.ids import workflow_id


class KnownTool(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def privileged(self) -> bool: ...
    @property
    def argument_names(self) -> list[str]: ...
    def problem_with(self, args: Json, unchecked: Collection[str]) -> str | None: ...


class KnownTools(Protocol):
    """What workflows need of `tools.Toolbox`, which lies a layer above them."""

    @property
    def tools(self) -> Mapping[str, KnownTool]: ...
    def find(self, name: str) -> KnownTool | None: ...
    def page_path(self, name: str) -> str: ...


def known_tool(name: str, toolbox: KnownTools, place: KeyPath) -> str:
    """An author's name for a tool has to be exact, but for its letter case."""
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


def make_bandit(spec: EntrySpec, names: list[str], toolbox: KnownTools) -> Bandit:
    """`names` are the full names of the entry's alternatives."""
    if SUBTOOL_DO in names:
        raise Refusal("errors.owes_subtool_do")
    return as_stored(
        spec,
        tool_name=" OR ".join(dict.fromkeys(names)),
        arg=_canonical_target(names, spec.arg, toolbox) if spec.arg else None,
        tools_name=spec.tools_name or _default_tool_set(names, spec.arg, toolbox),
    )


def _canonical_target(names: list[str], arg: str, toolbox: KnownTools) -> str:
    if len(names) > 1 or names[0] not in FIXED_ARGUMENT:
        raise Refusal("errors.takes_no_arg", tools=list(FIXED_ARGUMENT))
    if names == ["workflow_do"]:
        return workflow_id(arg)
    if names == ["subtool_show"]:
        return toolbox.page_path(arg)
    if found := note_id(arg):
        return found
    raise Refusal("errors.unknown_note", name=arg[:200])


def _default_tool_set(names: list[str], arg: str | None, toolbox: KnownTools) -> ToolSet:
    if arg and names != ["workflow_do"]:
        return "read_tools"
    privileged = any(name != REPLY and toolbox.tools[name].privileged for name in names)
    return "all_tools" if privileged else "default_tools"
