"""Validate an edit of the state, its schedule included, before it is written."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, cast

from langchain_core.messages import convert_to_messages

from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import alternatives, known_tool
from memory_bandit.common.validation import validated
from memory_bandit.errors import DefinitionError, InputError, KeyPath, MemoryBanditError
from memory_bandit.history.items import calls_of
from memory_bandit.history.messages import to_messages
from memory_bandit.migrations.state import current_format, migration_of, without_retired_keys
from memory_bandit.runtime.context import Context
from memory_bandit.state import Bandit, Frame, Json, Schedule, State, updated_history
from memory_bandit.storage.ledger import has_head
from memory_bandit.workflows.entries import FIXED_ARGUMENT, MAIN, identity
from memory_bandit.workflows.parsing import parsed_entry

_REQUIRED_KEYS = State.__annotations__.keys() - {
    *("messages", "options", "step", "turn_end", "allowed", "user_nodes", "to_tell", "stop")
}


_TURN, _WORKFLOW, _NO_CALL = "a turn under way", "a running workflow", "every call to have run"
_TESTS: dict[str, Callable[[State], object]] = {
    _TURN: lambda state: state["turn"]["open"] and not state["turn"].get("question"),
    _WORKFLOW: lambda state: state["stack"],
    _NO_CALL: lambda state: not state["calls"],
    "a workflow to enter": lambda state: state["entering"],
    "an obligation": lambda state: state["obligation"],
    "a call": lambda state: state["calls"],
    "the workflow to have ended": lambda state: (
        not (state["obligation"] or state["stack"][-1]["remaining"])
    ),
}
# What each node needs of an edited state. One that is not listed needs what the next node does.
NEEDS: dict[str, tuple[str, ...]] = {
    "begin_turn": (),
    "push_workflow": (_TURN, "a workflow to enter", _NO_CALL),
    **dict.fromkeys(["sample_bandit", "enforce"], (_TURN, _WORKFLOW, _NO_CALL)),
    **dict.fromkeys(
        ["instruct", "summarize", "call_model"], (_TURN, _WORKFLOW, "an obligation", _NO_CALL)
    ),
    "check_rules": (_TURN, _WORKFLOW),
    **dict.fromkeys(["confirm", "approve", "run_tool"], (_TURN, _WORKFLOW, "a call")),
    "pop_workflow": (_TURN, _WORKFLOW, _NO_CALL, "the workflow to have ended"),
    "end_turn": (_TURN, _NO_CALL),
}


def with_edit(state: Mapping[str, Any], edit: Json) -> State:
    edited = {**state, **edit}
    if "history" in edit:
        try:
            edited["history"] = updated_history(state.get("history", []), edit["history"])
        except (TypeError, LookupError):
            raise DefinitionError(("state", "history"), "must be a list") from None
    return cast(State, edited)


def checked_edit(values: Any, stored: Json, context: Context) -> Json:
    """Return the keys to write. An older thread is migrated along with its edit."""
    if not isinstance(values, dict):
        raise InputError("An edit of the state must be a mapping of its keys to values.")
    migration = migration_of(stored)
    state = cast(State, stored | migration)
    try:
        return migration | _checked(values, state, context)
    except InputError:
        # It may be what a node of an older release wrote, or a state as that release kept it.
        with suppress(Exception):
            older = migration_of(with_edit(stored, values))
            if older and stored.get("format") != current_format():
                return _checked(without_retired_keys(values) | older, state, context)
        raise


def _checked(values: Json, state: State, context: Context) -> Json:
    if "schedule" in values:
        values = values | {"schedule": completed(values["schedule"], context)}
    if isinstance(values.get("pad"), dict):  # one of its texts may be given alone
        values = values | {"pad": state.get("pad", {}) | values["pad"]}
    edited = with_edit(state, values)
    fields = {key: cast(Json, edited)[key] for key in values.keys() - {"messages"}}
    validated(State, fields, ("state",), strict=True)
    for key in sorted(_REQUIRED_KEYS - edited.keys()):
        raise DefinitionError(("state", key), "must be given, as the thread has not begun")
    if edited["format"] != current_format():
        raise DefinitionError(("state", "format"), f"must be {current_format()}")
    check_settings(edited, state, context)
    check_schedule(edited, context)
    if "world" in values and context.agent.task.world_type:
        validated(context.agent.task.world_type, values["world"], ("state", "world"), strict=True)
    if (head := values.get("ledger")) and not has_head(context.db, context.thread_id, head):
        raise DefinitionError(("state", "ledger"), "is no point of this thread's ledger")
    try:  # what the types cannot show, a trial does
        if storable(fields) != fields:
            raise ValueError("a value cannot be stored as it is")
        messages = values.get("messages", [])
        convert_to_messages(messages if isinstance(messages, list) else [messages])
        to_messages(edited["history"], "")
        picture = context.agent.task.progress(storable(edited["world"])).picture
        if "notes" in values:
            context.memory(edited).get("memory:9998")
    except (MemoryBanditError, ValueError, TypeError, LookupError, NotImplementedError) as error:
        raise InputError(f"The thread could not go on from this edit: {error!r:.300}") from None
    if "world" in values and "step" in edited:
        values = values | {"step": edited["step"] | {"picture": picture}}
    if "schedule" in values and edited["stack"] and edited["stack"] == state.get("stack"):
        return values | {"stack": running_under(edited["schedule"], state)}
    return values


def check_settings(edited: State, state: State, context: Context) -> None:
    for name, value in context.new_thread_settings().items():
        if value is not None and edited["settings"].get(name) is None:
            raise DefinitionError(("state", "settings", name), "must be given")
    began_with = state.get("settings", edited["settings"]).get("bank")
    if edited["settings"].get("bank", "") != began_with:
        raise DefinitionError(("state", "settings", "bank"), "cannot change once a thread began")


def check_can_run(node: str, state: State) -> None:
    """Refuse a state on which the node would fail, or would skip what is owed."""
    calls = state["calls"]
    in_history = {call["id"] for item in state["history"] for call in calls_of(item)}
    answered = {
        item["message"]["tool_call_id"] for item in state["history"] if item["kind"] == "result"
    }
    if in_history - answered != {call["id"] for call in calls if call["id"]}:
        raise InputError("`calls` must be just those calls of the history that have no result")
    for need in NEEDS.get(node, ()):
        if not _TESTS[need](state):
            raise InputError(f"{node} needs {need}")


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
    """Return the open workflows, with the edit applied to the entries not yet drawn."""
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
