"""Finds an agent by the name that the command line takes."""

from dataclasses import replace
from pathlib import Path

from memory_bandit.agents.agent import Agent, definition_of
from memory_bandit.agents.references import resolve
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError, closest

BUILT_IN = ("maze", "assistant")


def load_agent(name: str | Path) -> Agent:
    """`maze`, `assistant`, an agent file, or an `Agent` in a Python file as `file.py:name`."""
    return Agent._of(load_definition(str(name)))


def load_definition(name: str) -> Definition:
    if name == "maze":
        from memory_bandit.builtin_agents.maze.agent import maze_definition

        return maze_definition()
    if name == "assistant":
        from memory_bandit.builtin_agents.assistant.agent import assistant_definition

        return assistant_definition()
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

    return read_agent_file(path)


def _from_python(reference: str) -> Definition:
    agent = resolve(reference, Path())
    if not isinstance(agent, Agent):
        raise InputError(f"{reference} is no Agent.")
    file, _, name = reference.rpartition(":")
    return replace(definition_of(agent), source=f"{Path(file).resolve()}:{name}")
