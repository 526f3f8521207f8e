"""One run of the graph, or one edit of its state: whose thread it is, and under what context."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.types import Command, StateSnapshot, StateUpdate
from pydantic import BaseModel

from memory_bandit.errors import closest
from memory_bandit.graph.input_checks import admit, admit_edit
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.observing.spans import handlers_of
from memory_bandit.settings import SETTINGS, checked_settings
from memory_bandit.storage.threads import note_bank_user, register_thread
from memory_bandit.upstream import COPY_NODE, INJECTED_CHECKPOINTER, RUNTIME, streams_messages


class Run:
    def __init__(self, graph: Any, config: Any, given: Any = None, modes: Any = None) -> None:
        configurable = _configurable(config)
        thread, template = configurable.get("thread_id"), graph.template
        # Inside a parent graph, the thread and its checkpoints are the parent's to guard.
        self.nested = is_nested(config)
        self.saves = bool(graph.checkpointer or configurable.get(INJECTED_CHECKPOINTER))
        self.resumable = self.saves and thread is not None and not self.nested
        settings, caller = _settings_or_caller(given)
        if caller is None and self.nested and RUNTIME in configurable:
            caller = configurable[RUNTIME].context
        asked = "messages" in ([modes] if isinstance(modes, str) else modes or ())
        parents = handlers_of({**(var_child_runnable_config.get() or {}), **(config or {})})
        self.context: Context = replace(
            template,
            settings=template.settings | settings,
            chat_model=None if settings.get("model") else template.chat_model,
            embeddings=None if settings.get("embeddings") else template.embeddings,
            thread_id=str(uuid4() if thread is None else thread),
            caller=template.caller if caller is None else caller,
            watched=asked and not self.nested,
            listeners=replace(
                template.listeners,
                wants_messages=asked or (self.nested and any(map(streams_messages, parents))),
                message_id=str(uuid4()),
            ),
        )

    def admit(self, given: Any, snapshot: StateSnapshot | None) -> Any:
        context, agent = self.context, self.context.agent
        if self.nested and not isinstance(given, Command):
            shared = dict(given or {})
            given = {key: shared[key] for key in ("messages", "options") if key in shared}
        admitted = admit(given, snapshot, context)
        name = context.thread_name or context.thread_id
        register_thread(context.db, context.thread_id, name, agent.name, agent.source)
        if isinstance(admitted, dict) and (bank := admitted.get("settings", {}).get("bank")):
            note_bank_user(context.db, context.thread_id, bank)
        return admitted

    def admit_edits(self, supersteps: Sequence[Sequence[Any]], snapshot: StateSnapshot) -> Any:
        def admitted(values: Any, as_node: str | None = None, *rest: Any) -> StateUpdate:
            if values is not None and as_node == COPY_NODE:  # a fork may carry edits of its own
                values = [admitted(*edit)[:2] for edit in values]
            elif values is not None:
                values = admit_edit(values, snapshot, self.context)
            return StateUpdate(values, as_node, *rest)

        return [[admitted(*update) for update in updates] for updates in supersteps]

    def one_writer(self, config: Any) -> Any:
        """A step has one task, and a second thread for its writes would only fight the first.

        This saves about 8% of the harness's CPU. Text that is streamed needs the second thread.
        """
        listeners = self.context.listeners
        streams = listeners.wants_deltas or listeners.wants_messages
        if not self.resumable or streams or "max_concurrency" in (config or {}):
            return config
        self.context.concurrency_is_ours = True
        return {**(config or {}), "max_concurrency": 1}

    def options(self, given: dict[str, Any]) -> dict[str, Any]:
        """With any other durability, a kill loses several steps."""
        kept = {key: value for key, value in given.items() if key != "checkpoint_during"}
        return kept | {"context": self.context, "durability": "sync" if self.saves else None}


def is_nested(config: Any) -> bool:
    return bool(_configurable(config).get("checkpoint_ns"))


def setting_like(name: str) -> str:
    return closest(name, SETTINGS, cutoff=0.8)


def _configurable(config: Any) -> dict[str, Any]:
    """A config that names a thread starts afresh, as in LangGraph. Any other adds to a parent's."""
    own = (config or {}).get("configurable", {})
    ambient = (var_child_runnable_config.get() or {}).get("configurable", {})
    return dict(own) if own.get("thread_id") is not None else {**ambient, **own}


def _settings_or_caller(given: Any) -> tuple[dict[str, Any], Any]:
    """A graph's `context` is its settings. Any other object is the caller's own."""
    if isinstance(given, BaseModel) and type(given).model_fields.keys() <= SETTINGS.keys():
        given = given.model_dump(exclude_unset=True)
    if given is None or isinstance(given, Mapping):
        return checked_settings(given or {}, ("settings",)), None
    return {}, given
