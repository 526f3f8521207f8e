"""Fits the plain node functions to LangGraph."""

from collections.abc import Callable
from typing import Any, cast

from langgraph.config import get_config
from langgraph.runtime import Runtime

from memory_bandit.runtime.context import Context
from memory_bandit.state import State, Update
from memory_bandit.state_migrations import migration_of
from memory_bandit.storage.ledger import append_events

Node = Callable[[State, Context], Update]


def as_step(node: Node) -> Callable[..., Any]:
    """The node gets the current format and this run's settings; its events go to the ledger."""

    def step(state: State, runtime: Runtime[Context]) -> Update:
        context = runtime.context
        if context.concurrency_is_ours:  # it must not slow a user's tool that runs a batch
            get_config().pop("max_concurrency", None)
        migrated: Any = migration_of(state)
        state = cast(State, state | migrated)
        context.budget.note_start(state)
        settings = context.thread_settings(state.get("settings"))
        update: Update = migrated | node({**state, "settings": settings}, context)
        if settings != state.get("settings"):
            update["settings"] = settings
        if events := update.pop("events", None):
            # The rows go in first. If the checkpoint is then lost, nothing points to them.
            head = state.get("ledger")
            update["ledger"] = append_events(context.db, context.thread_id, head, events)
            for event in events:
                runtime.stream_writer(event)
                if context.on_event:
                    context.on_event(event)
        return update

    return step
