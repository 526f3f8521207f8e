"""What happens around every node: this run's settings go in, and its events go to the ledger."""

from collections.abc import Callable
from typing import Any

from langgraph.runtime import Runtime

from memory_bandit.nodes.context import Context
from memory_bandit.state import State, Update
from memory_bandit.storage.ledger import append_events

Node = Callable[[State, Context], Update]


def as_step(node: Node) -> Callable[..., Any]:
    def step(state: State, runtime: Runtime[Context]) -> Update:
        context = runtime.context
        context.budget.note_start(state)
        settings = context.thread_settings(state.get("settings"))
        update = node({**state, "settings": settings}, context)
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
