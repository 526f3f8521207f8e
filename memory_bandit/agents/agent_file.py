"""The agent file: YAML with `Agent`'s arguments, and paths relative to the file."""

import logging
import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

from memory_bandit.agents.agent import Agent, definition_of
from memory_bandit.agents.assembly import at
from memory_bandit.agents.references import resolve
from memory_bandit.agents.yaml_lines import read_yaml
from memory_bandit.common.validation import validated
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.forms import Outcomes
from memory_bandit.definition.nodes import Node
from memory_bandit.definition.task import Task
from memory_bandit.errors import DefinitionError, InputError, KeyPath
from memory_bandit.events import Approver
from memory_bandit.rules.rule_kind import listed
from memory_bandit.settings import IN_AGENT_FILE, SETTINGS, checked_settings
from memory_bandit.state import Json
from memory_bandit.tools.adapters.limits import MAX_RESULT, TIMEOUT
from memory_bandit.tools.mcp.connection import servers_in

FILE_FORMAT = 1
_AUTHORS_KEYS = ("args", "same")  # under these stand the names of a tool's arguments
_CALLED = ["check", "accept"]
_REFERENCE = re.compile(r"(?:[^{}\n]+\.py|[\w.]+):[\w.]+", re.ASCII)
_being_read = ContextVar[tuple[Path, ...]]("being_read", default=())

Names = Annotated[list[str], BeforeValidator(listed, str | list[str])]


log = logging.getLogger(__name__)

Load = Callable[[str], Definition]  # gives a built-in agent, or that of a file


class NodeSpec(BaseModel):
    """A node of your own. `function` is written `file.py:name`."""

    model_config = ConfigDict(extra="forbid")

    function: str
    before: str | None = None
    after: str | None = None
    name: str = ""


