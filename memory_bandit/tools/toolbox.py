"""The registry: every tool and directory of an agent, found by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from posixpath import dirname

from memory_bandit.errors import InputError, Refusal, closest
from memory_bandit.prompts import Wording, localized
from memory_bandit.state import Json
from memory_bandit.tool_names import REPLY, declared_name
from memory_bandit.tools.schemas import portable
from memory_bandit.tools.tool import Directory, Tool

ROOT = "/"


def is_subtool(name: str) -> bool:
    return name.startswith(ROOT)


def _letters(name: str) -> str:
    """Reduce a name to its letters. Models garble case and separators, and add namespaces."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip()
    return re.sub(r"^(?:default_api|functions)[.:]|[\W_]", "", folded)


class Toolbox:
    def __init__(self, tools: Iterable[Tool], directories: Iterable[Directory]) -> None:
        self.tools: dict[str, Tool] = {}
        self.directories = {ROOT: Directory(path=ROOT, description="")}
        self._declared: dict[str, Tool] = {}
        self._spellings: dict[str, list[Tool]] = defaultdict(list)
        self._declarations: dict[tuple[str, str], Json] = {}
        for tool in tools:
            self._add(tool)
        for directory in directories:
            if directory.path in self.directories:
                raise InputError(f"Two directories have the path {directory.path}.")
            self.directories[directory.path] = directory
            for tool in directory.tools:
                self._add(tool)
        for path in [*self.directories, *filter(is_subtool, self.tools)]:
            while (path := dirname(path)) not in self.directories:
                self.directories[path] = Directory(path=path, description="")

    def _add(self, tool: Tool) -> None:
        if tool.name == REPLY or declared_name(tool.name) in self._declared:
            raise InputError(f"The tool name {tool.name} is taken; rename the tool.")
        self.tools[tool.name] = self._declared[declared_name(tool.name)] = tool
        for spelling in {_letters(tool.name), _letters(tool.name.rpartition("/")[2])}:
            self._spellings[spelling].append(tool)

    def find(self, name: str) -> Tool | None:
        """Find the tool that a model means, as long as only one can be meant."""
        if exact := self._declared.get(declared_name(name)):
            return exact
        if len(alike := self._spellings.get(_letters(name), [])) == 1:
            return alike[0]
        if dirname(name) == "/sys":  # a declared tool, looked for among the harness's subtools
            return self.tools.get(name.removeprefix("/sys/"))
        return None

    def nearest(self, name: str) -> Tool:
        return self.tools[closest(name, self.tools)]

    def find_directory(self, name: str) -> Directory | None:
        path = ROOT + name.strip().removesuffix("SKILL.md").strip(ROOT)
        return self.directories.get(path) or self.directories.get(path.casefold())

    def directory_meant(self, name: str) -> Directory | None:
        """By its last segment or its declared form, as when a skill is called like a tool."""
        for path, directory in self.directories.items():
            if _letters(name) and _letters(name) in map(_letters, (path, path.rpartition("/")[2])):
                return directory
        return None

    def page_path(self, name: str) -> str:
        """Give the full name of the directory or tool that `subtool_show` would show."""
        if directory := self.find_directory(name):
            return directory.path
        if tool := self.find(name):
            return tool.name
        if directory := self.directory_meant(name):
            return directory.path
        nearest = closest(name, [*self.directories, *self.tools])
        raise Refusal("errors.unknown_path", name=name[:200], nearest=nearest)

    def children(self, path: str) -> tuple[list[Directory], list[Tool]]:
        directories = [d for p, d in self.directories.items() if p != ROOT and dirname(p) == path]
        return directories, [tool for name, tool in self.tools.items() if dirname(name) == path]

    def declaration(self, tool: Tool, say: Wording) -> Json:
        """Describe the tool as it is sent to a provider."""
        key = (tool.name, say.lang)
        if key not in self._declarations:
            self._declarations[key] = {
                "name": declared_name(tool.name),
                "description": localized(tool.description, say),
                "parameters": portable(tool.parameters),
            }
        return self._declarations[key]
