"""Fits the plain node functions to LangGraph, with and without an event loop."""

from collections.abc import Callable
from typing import Any, cast

from langgraph.config import get_config
from langgraph.runtime import get_runtime

from memory_bandit.runtime.context import Context
from memory_bandit.runtime.observing.conversation import as_messages
from memory_bandit.runtime.observing.step_line import step_of
from memory_bandit.state import State, Update
from memory_bandit.state_migrations import migration_of
from memory_bandit.storage.ledger import append_events
from memory_bandit.upstream import untraced
from memory_bandit.waiting import Waiting, as_waiting, run_async, run_sync

Node = Callable[[State, Context], Update | Waiting[Update]]


def as_step(node: Node) -> Any:
    def step(state: State) -> Update:
        return run_sync(_step(node, state))

    async def astep(state: State) -> Update:
        return await run_async(_step(node, state))

    return untraced(step, astep, node.__name__)


def _step(node: Node, stored: State) -> Waiting[Update]:
    """The node gets the current format and this run's settings; its events go to the ledger."""
    runtime = get_runtime(Context)
    context = runtime.context
    if context.concurrency_is_ours:  # it must not slow a user's tool that runs a batch
        get_config().pop("max_concurrency", None)
    migrated: Any = migration_of(stored)
    context.budget.note_start(cast(State, stored | migrated))
    settings = context.thread_settings(stored.get("settings"))
    state = cast(State, {**stored, **migrated, "settings": settings})
    update: Update = migrated | (yield from as_waiting(node(state, context)))
    if settings != stored.get("settings"):
        update["settings"] = settings
    events, after = update.pop("events", []), cast(State, {**state, **update})
    update["step"] = step_of(node.__name__, state, after, events, context)
    if context.watched and (shown := list(as_messages(state, after, events))):
        update["messages"] = [*update.get("messages", ()), *shown]
    if "history" in update:
        update["history"] = _as_change(state.get("history", []), update["history"])
    if events:
        # The rows go in first. If the checkpoint is then lost, nothing points to them.
        update["ledger"] = append_events(context.db, context.thread_id, state.get("ledger"), events)
        for event in events:
            runtime.stream_writer(event)
            if context.on_event:
                context.on_event(event)
    return update


def _as_change(old: list[Any], new: list[Any]) -> Any:
    return {"added": new[len(old) :]} if new[: len(old)] == old else new
