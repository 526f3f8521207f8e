"""Wrap a node function for LangGraph, sync and async, and write its events to the ledger."""

from collections.abc import Callable
from typing import Any, cast

from langgraph.config import get_config
from langgraph.runtime import get_runtime
from langgraph.types import interrupt

from memory_bandit.common.redaction import redact
from memory_bandit.common.storable import storable
from memory_bandit.common.upstream import untraced
from memory_bandit.common.waiting import Waiting, as_waiting, run_async, run_sync
from memory_bandit.errors import ModelError
from memory_bandit.events import event
from memory_bandit.graph.step_line import step_of
from memory_bandit.graph.streamed_messages import as_messages
from memory_bandit.graph.user_nodes import ends_a_turn
from memory_bandit.migrations.state import migration_of
from memory_bandit.runtime.calls.lost_steps import recover_lost_step
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Json, State, Update
from memory_bandit.storage.history import shared_length
from memory_bandit.storage.requests import without_request

Node = Callable[[State, Context], Update | Waiting[Update]]


def as_step(node: Node, name: str) -> Any:
    def step(state: State) -> Update:
        return run_sync(_step(node, name, state))

    async def astep(state: State) -> Update:
        return await run_async(_step(node, name, state))

    return untraced(step, astep, name)


def _step(node: Node, name: str, stored: State) -> Waiting[Update]:
    """Run a node on the current format and this run's settings, and write its events."""
    runtime = get_runtime(Context)
    context = runtime.context
    if context.concurrency_is_ours:  # it must not slow a user's tool that runs a batch
        get_config().pop("max_concurrency", None)
    if stored.get("stop") and context.journal.has_begun_a_step:  # a later run goes on from here
        interrupt({"type": "stop", "reason": stored["stop"]})
    opening = _changes_before_node(stored, context)
    found = cast(State, {**stored, **opening})
    context.budget.note_start(found)
    earlier = _recover_unsaved_events(name, found, opening, context)
    state = cast(State, {**stored, **opening})
    try:
        update: Update = opening | (yield from as_waiting(node(state, context)))
    except ModelError as error:
        failure = event("failure", turn=state["turn"]["number"], reason=redact(str(error)))
        context.journal.write_ahead(storable(failure))
        raise
    if context.after_step:
        yield from context.after_step()
    events, after = update.pop("events", []), cast(State, {**state, **update})
    if "format" in after:  # which a user's node before the first `begin_turn` lacks
        update["step"] = step_of(name, state, after, events, context)
    if (
        "format" in after
        and context.watched
        and (shown := list(as_messages(found, after, earlier, events)))
    ):
        update["messages"] = [*update.get("messages", ()), *shown]
    if ends_a_turn(name, context.agent.chains) and (after["turn"]["counts"] or not after["turns"]):
        update["turn_end"] = after["turn"]["number"]  # a fork can start at this checkpoint
    if "history" in update:
        update["history"] = _as_change(stored.get("history", []), update["history"])
    if events:
        update["ledger"] = context.journal.append(state, events)
    context.journal.end_step()
    for one in map(without_request, (*earlier, *events)):
        runtime.stream_writer(one)
        if context.on_event:
            context.on_event(one)
    return update


def _changes_before_node(stored: State, context: Context) -> Update:
    """Return what must change before any node runs: the format, the settings, the ledger's head."""
    changes = cast(Update, migration_of(stored))
    if (settings := context.thread_settings(stored.get("settings"))) != stored.get("settings"):
        changes["settings"] = settings
    if (head := context.journal.head(stored)) != stored.get("ledger"):
        changes["ledger"] = head
    if (chains := [*map(list, context.agent.chains)]) != stored.get("user_nodes", []):
        changes["user_nodes"] = chains
    if stored.get("stop"):
        changes |= {"stop": None, "reason": None}
    return changes


def _recover_unsaved_events(
    node: str, state: State, changes: Update, context: Context
) -> list[Json]:
    update = UpdateBuilder(state)
    recover_lost_step(update, context, runs_calls=node == "run_tool")
    if unsaved := update.changes.pop("events", []):
        changes["ledger"] = context.journal.append(state, unsaved)
    changes |= update.changes
    return unsaved


def _as_change(old: list[Any], new: list[Any]) -> Any:
    kept = shared_length(old, new)
    return {"after": kept, "added": new[kept:]} if kept or not old else new
