"""Turns what an author gives (functions, folders, servers) into tools and directories."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import BaseModel, ConfigDict

from memory_bandit.agents.children import AgentTool
from memory_bandit.common.tool_names import declared_name
from memory_bandit.common.validation import validated
from memory_bandit.errors import DefinitionError, InputError, closest, nearest_hint
from memory_bandit.events import ToolKind
from memory_bandit.memory.note import StartingNote
from memory_bandit.memory.starting_notes import notes_from_path
from memory_bandit.tools.adapters.functions import user_tool
from memory_bandit.tools.mcp.connection import servers_in
from memory_bandit.tools.skills import mount_skills
from memory_bandit.tools.tool import Directory, Tool


class Delegate(ABC):
    """An `Agent`, as this module knows it."""

    @abstractmethod
    def as_tool(self) -> BaseTool: ...


def _is_uncalled_as_tool(source: Any) -> bool:
    return isinstance(getattr(source, "__self__", None), Delegate) and source.__name__ == "as_tool"


class SubtoolsSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str | dict[str, str] = ""
    guidance: str | dict[str, str] = ""
    tools: list[Any]


class NoteSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    text: str


@contextmanager
def at(*place: str | int) -> Iterator[None]:
    """Say where in the definition a mistake is."""
    try:
        yield
    except DefinitionError:
        raise
    except InputError as error:
        raise DefinitionError(place, str(error)) from error


@dataclass(frozen=True)
class Assembler:
    timeout: float
    max_result: int
    privileged: Sequence[str]
    # `parallel`, `read_only` and `idempotent`. Each holds names, or what was given as the tools.
    listed: Mapping[str, Sequence[Any]]
    _made: list[tuple[object, str]] = field(default_factory=list)  # each source, and its name

    def tools(
        self, sources: Sequence[Any], place: tuple[str, ...], directory: str | None = None
    ) -> list[Tool]:
        tools = []
        for index, source in enumerate(sources):
            if isinstance(source, Tool):  # from `inline_tool` or the toolkit
                name = f"{directory}/{source.name}" if directory else source.name
                tools.append(self._ranked(replace(source, name=name), source))
                continue
            with at(*place, index):
                # `agent.as_tool` without its parentheses can only mean the same.
                agent = source.__self__ if _is_uncalled_as_tool(source) else source
                given = agent.as_tool() if isinstance(agent, Delegate) else source
                tool = user_tool(
                    given, directory=directory, timeout=self.timeout, max_result=self.max_result
                )
                if isinstance(given, AgentTool):
                    tool = given.as_child(tool, self.max_result)
            tools.append(self._ranked(tool, source))
        return tools

    def subtools(self, given: Mapping[str, Any]) -> Iterator[Directory]:
        for name, contents in given.items():
            place, path = ("subtools", name), "/" + name.strip("/")
            fields = contents if isinstance(contents, Mapping) else {"tools": contents}
            spec = validated(SubtoolsSpec, fields, place)
            tools = self.tools(spec.tools, place, path)
            yield Directory(
                by_author=True,
                path=path,
                description=spec.description,
                guidance=spec.guidance,
                tools=tools,
            )

    def skills(self, folders: Sequence[str | Path]) -> Iterator[Directory]:
        for index, folder in enumerate(folders):
            with at("skills", index):
                yield from mount_skills(Path(folder))

    def servers(self, connections: Mapping[str, Mapping[str, Any]]) -> Iterator[Directory]:
        for name, connection in servers_in(connections).items():
            from memory_bandit.tools.mcp.mounting import mount_mcp

            with at("mcp", name):
                found = mount_mcp(
                    name, connection, timeout=self.timeout, max_result=self.max_result
                )
            yield replace(found, tools=[self._ranked(tool) for tool in found.tools])

    def check_listed(self, tools: Mapping[str, Tool]) -> None:
        """Refuse what is listed in vain."""
        own = [name for _, name in self._made]
        for key, index, listed in ((k, *e) for k, v in self.listed.items() for e in enumerate(v)):
            names = [name for source, name in self._made if _is_meant(listed, source, name)]
            if not names:
                shown = getattr(listed, "name", None) or getattr(listed, "__name__", listed)
                hint = nearest_hint(str(shown), own)
                raise DefinitionError((key, index), f"{shown!r} is not among your tools{hint}")
            if key == "parallel" and tools[names[0]].privileged:
                problem = f"{names[0]} is privileged, and so runs once a turn"
                raise DefinitionError((key, index), problem)
            if key == "read_only" and tools[names[0]].kind != key:
                raise DefinitionError((key, index), f"{names[0]} is listed as idempotent too")
        for index, name in enumerate(self.privileged):
            if name not in tools or not tools[name].privileged:
                problem = f"none of your tools is named {name!r}"
                nearest = closest(name, tools.keys() - {name})
                raise DefinitionError(
                    ("privileged", index), f"{problem}; the nearest is {nearest!r}"
                )

    def _ranked(self, tool: Tool, source: object = None) -> Tool:
        self._made.append((source or tool, tool.name))
        privileged = tool.privileged or tool.name in self.privileged
        under = {
            key
            for key, listed in self.listed.items()
            if any(_is_meant(one, source, tool.name) for one in listed)
        }
        kinds: list[ToolKind] = ["idempotent", "read_only"]
        return replace(
            tool,
            kind=next((kind for kind in kinds if kind in under), tool.kind),
            privileged=privileged,
            parallel=(tool.parallel or "parallel" in under) and tool.external and not privileged,
        )


def _is_meant(listed: object, source: object, name: str) -> bool:
    if isinstance(listed, str):
        return listed in (name, declared_name(name))
    return listed is source or (inspect.ismethod(listed) and listed == source)


def starting_notes(given: str | Path | Sequence[Mapping[str, str]]) -> list[StartingNote]:
    if isinstance(given, str | Path):
        with at("notes"):
            return notes_from_path(Path(given))
    specs = [validated(NoteSpec, note, ("notes", index)) for index, note in enumerate(given)]
    return [StartingNote(spec.title, spec.text) for spec in specs]
