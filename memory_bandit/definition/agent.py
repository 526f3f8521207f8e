"""An agent as the engine takes it: plain data, with every tool already a `Tool`."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property
from typing import Any

from memory_bandit.common.tool_names import (
    REPLY,
    SUBTOOL_DO,
    declared_name,
    known_argument,
    known_tool,
)
from memory_bandit.common.validation import validated
from memory_bandit.definition.describing import Describer, parsed_describers
from memory_bandit.definition.forms import Outcomes
from memory_bandit.definition.nodes import Chains, Node, chains_of
from memory_bandit.definition.output import OutputType
from memory_bandit.definition.task import Task
from memory_bandit.errors import DefinitionError, KeyPath, closest
from memory_bandit.events import Approver
from memory_bandit.memory.associative.attention import Associative
from memory_bandit.memory.dates import Zone, today
from memory_bandit.memory.note import StartingNote
from memory_bandit.prompts import Text, Wording
from memory_bandit.rules.guard import Guard, Guards, in_mode, in_words
from memory_bandit.rules.kinds.approve import Approve
from memory_bandit.rules.kinds.confirm import OwnQuestion
from memory_bandit.rules.kinds.grounded import CopiedArgument, Grounded
from memory_bandit.rules.kinds.shorthands import Privileged, TypedAnswer, Unlisted
from memory_bandit.rules.parsing import parsed_rules
from memory_bandit.rules.rule_kind import listed
from memory_bandit.rules.sources import INSTRUCTIONS, USER
from memory_bandit.state import Json, Schedule, State
from memory_bandit.tools.adapters.limits import TIMEOUT
from memory_bandit.tools.builtin.associative import associative_directory
from memory_bandit.tools.builtin.standard import (
    HARNESS_TOOLS,
    SCHEDULE_EDITORS,
    SYS,
    TOP_LEVEL_NAMES,
)
from memory_bandit.tools.schemas import portable
from memory_bandit.tools.tool import Directory, Tool, Toolbox
from memory_bandit.workflows.parsing import Conditions, parsed_workflows
from memory_bandit.workflows.reflection import reflection_workflows


@dataclass(frozen=True, kw_only=True)
class Definition:
    """The checked form of `Agent`'s arguments. Whatever follows from them is computed once."""

    name: str
    instructions: Text = ""
    tools: Sequence[Tool] = ()
    directories: Sequence[Directory] = ()
    notes: Sequence[StartingNote] = ()
    workflows: Mapping[str, Any] = field(default_factory=dict)
    nodes: Sequence[Node] = ()
    approve: Sequence[str] = ()
    approver: Approver = "user"
    describe: Any = field(default_factory=dict)  # as the author wrote it
    outcomes: Outcomes = "undone"
    grounded: Any = ()  # as the author wrote it
    requires: Mapping[str, Any] = field(default_factory=dict)
    output: OutputType | None = None
    update_threads: bool = False
    check_timeout: float = TIMEOUT
    shared_banks: Sequence[str] = ()
    clock: Callable[[Zone], date] = today
    task: Task = field(default_factory=Task)
    associative: Associative | None = None
    builtin_tools: Sequence[str] | None = None  # names or `all`; None: those called for
    undeclared: frozenset[str] = frozenset()  # though they are called for
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for a thread's settings
    arguments: Mapping[str, Any] = field(default_factory=dict)  # `Agent`'s, as they were given
    source: str | None = None  # how `mbw resume` finds the agent again: a name or a path

    @cached_property
    def toolbox(self) -> Toolbox:
        """Every tool that any thread of the agent may have."""
        if self.associative is None:
            return self._plain_toolbox
        directories = [SYS, *self.directories, associative_directory(self.associative)]
        return Toolbox([*HARNESS_TOOLS, *self.tools], directories)

    @cached_property
    def _plain_toolbox(self) -> Toolbox:
        return Toolbox([*HARNESS_TOOLS, *self.tools], [SYS, *self.directories])

    def toolbox_of(self, state: State) -> Toolbox:
        """Return a thread's tools. One without associative memory sees no trace of that."""
        return self.toolbox if state["perception"] else self._plain_toolbox

    @cached_property
    def chains(self) -> Chains:
        return chains_of(self.nodes)

    @cached_property
    def with_children(self) -> list["Definition"]:
        """This agent, and all that it can delegate to at any depth."""
        return [self, *(one for child in self._children for one in child.with_children)]

    @cached_property
    def depth(self) -> int:
        """How many levels of children it can have."""
        return max((child.depth + 1 for child in self._children), default=0)

    @property
    def _children(self) -> list["Definition"]:
        return [tool.child.agent for tool in self.toolbox.tools.values() if tool.child]

    def same_tools(self, name: str) -> frozenset[str]:
        """Return the names that it and its children have for one function or one server's tool."""
        return self._names_by_source.get(name, frozenset({name}))

    def names_in(self, member: "Definition") -> dict[str, str]:
        """Map the other names of a member's tools to its own. It is this agent or a child."""
        own, same = member.toolbox.tools, self._names_by_source
        return {other: name for name in same.keys() & own for other in same[name] - own.keys()}

    @cached_property
    def _names_by_source(self) -> dict[str, frozenset[str]]:
        agents = self.with_children if self._children else []
        tools = [one for agent in agents for one in agent.toolbox.tools.values() if one.source]
        same = {
            tool.name: frozenset(one.name for one in tools if one.source == tool.source)
            for tool in tools
        }
        return {name: names for name, names in same.items() if len(names) > 1}

    @cached_property
    def limited(self) -> frozenset[str]:
        """The tools whose calls a limit counts, here or in a child."""
        watched = (name for guard in self._limits for name in guard.watched or ())
        return frozenset().union(*map(self.same_tools, {*watched, *self._limits_by_tool}))

    @cached_property
    def read_by_bank_limits(self) -> dict[str, frozenset[str]]:
        """The arguments that a limit `within: bank` reads of earlier calls, by tool."""
        read: dict[str, frozenset[str]] = {}
        for guard in (one for one in self._limits if one.limit_span == "bank"):
            for tool in guard.watched or ():
                for name in self.same_tools(tool):
                    read[name] = read.get(name, frozenset()).union(guard.arguments_read(tool))
        return read

    @property
    def _limits(self) -> list[Guard]:
        return [guard for own in self._limits_by_tool.values() for guard in own]

    @property
    def _limits_by_tool(self) -> Guards:
        found: dict[str, list[Guard]] = defaultdict(list)
        for tool, own in (rule for agent in self.with_children for rule in agent.rules.items()):
            found[tool] += [guard for guard in own if guard.limit_span]
        return {tool: own for tool, own in found.items() if own}

    @cached_property
    def needs_approval(self) -> frozenset[str]:
        """The tools whose calls wait for a person, always or on a condition."""
        return frozenset(
            name for name, own in self.guards.items() if any(isinstance(g, Approve) for g in own)
        )

    @cached_property
    def describers(self) -> dict[str, Describer]:
        return parsed_describers(self.describe, self.toolbox)

    @cached_property
    def rules(self) -> Guards:
        """What `requires` stands for, by tool."""
        return parsed_rules(self.requires, self.toolbox, self.check_timeout)

    @cached_property
    def shadow_guards(self) -> Guards:
        return in_mode(self.rules, shadow=True)

    @cached_property
    def guards(self) -> Guards:
        """The enforced rules, and what the other keywords stand for, by tool."""
        guards: dict[str, list[Guard]] = defaultdict(list, in_mode(self.rules, shadow=False))
        others = [declared_name(tool.name) for tool in self.tools]
        for name, arguments in self.grounded_arguments.items():
            guards[name].append(Grounded(arguments, [one for one in others if one != name]))
        places = enumerate(self.approve)
        for name in {known_tool(one, self.toolbox, ("approve", i)) for i, one in places} - {REPLY}:
            guards[name].append(Approve(approve=True))
        for name, tool in self.toolbox.tools.items():
            if tool.privileged:
                guards[name].append(Privileged())
            if tool.question:
                guards[name].append(OwnQuestion(tool.accept))
        if self.declared_builtins is not None and SUBTOOL_DO not in self.declared_builtins:
            for name in SCHEDULE_EDITORS - self.declared_builtins:
                guards[name].append(Unlisted())
        if self.output:
            typed = TypedAnswer(self.output.schema, self.output.problems_with)
            guards[REPLY] = [*guards.pop(REPLY, []), typed]
        return dict(guards)

    @cached_property
    def policy(self) -> list[Json]:
        """The rules by tool and name, for the ledger and for `mbw check`."""
        named = ((tool, one.label) for tool, own in self.rules.items() for one in own)
        return [
            {"tool": tool, "name": label.name, "reason": label.reason, "shadow": label.shadow}
            for tool, label in dict.fromkeys(named)
        ]

    def rules_in_words(self, say: Wording) -> list[str]:
        return in_words(self.guards, say)

    @cached_property
    def conditions(self) -> Conditions:
        return self._parsed("en", self.associative is not None)[1]

    @cached_property
    def grounded_arguments(self) -> dict[str, list[CopiedArgument]]:
        return parsed_grounded(self.grounded, self.toolbox)

    @cached_property
    def declared_builtins(self) -> frozenset[str] | None:
        if self.builtin_tools is None:
            return None
        built_in, names = Toolbox(HARNESS_TOOLS, []), set[str]()
        for index, name in enumerate(self.builtin_tools):
            if name.lower() == "all":
                names |= TOP_LEVEL_NAMES
            elif name in self.toolbox.tools and name not in built_in.tools:
                problem = f"{name} is not built in, and needs no listing"
                raise DefinitionError(("builtin_tools", index), problem)
            elif name.lower() != "none":
                names.add(known_tool(name, built_in, ("builtin_tools", index)))
        return frozenset(names)

    def is_associative(self, options: Json) -> bool:
        """Return whether a thread that starts with these task options has associative memory."""
        own = self.associative
        return own is not None and (own.option is None or bool(options.get(own.option)))

    def schedule(self, say: Wording, options: Json | None = None) -> Schedule:
        """Return a new thread's schedule. It is shared, so it must not be changed in place."""
        return self._parsed(say.lang, self.is_associative(options or {}))[0]

    @cached_property
    def _parsed(self) -> Callable[[str, bool], tuple[Schedule, Conditions]]:
        @cache
        def parsed(lang: str, reflects: bool) -> tuple[Schedule, Conditions]:
            workflows = {**(reflection_workflows() if reflects else {}), **self.workflows}
            return parsed_workflows(workflows, self.toolbox, Wording(lang))

        return parsed


def parsed_grounded(given: Any, toolbox: Toolbox) -> dict[str, list[CopiedArgument]]:
    """Return the arguments that need a source, by tool. A choice among listed values needs none."""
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
