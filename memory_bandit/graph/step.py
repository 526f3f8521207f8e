"""Fits the plain node and router functions to LangGraph."""

from collections.abc import Callable
from typing import Any, get_args, get_type_hints

from langchain_core.runnables import Runnable
from langgraph.config import get_config
from langgraph.runtime import Runtime

from memory_bandit.nodes.context import Context
from memory_bandit.state import State, Update
from memory_bandit.storage.ledger import append_events

Node = Callable[[State, Context], Update]


def as_step(node: Node) -> Callable[..., Any]:
    """This run's settings go in, and the node's events go to the ledger."""

    def step(state: State, runtime: Runtime[Context]) -> Update:
        context = runtime.context
        if context.concurrency_is_ours:  # it must not slow a user's tool that runs a batch
            get_config().pop("max_concurrency", None)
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


class Router(Runnable[State, str]):
    """LangGraph would trace a bare function, and in the server give it a thread, at every step."""

    def __init__(self, choose: Callable[[State], str]) -> None:
        self.name, self._choose = choose.__name__, choose
        self.destinations = list(get_args(get_type_hints(choose)["return"]))

    def invoke(self, input: State, config: Any = None, **_: Any) -> str:
        return self._choose(input)

    async def ainvoke(self, input: State, config: Any = None, **_: Any) -> str:
        return self._choose(input)
