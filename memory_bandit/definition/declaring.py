"""Which built-in tools and subtools a thread's requests declare. The rest stay callable."""

from collections.abc import Iterable, Iterator
from itertools import chain

from memory_bandit.common.tool_names import READ_PART, SUBTOOL_DO, alternatives
from memory_bandit.definition.agent import Definition
from memory_bandit.settings import chosen
from memory_bandit.state import Bandit, State, is_small
from memory_bandit.tools.builtin.standard import BUILT_IN_NAMES, NOTE_TOOL_NAMES, TOP_LEVEL_NAMES
from memory_bandit.tools.tool import Tool, is_subtool
from memory_bandit.workflows.entries import FIRST_NUMBER, MAIN, is_fixed, workflow_id

_UPKEEP = workflow_id(FIRST_NUMBER)
_READING = {"memory_semantic_search", "memory_read"}
_WRITING = {"memory_new", "memory_update_string"}
_DISCOVERY = {"subtool_show", "subtool_do"}


def to_declare(agent: Definition, state: State) -> list[str]:
    """List whatever the schedule or a rule can ask for, so that it holds until a summary."""
    entries = list(_entries_that_can_run(agent, state))
    owed = {name for one in entries if not is_fixed(one) for name in alternatives(one["tool_name"])}
    wanted = agent.declared_builtins
    names = owed | (_called_for(agent, state, entries, owed) if wanted is None else wanted)
    names |= {
        name for own in agent.guards.values() for guard in own for name in guard.prerequisites
    }
    if state["counters"]["set_aside"]:
        names.add(READ_PART)
    return [name for name in agent.toolbox_of(state).tools if name in names and _is_optional(name)]


def is_hidden(name: str, state: State) -> bool:
    """Return whether the model must find the tool itself. It is told of `read_part` by name."""
    is_off = not chosen(state["settings"], "declare_subtools")
    return is_off and is_subtool(name) and name != READ_PART


def ways_to_call(names: Iterable[str], state: State) -> list[str]:
    """Put the tools that find and run a subtool in the place of each hidden one."""
    ways = ([SUBTOOL_DO, "subtool_show"] if is_hidden(name, state) else [name] for name in names)
    return [*dict.fromkeys(chain.from_iterable(ways))]


def declared_tools(agent: Definition, state: State) -> list[Tool]:
    """List the agent's own tools as they are now, and the others that the thread has chosen."""
    own = set(ways_to_call(state["declared"] or (), state))  # the setting may have changed
    tools = agent.toolbox_of(state).tools
    wanted = (tool for name, tool in tools.items() if name in own or not _is_optional(name))
    return [tool for tool in wanted if tool.is_of_use(state)]


def uses_notes(agent: Definition, state: State) -> bool:
    given = agent.notes or agent.shared_banks or agent.task.notes is not type(agent.task).notes
    entries = _entries_that_can_run(agent, state)
    scheduled = {name for entry in entries for name in alternatives(entry["tool_name"])}
    return bool(given or state["settings"]["bank"] or scheduled & NOTE_TOOL_NAMES)


def _is_optional(name: str) -> bool:
    return name in BUILT_IN_NAMES or is_subtool(name)


def _called_for(agent: Definition, state: State, entries: list[Bandit], owed: set[str]) -> set[str]:
    if any(entry["arg"] == _UPKEEP for entry in entries):
        return set(TOP_LEVEL_NAMES)
    names: set[str] = set()
    if uses_notes(agent, state):
        names |= _READING
    if state["settings"]["bank"] or owed & _WRITING:
        names |= _READING | _WRITING
    # An entry that is left to chance is one that the model may want to change. A small model
    # only browses the subtools, for one that would do its task.
    adjustable = any(entry["prob"] < 1 and entry["pin"] != "write" for entry in entries)
    adjustable = adjustable and not is_small(state)
    if agent.directories or state["perception"] or adjustable or owed & _DISCOVERY:
        names |= _DISCOVERY
    return names - agent.undeclared


def _entries_that_can_run(agent: Definition, state: State) -> Iterator[Bandit]:
    """Return every entry but those of the upkeep workflow, unless something starts that."""
    workflows = state["schedule"]["workflows"]
    started = {one["arg"] for workflow in workflows.values() for one in workflow["bandits"]}
    started |= {MAIN, *map(workflow_id, agent.workflows)}
    for name, workflow in workflows.items():
        if name != _UPKEEP or name in started:
            yield from workflow["bandits"]
