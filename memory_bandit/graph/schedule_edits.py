"""Completes and checks a schedule that a person has edited, and lets it apply at once."""

from collections import Counter
from typing import Any

from memory_bandit.errors import DefinitionError, KeyPath
from memory_bandit.runtime.context import Context
from memory_bandit.state import Bandit, Frame, Schedule, State
from memory_bandit.tool_names import alternatives, known_tool
from memory_bandit.workflows.entries import FIXED_ARGUMENT, identity
from memory_bandit.workflows.ids import MAIN
from memory_bandit.workflows.parsing import parsed_entry

_KEPT_AS_STORED = ("when", "by_model")


def completed(schedule: Any, context: Context) -> Any:
    """Fill in what an author may leave out. What is misshapen is left for the types to refuse."""
    workflows = schedule.get("workflows") if isinstance(schedule, dict) else None
    if not isinstance(workflows, dict):
        return schedule

    def entry(given: Any, place: KeyPath) -> Any:
        fields = {"tool_name": given} if isinstance(given, str) else given
        if not isinstance(fields, dict) or fields.keys() >= Bandit.__required_keys__:
            return given
        written = {key: value for key, value in fields.items() if key not in _KEPT_AS_STORED}
        parsed = parsed_entry(written, set(workflows), context.agent.toolbox, place)
        return parsed | {key: fields[key] for key in _KEPT_AS_STORED if key in fields}

    def workflow(name: str, given: Any) -> Any:
        fields = {"bandits": given} if isinstance(given, list) else given
        if not (isinstance(fields, dict) and isinstance(fields.get("bandits"), list)):
            return given
        entries = enumerate(fields["bandits"])
        bandits = [entry(one, ("state", "schedule", name, index)) for index, one in entries]
        return {"title": name, "pin": "d", **fields, "bandits": bandits}

    return schedule | {"workflows": {name: workflow(name, one) for name, one in workflows.items()}}


def check_schedule(state: State, context: Context) -> None:
    workflows = state["schedule"]["workflows"]
    running = [frame["workflow_id"] for frame in state["stack"]]
    for needed in filter(None, [MAIN, state["entering"], *running]):
        if needed not in workflows:
            raise DefinitionError(("state", "schedule"), f"{needed} must exist")
    if (state["obligation"] or state["calls"]) and not running:
        raise DefinitionError(("state", "stack"), "cannot be empty while something is owed")
    for name, workflow in workflows.items():
        for index, bandit in enumerate(workflow["bandits"]):
            place = ("state", "schedule", name, index)
            for tool in alternatives(bandit["tool_name"]):
                if known_tool(tool, context.agent.toolbox, place) != tool:
                    raise DefinitionError(place, f"{tool!r} is in the wrong letter case")
            if bandit["arg"] is not None and bandit["tool_name"] not in FIXED_ARGUMENT:
                raise DefinitionError(place, f"{bandit['tool_name']} takes no arg")


def running_under(schedule: Schedule, state: State) -> list[Frame]:
    """Give the open workflows, with the edit applied to the entries that they have yet to draw."""
    frames = []
    for frame in state["stack"]:
        old, new = (
            one["workflows"][frame["workflow_id"]]["bandits"]
            for one in (state["schedule"], schedule)
        )
        if old != new and not frame["failed"]:
            frame = {**frame, "remaining": _undrawn(frame["remaining"], old, new)}
        frames.append(frame)
    return frames


def _undrawn(remaining: list[Bandit], old: list[Bandit], new: list[Bandit]) -> list[Bandit]:
    """Pick the entries that were still to come, and new ones that follow all the drawn ones."""
    upcoming = Counter(map(identity, remaining))
    drawn = Counter(map(identity, old)) - upcoming
    undrawn: list[Bandit] = []
    for entry in new:
        if drawn[identity(entry)]:
            drawn[identity(entry)] -= 1
            undrawn = [one for one in undrawn if identity(one) in upcoming]
        else:
            undrawn.append(entry)
    return undrawn
