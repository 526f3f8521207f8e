"""What a tool is, what it is given when it runs, and the registry that finds one by name."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from posixpath import dirname
from typing import TYPE_CHECKING, Any

from memory_bandit.common.tool_names import REPLY, declared_name
from memory_bandit.errors import InputError, ModelError, Refusal, closest
from memory_bandit.events import Outcome, ToolKind
from memory_bandit.prompts import Text, Wording, localized
from memory_bandit.rules.consent import is_plain_yes
from memory_bandit.state import Json
from memory_bandit.tools.mistakes import argument_errors, argument_problems
from memory_bandit.tools.schemas import options_of, portable, resolved, usable_options
from memory_bandit.tools.view import ToolResult, View

if TYPE_CHECKING:
    from numpy.random import Generator

    from memory_bandit.common.waiting import Waiting
    from memory_bandit.history.media import Media
    from memory_bandit.memory.store import Memory
    from memory_bandit.models.chat import Answer
    from memory_bandit.models.request import Request
    from memory_bandit.state import Json, State, Update
    from memory_bandit.tools.in_flight import CallSlot

# The built-in tools look theirs up only when it is needed.
Description = Text | Callable[[Wording], str]


@dataclass(frozen=True, kw_only=True)
class ExternalResult(ToolResult):
    """What came of a tool that is not ours. `text` is for the model, the rest for the record."""

    media: Sequence[Media] = ()
    returned: str = ""  # the tool's own text
    outcome: Outcome | None = None  # where `ok` does not tell it
    may_have_acted: bool = False  # it failed, and did not say that nothing was done
    cut_at: int | None = None  # how much of `returned` is in `text`, if more can be read


@dataclass(frozen=True, kw_only=True)
class BuiltinResult(ToolResult):
    """A built-in tool's answer, which may also change the harness's own state."""

    target: str | None = None  # the canonical id acted on, matched against a bandit's `arg`
    short: str | None = None  # stands in for the text once old, if the text can be had again
    changes: Update | None = None
    links: Mapping[str, Sequence[str]] = field(default_factory=dict)  # note ids, for the event
    quiet: bool = False  # if the harness made the call, the model need not hear of it
    lead: str = ""  # if the harness made the call, what introduces the text in place of its name


@dataclass(frozen=True, kw_only=True)
class NoteContext(View):
    """All that the note tools need, so that they also work outside a thread."""

    memory: Callable[[], Memory]  # its writes are kept when the call succeeds
    random: Callable[[], Generator]  # from the thread's seed, the same if the step runs again
    scheduled: bool = False  # the harness makes this call
    small: bool = False  # the model is run with `steps`
    dated: bool = True  # otherwise notes show their turn, as a game must not depend on the day

    @property
    def say(self) -> Wording:
        return Wording(self.lang)


def _no_model(request: Request, purpose: str) -> Waiting[Answer]:
    raise ModelError("There is no model to ask.")


@dataclass(frozen=True, kw_only=True)
class ToolContext(NoteContext):
    """The built-in tools' wider view."""

    state: State
    toolbox: Toolbox
    thread_id: str = ""
    figures: Callable[[], Mapping[str, object]] = dict  # the task's own statistics
    events: Callable[[], Sequence[Json]] = list  # the thread's ledger so far
    # Makes one request of the thread's model beside the conversation, and names its purpose.
    ask: Callable[[Request, str], Waiting[Answer]] = _no_model
    tool_call_id: str = "call"  # as in the model's reply
    by_author: bool = False
    validated: Json | None = None  # the very values that the guards have allowed
    slot: CallSlot | None = None
    # Entered around a user's tool, so that what it calls finds the run's callbacks and context.
    config: Callable[[], AbstractContextManager[Any]] = nullcontext


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A declared tool (`name`) or a subtool (`/directory/name`).

    `run` may raise `Refusal` for a mistake of the model's. It and `validate` raise pydantic's or
    jsonschema's `ValidationError` for bad arguments. Both are answered with the right call.
    """

    name: str
    description: Description
    parameters: Json  # a JSON schema of type object
    run: Callable[[Json, ToolContext], ToolResult | Waiting[ToolResult]]
    validate: Callable[[Json], Json]  # the arguments as `run` would take them, with the defaults
    kind: ToolKind = "action"
    # The author's function or tool, by which two agents know it as one. A built-in tool has none.
    source: object = None
    writes: bool = False  # notes, and so it is left out of `read_tools`
    privileged: bool = False  # usable only while owed, once a turn
    inert: bool = False  # does nothing, so calling it is no progress
    traces_itself: bool = False  # as a LangChain tool does
    external: bool = False  # the author's or a server's, so a lost step does not undo it
    parallel: bool = False  # it may run beside its neighbours in a reply that are so too
    child: Any = None  # a `runtime.calls.children.Child`: an agent that works in place of `run`
    is_of_use: Callable[[State], bool] = lambda state: True  # otherwise it is not declared
    is_overdue: Callable[[Memory], bool] | None = None  # if so, its entry is drawn for certain
    # With this, a small model is given only the required arguments, since it invents the others.
    small_description: Description = ""
    # Words the question that the user must say yes to before a call. Empty asks nothing.
    question: Callable[[Json, State, View, Memory], str] | None = None
    accept: Callable[..., bool] = is_plain_yes  # tells whether the user's answer is a yes
    # For each argument that has an alias, the key under which `validate` gives it.
    aliases: Mapping[str, str] = field(default_factory=dict)

    @property
    def argument_names(self) -> list[str]:
        return list(self.argument_schemas)

    @property
    def argument_schemas(self) -> Json:
        options = usable_options(resolved(self.parameters))
        return {k: v for option in options for k, v in option.get("properties", {}).items()}

    @property
    def argument_types(self) -> dict[str, frozenset[str]]:
        """The JSON types of each argument, by its validated name. An empty set allows any."""
        found = {
            self.validated_name(name): frozenset(one.get("type", "") for one in options_of(schema))
            for name, schema in self.argument_schemas.items()
        }
        return {name: frozenset() if "" in kinds else kinds for name, kinds in found.items()}

    def validated_name(self, argument: str) -> str:
        return self.aliases.get(argument, argument)

    def problem_with(self, args: Json, unchecked: Collection[str] = ()) -> str | None:
        """Word a mistake for an author or an approver. The values of `unchecked` are not known."""
        try:
            self.validate(args)
        except argument_errors() as error:
            problems = argument_problems(error, self.parameters, Wording("en"), unchecked)
            return " ".join(problems) or None
        return None


@dataclass(frozen=True, kw_only=True)
class Directory:
    """A SKILL.md-style page. Its subtools and child directories are found by their paths."""

    path: str
    description: Description
    guidance: Description = ""
    tools: Sequence[Tool] = ()
    by_author: bool = False  # so its guidance may stand in the system prompt, as a server's may not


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
        self._declarations: dict[tuple[str, str, bool], Json] = {}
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
        """Find a directory by its last segment or declared form, as when a skill is called."""
        for path, directory in self.directories.items():
            if _letters(name) and _letters(name) in map(_letters, (path, path.rpartition("/")[2])):
                return directory
        return None

    def page_path(self, name: str) -> str:
        """Return the full name of the directory or tool that `subtool_show` would show."""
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

    def declaration(self, tool: Tool, say: Wording, small: bool = False) -> Json:
        """Describe the tool as it is sent to a provider."""
        key = (tool.name, say.lang, small)
        if key not in self._declarations:
            description, takes = tool.description, portable(tool.parameters)
            if small and tool.small_description:
                required = {name: takes["properties"][name] for name in takes["required"]}
                description, takes = tool.small_description, takes | {"properties": required}
            self._declarations[key] = {
                "name": declared_name(tool.name),
                "description": localized(description, say),
                "parameters": takes,
            }
        return self._declarations[key]
