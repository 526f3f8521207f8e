"""Checks an edit of the state, as Studio makes them, before it is written."""

from typing import Any

from langchain_core.messages import convert_to_messages

from memory_bandit.errors import DefinitionError, InputError, MemoryBanditError
from memory_bandit.history.messages import to_messages
from memory_bandit.runtime.context import Context
from memory_bandit.state import State
from memory_bandit.storable import storable
from memory_bandit.storage.ledger import has_head
from memory_bandit.validation import validated
from memory_bandit.workflows.entries import FIXED_ARGUMENT, alternatives
from memory_bandit.workflows.ids import MAIN
from memory_bandit.workflows.resolving import known_tool


def check_edit(values: Any, state: State, context: Context) -> None:
    if not isinstance(values, dict):
        raise InputError("An edit of the state must be a mapping of its keys to values.")
    if "format" not in state:
        raise InputError("This thread has no state to edit yet; run it first.")
    fields = {key: value for key, value in values.items() if key != "messages"}
    edit = validated(State, fields, ("state",), strict=True)
    edited: State = {**state, **edit}
    if edited["format"] != state["format"]:
        raise DefinitionError(("state", "format"), f"must be {state['format']}")
    for name, value in context.new_thread_settings().items():
        if value is not None and edited["settings"].get(name) is None:
            raise DefinitionError(("state", "settings", name), "must be given")
    if edited["settings"].get("bank", "") != state["settings"]["bank"]:
        raise DefinitionError(("state", "settings", "bank"), "cannot change once a thread began")
    _check_schedule(edited, context)
    if "world" in edit and context.agent.task.world_type:
        validated(context.agent.task.world_type, edit["world"], ("state", "world"), strict=True)
    if (head := edit.get("ledger")) and not has_head(context.db, context.thread_id, head):
        raise DefinitionError(("state", "ledger"), "is no point of this thread's ledger")
    try:  # what the types cannot show, a trial does
        if storable(fields) != fields:
            raise ValueError("a value cannot be stored as it is")
        messages = values.get("messages", [])
        convert_to_messages(messages if isinstance(messages, list) else [messages])
        to_messages(edited["history"], "")
        context.agent.task.progress(storable(edited["world"]))
        if "notes" in edit:
            context.memory(edited).get("memory:9998")
    except (MemoryBanditError, ValueError, TypeError, LookupError, NotImplementedError) as error:
        raise InputError(f"The thread could not go on from this edit: {error!r:.300}") from None


def _check_schedule(state: State, context: Context) -> None:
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