class AgentFile(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    format: int = Field(FILE_FORMAT, ge=1)
    name: str = Field("", max_length=200)
    extends: str | None = None
    instructions: Any = ""
    tools: Names = []
    subtools: Json = {}
    skills: Names = []
    mcp: dict[str, Json] = {}
    notes: Any = None
    workflows: Json = {}
    approve: Names = []
    approver: Approver = "user"
    describe: Json = {}
    outcomes: Outcomes = "undone"
    privileged: Names = []
    task: str | None = None
    associative: Any = False
    tool_timeout: float = Field(TIMEOUT, gt=0, le=86_400)
    max_result: int = Field(MAX_RESULT, ge=100, le=10_000_000)
    builtin_tools: Names | None = None
    grounded: Any = ()
    requires: Json = {}
    output: str | None = None
    update_threads: bool = False
    shared_banks: Names = []
    parallel: Names = []
    read_only: Names = []
    idempotent: Names = []
    nodes: list[Any] = []


# The settings are checked apart, as they are for a run.
_SETTINGS: Any = dict.fromkeys(IN_AGENT_FILE, (Any, None))
_WholeFile = create_model("AgentFile", __base__=AgentFile, **_SETTINGS)


def read_agent_file(path: Path, load: Load) -> Definition:
    """Read an agent, or raise `InputError` with the file, the line and the nearest valid name."""
    if path.resolve() in _being_read.get():
        raise InputError(f"{path} would extend, or delegate to, itself")
    document = read_yaml(path)
    token = _being_read.set((*_being_read.get(), path.resolve()))
    try:
        return _definition(document.data, path.resolve(), load)
    except DefinitionError as error:
        raise InputError(f"{path}:{document.line(error.place)}: {error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    finally:
        _being_read.reset(token)


def _definition(data: Any, path: Path, load: Load) -> Definition:
    if isinstance(data, dict):
        data = {key: value for key, value in _lowered(data).items() if value is not None}
        if isinstance(newer := data.get("format"), int) and newer > FILE_FORMAT:
            problem = f"this release reads format {FILE_FORMAT}; upgrade memory-bandit-workflow"
            raise DefinitionError(("format",), problem)
        for key in sorted(data.keys() & SETTINGS.keys() - _WholeFile.model_fields.keys()):
            raise DefinitionError((key,), "this is chosen for each run, and not in an agent file")
    spec, folder = validated(_WholeFile, data), path.parent
    defaults = checked_settings(spec.model_dump(include=set(IN_AGENT_FILE), exclude_none=True))
    given = _arguments(spec, folder, load)
    given |= {"name": spec.name or path.stem, "defaults": defaults}
    base = None
    if spec.extends is not None:
        with at("extends"):
            is_file = spec.extends.lower().endswith((".yaml", ".yml")) or ".py:" in spec.extends
            base = load(str(folder / spec.extends.replace("\\", "/")) if is_file else spec.extends)
        given = _extended(base.arguments, given)
    own = definition_of(Agent(**given))
    if base and (lost := sorted(_guarded(base) & own.toolbox.tools.keys() - _guarded(own))):
        log.warning(
            "%s replaces keys of %s, so these tools have lost their rules or approval: %s",
            *(path, spec.extends, ", ".join(lost)),
        )
    return replace(own, source=str(path))


def _guarded(agent: Definition) -> set[str]:
    return {*agent.rules, *agent.needs_approval, *agent.grounded_arguments}


def _extended(base: Mapping[str, Any], own: Json) -> Json:
    added = {key: [*base[key], *own.get(key, ())] for key in ("tools", "nodes")}
    return {**base, **own, **added, "defaults": {**(base["defaults"] or {}), **own["defaults"]}}


def _arguments(spec: AgentFile, folder: Path, load: Load) -> Json:
    """Turn the keys that the file has into `Agent`'s arguments."""
    readers: dict[str, Callable[[Any], Any]] = {
        "instructions": lambda text: text if isinstance(text, dict | list) else str(text),
        "tools": lambda names: _objects(names, ("tools",), folder, load),
        "subtools": lambda all: {k: _subtools(k, one, folder, load) for k, one in all.items()},
        "skills": lambda names: [folder / name for name in names],
        "mcp": lambda all: {k: _from_folder(one, folder) for k, one in servers_in(all).items()},
        "notes": lambda notes: _notes(notes, folder),
        "workflows": lambda all: _with_functions(all, ["when"], "workflows", folder),
        "task": lambda reference: _task(reference, folder),
        "associative": _all_lowered,
        "requires": lambda all: _with_functions(all, _CALLED, "requires", folder),
        "describe": lambda all: {
            k: _text_or_function(v, ("describe", k), folder) for k, v in all.items()
        },
        "output": lambda reference: _object(reference, ("output",), folder) if reference else None,
        "nodes": lambda nodes: [_node(one, index, folder) for index, one in enumerate(nodes)],
        **{
            key: partial(_listed_tools, key, folder)
            for key in ("parallel", "read_only", "idempotent")
        },
    }
    keys = [key for key in AgentFile.model_fields if key in spec.model_fields_set]
    return {
        key: readers.get(key, lambda value: value)(getattr(spec, key))
        for key in keys
        if key not in ("format", "extends")
    }


def _node(given: Any, index: int, folder: Path) -> Node:
    """Make a `Node` from a file's entry, or load the one that a bare reference names."""
    place = ("nodes", index)
    if isinstance(given, str):
        node: Node = _object(given, place, folder)
        return node
    spec = validated(NodeSpec, _all_lowered(given), place)
    function = _object(spec.function, (*place, "function"), folder)
    try:
        return Node(function, before=spec.before, after=spec.after, name=spec.name)
    except InputError as error:
        raise DefinitionError(place, str(error)) from None


def _lowered(mapping: Json) -> Json:
    lowered = {key.lower(): value for key, value in mapping.items()}
    if len(lowered) < len(mapping):
        keys = [key.lower() for key in mapping]
        raise InputError(f"the key {max(keys, key=keys.count)!r} is given twice")
    return lowered


def _all_lowered(value: Any) -> Any:
    if isinstance(value, dict):
        items = _lowered(value).items()
        return {key: item if key in _AUTHORS_KEYS else _all_lowered(item) for key, item in items}
    return [_all_lowered(item) for item in value] if isinstance(value, list) else value


def _with_functions(named: Json, keys: list[str], section: str, folder: Path) -> Json:
    """Put the function in place of each reference under one of `keys`."""

    def walk(value: Any, place: KeyPath) -> Any:
        if isinstance(value, list):
            return [walk(item, (*place, index)) for index, item in enumerate(value)]
        if isinstance(value, dict) and place[-1] not in _AUTHORS_KEYS:
            return {name: walk(item, (*place, name)) for name, item in value.items()}
        if section == "requires" and len(place) > 2 and place[-1] == "approve":
            return _text_or_function(value, place, folder)
        is_reference = len(place) > 2 and place[-1] in keys and isinstance(value, str)
        return _object(value, place, folder) if is_reference else value

    return {name: walk(_all_lowered(given), (section, name)) for name, given in named.items()}


def _text_or_function(value: Any, place: KeyPath, folder: Path) -> Any:
    is_reference = isinstance(value, str) and _REFERENCE.fullmatch(value)
    return _object(value, place, folder) if is_reference else value


def _object(reference: str, place: KeyPath, folder: Path) -> Any:
    with at(*place):
        return resolve(reference, folder)


def _objects(references: Any, place: KeyPath, folder: Path, load: Load) -> list[Any]:
    numbered = enumerate(validated(list[str], references, place))
    return [_tool(reference, (*place, index), folder, load) for index, reference in numbered]


def _tool(reference: str, place: KeyPath, folder: Path, load: Load) -> Any:
    """Load a tool. A path to another agent file gives that agent as a child."""
    if not reference.lower().endswith((".yaml", ".yml")):
        return _object(reference, place, folder)
    with at(*place):
        return Agent._of(read_agent_file(folder / reference.replace("\\", "/"), load))


def _listed_tools(key: str, folder: Path, names: list[str]) -> list[Any]:
    """Resolve a list of tools, each given by its name or as under `tools`."""
    numbered = enumerate(names)
    return [_object(one, (key, index), folder) if ":" in one else one for index, one in numbered]


def _subtools(name: str, given: Any, folder: Path, load: Load) -> Any:
    if not isinstance(given, dict):
        return _objects(given, ("subtools", name), folder, load)
    fields = _lowered(given)
    return fields | {
        "tools": _objects(fields.get("tools", []), ("subtools", name, "tools"), folder, load)
    }


def _from_folder(connection: Json, folder: Path) -> Json:
    """Have a server that is a command start in the file's folder."""
    if "command" not in connection:
        return connection
    return connection | {"cwd": str(folder / str(connection.get("cwd", ".")))}


def _notes(given: Any, folder: Path) -> Any:
    if isinstance(given, str):
        return folder / given
    if not isinstance(given or [], list):
        raise DefinitionError(("notes",), "must be a path, or a list of notes with title and text")
    return _all_lowered(given or [])


def _task(reference: str | None, folder: Path) -> Task | None:
    if reference is None:
        return None
    with at("task"):
        if not isinstance(task := resolve(reference, folder), Task):
            raise InputError(f"{reference} is no Task")
    return task
