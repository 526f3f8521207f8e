"""Turns what an author gives (functions, folders, servers) into tools and directories."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from memory_bandit.errors import DefinitionError, InputError, closest
from memory_bandit.memory.note import StartingNote
from memory_bandit.memory.starting_notes import notes_from_path
from memory_bandit.tools.adapters.functions import user_tool
from memory_bandit.tools.mcp.connection import servers_in
from memory_bandit.tools.skills.mounting import mount_skills
from memory_bandit.tools.tool import Directory, Tool
from memory_bandit.validation import validated


class SubtoolsSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str = ""
    guidance: str = ""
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

    def tools(
        self, sources: Sequence[Any], place: tuple[str, ...], directory: str | None = None
    ) -> list[Tool]:
        tools = []
        for index, source in enumerate(sources):
            with at(*place, index):
                tool = user_tool(
                    source, directory=directory, timeout=self.timeout, max_result=self.max_result
                )
            tools.append(self._ranked(tool))
        return tools

    def subtools(self, given: Mapping[str, Any]) -> Iterator[Directory]:
        for name, contents in given.items():
            place, path = ("subtools", name), "/" + name.strip("/")
            fields = contents if isinstance(contents, Mapping) else {"tools": contents}
            spec = validated(SubtoolsSpec, fields, place)
            tools = self.tools(spec.tools, place, path)
            yield Directory(
                path=path, description=spec.description, guidance=spec.guidance, tools=tools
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

    def check_privileged(self, tools: Mapping[str, Tool]) -> None:
        for index, name in enumerate(self.privileged):
            if name not in tools or not tools[name].privileged:
                problem = f"none of your tools is named {name!r}"
                nearest = closest(name, tools.keys() - {name})
                raise DefinitionError(
                    ("privileged", index), f"{problem}; the nearest is {nearest!r}"
                )

    def _ranked(self, tool: Tool) -> Tool:
        return replace(tool, privileged=tool.name in self.privileged)


def starting_notes(given: str | Path | Sequence[Mapping[str, str]]) -> list[StartingNote]:
    if isinstance(given, str | Path):
        with at("notes"):
            return notes_from_path(Path(given))
    specs = [validated(NoteSpec, note, ("notes", index)) for index, note in enumerate(given)]
    return [StartingNote(spec.title, spec.text) for spec in specs]
