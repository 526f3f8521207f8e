"""A call that the author makes between turns. It goes the way of any other, and is recorded."""

from dataclasses import replace
from typing import cast
from uuid import uuid4

from memory_bandit.common.storable import storable
from memory_bandit.common.waiting import run_sync
from memory_bandit.errors import InputError
from memory_bandit.graph.step_line import step_of
from memory_bandit.hosting.hosted_graph import compile_graph
from memory_bandit.hosting.input_checks import admit
from memory_bandit.hosting.locking import thread_lock
from memory_bandit.hosting.stored_threads import set_values, snapshot_of, thread_config
from memory_bandit.migrations.state import migration_of
from memory_bandit.nodes.run_tool import run_tool
from memory_bandit.runtime.calls.lost_steps import recover_lost_step
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.new_thread import initial_state, write_starting_notes
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, Frame, Json, State
from memory_bandit.storage.threads import ThreadRecord, note_bank_user
from memory_bandit.tools.calling import resolve_call
from memory_bandit.workflows.entries import MAIN

# What a call changes only for the turn that it is part of.
_OF_A_TURN = ("calls", "receipts", "history", "stack")


def begin_without_a_turn(context: Context, options: Json) -> None:
    """Return a new thread its first state, so that it can be edited before it runs."""
    admitted = admit({"messages": ["-"], "options": options}, None, context)
    state = initial_state(context.agent, admitted["settings"], admitted["options"], context.caller)
    state["notes"] = write_starting_notes(state, context)
    if context.agent.task.progress(storable(state["world"])).status == "waiting":
        state["status"] = "waiting"
    if bank := state["settings"]["bank"]:
        note_bank_user(context.db, context.thread_id, bank)
    graph = compile_graph(context, context.db.checkpointer())
    values = {**state, "options": admitted["options"]}
    graph.update_state(thread_config(context.thread_id), values, as_node="end_turn")


def call_as_author(context: Context, record: ThreadRecord, tool: str, args: Json) -> Json:
    """Return the call's event."""
    context = replace(context, thread_id=record.id)
    context.journal.resumable = True
    with thread_lock(context):
        stored = snapshot_of(context.db, record.id).values
        update = UpdateBuilder(_between_turns(stored, record))
        update.set(settings=context.thread_settings(update.state["settings"]))
        before = update.state.copy()
        recover_lost_step(update, context, runs_calls=False)
        _record(update, context)
        events = _make(update, context, tool, args)
        changes: Json = {k: v for k, v in update.changes.items() if k not in _OF_A_TURN}
        update.set(stack=[])
        changes["step"] = step_of("run_tool", before, update.state, events, context)
        set_values(context.db, record, migration_of(stored) | changes)
        context.journal.end_step()
        context.journal.drop_saved()
    return next(event for event in reversed(events) if event["type"] == "tool")


def _between_turns(stored: Json, record: ThreadRecord) -> State:
    state = stored | migration_of(stored)
    if "turn" not in state or state["turn"]["open"]:
        raise InputError(
            f"The thread {record.name!r} is in the middle of a turn. Let that end first."
        )
    return cast(State, state)


def _make(update: UpdateBuilder, context: Context, tool: str, args: Json) -> list[Json]:
    toolbox = context.agent.toolbox_of(update.state)
    try:
        name, given = resolve_call(toolbox, tool, storable(args))
    except ValueError as error:
        raise InputError(f"The arguments of {tool} must be JSON values: {error}") from None
    if name == "workflow_do":
        raise InputError("A workflow runs only within a turn. Schedule it, and take a step.")
    if name in toolbox.tools and toolbox.tools[name].privileged:
        raise InputError(f"{name} is privileged, so it runs only within a turn. Take a step.")
    title = update.state["schedule"]["workflows"][MAIN]["title"]
    main = Frame(
        workflow_id=MAIN, title=title, remaining=[], suspended=None, owed=False, failed=None
    )
    call = Call(id="author", called=tool, name=name, args=given, approval=None, by_author=True)
    update.set(stack=[main], calls=[{**call, "key": uuid4().hex}])
    update.apply(run_sync(run_tool(update.state, context)))
    if waiting := update.state["calls"]:
        stopped = wording(update.state)("harness.needs_a_turn")
        update.set(calls=[{**waiting[0], "approval": None, "stopped": stopped}])
        update.apply(run_sync(run_tool(update.state, context)))
    for event in update.changes["events"]:
        if event["type"] == "schedule":  # `author` would make it part of the agent's own workflows
            event["by"] = "caller"
    return _record(update, context)


def _record(update: UpdateBuilder, context: Context) -> list[Json]:
    if events := update.changes.pop("events", []):
        update.set(ledger=context.journal.append(update.state, events))
    return events
