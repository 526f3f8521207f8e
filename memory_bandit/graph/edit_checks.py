"""Checks the values of an edit of the state before they are written."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

from langchain_core.messages import convert_to_messages

from memory_bandit.errors import DefinitionError, InputError, MemoryBanditError
from memory_bandit.graph.schedule_edits import check_schedule, completed, running_under
from memory_bandit.history.items import calls_of
from memory_bandit.history.messages import to_messages
from memory_bandit.runtime.context import Context
from memory_bandit.state import NODE_NAMES, Json, State, updated_history
from memory_bandit.state_migrations import current_format, migration_of, without_retired_keys
from memory_bandit.storable import storable
from memory_bandit.storage.ledger import has_head
from memory_bandit.validation import validated

_REQUIRED_KEYS = State.__annotations__.keys() - {
    *("messages", "options", "step", "turn_end", "allowed", "user_nodes", "to_tell", "stop")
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
    """Give the keys to write. An older thread is migrated along with its edit."""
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
    stack, calls, obligation = state["stack"], state["calls"], state["obligation"]
    in_history = {call["id"] for item in state["history"] for call in calls_of(item)}
    answered = {
        item["message"]["tool_call_id"] for item in state["history"] if item["kind"] == "result"
    }
    if in_history - answered != {call["id"] for call in calls if call["id"]}:
        raise InputError("`calls` must be just those calls of the history that have no result")
    if node in ("begin_turn", "__end__") or node not in NODE_NAMES:
        return
    needs = {
        "a turn under way": state["turn"]["open"] and not state["turn"].get("question"),
        "a running workflow": stack or node in ("push_workflow", "end_turn"),
        "a workflow to enter": state["entering"] or node != "push_workflow",
        "an obligation": obligation or node not in ("instruct", "summarize", "call_model"),
        "a call": calls or node not in ("confirm", "approve", "run_tool"),
        "every call to have run": not calls
        or node in ("check_rules", "confirm", "approve", "run_tool"),
        "the workflow to have ended": node != "pop_workflow"
        or not (obligation or (stack and stack[-1]["remaining"])),
    }
    for need in (need for need, is_met in needs.items() if not is_met):
        raise InputError(f"{node} needs {need}")
