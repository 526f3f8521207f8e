"""Finds an agent by the name that the command line takes."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from memory_bandit.agents.agent import Agent, definition_of
from memory_bandit.agents.references import resolve
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError, closest

BUILT_IN = {
    "maze": "memory_bandit.builtin.maze.agent",
    "assistant": "memory_bandit.builtin.assistant",
}


def load_agent(name: str | Path) -> Agent:
    """Load an agent.

    Args:
        name: `maze`, `assistant`, an agent file, or an `Agent` in a Python file as `file.py:name`.

    Raises:
        InputError: If there is no such agent, or its file has a mistake.
    """
    return Agent._of(load_definition(str(name)))


def load_definition(name: str) -> Definition:
    if name in BUILT_IN:
        return replace(definition_of(_built_in(name)), source=name)
    if ".py:" in name:
        return _from_python(name)
    path = Path(name).expanduser()
    if name.endswith(".py"):
        raise InputError(f"Name the Agent inside the file too, as in {name}:agent.")
    if not path.is_file():
        files = [*path.parent.glob("*.y*ml"), *(path.glob("*.y*ml") if name else ())]
        nearest = closest(name, [*BUILT_IN, *map(str, files)])
        raise InputError(f"There is no agent or agent file {name!r}; the nearest is {nearest!r}.")
    from memory_bandit.agents.agent_file import read_agent_file

    return read_agent_file(path, load_definition)


def _built_in(name: str) -> Agent:
    """Import it by name, as it is a user of this package like any other."""
    agent: Agent = getattr(import_module(BUILT_IN[name]), name)
    return agent


def _from_python(reference: str) -> Definition:
    agent = resolve(reference, Path(), Agent)
    if not isinstance(agent, Agent):
        raise InputError(f"{reference} is no Agent.")
    file, _, name = reference.rpartition(":")
    return replace(definition_of(agent), source=f"{Path(file).resolve()}:{name}")
