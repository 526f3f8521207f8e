"""One run of the graph, or one edit of its state: whose thread it is, and under what context."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.types import Command, StateSnapshot
from pydantic import BaseModel

from memory_bandit.common.storable import storable
from memory_bandit.common.upstream import (
    INJECTED_CHECKPOINTER,
    NULL_TASK_ID,
    RESUME,
    RUNTIME,
    parents_answer,
    streams_messages,
)
from memory_bandit.common.waiting import Waiting, wait
from memory_bandit.errors import InputError, StorageError, closest
from memory_bandit.events import event
from memory_bandit.hosting.input_checks import admit
from memory_bandit.migrations.state import migration_of
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.journal import SharedJournal
from memory_bandit.runtime.tracing import handlers_of
from memory_bandit.settings import SETTINGS, checked_settings
from memory_bandit.state import Json, State
from memory_bandit.storage.children import refuse_a_child
from memory_bandit.storage.conversations import conversation_heads
from memory_bandit.storage.threads import note_bank_user, register_thread

# Budgets end a run.
NO_STEP_LIMIT = 10**9


class Run:
    def __init__(self, graph: Any, config: Any, given: Any = None, modes: Any = None) -> None:
        self._configurable = configurable = _configurable(config)
        thread, template = configurable.get("thread_id"), graph.template
        # Inside a parent graph, the thread and its checkpoints are the parent's to guard.
        self.nested = is_nested(config)
        self.saves = bool(graph.checkpointer or configurable.get(INJECTED_CHECKPOINTER))
        self.resumable = self.saves and thread is not None and not self.nested
        self._asks_the_user: bool = graph.shape.confirm
        self._asks_anyone: bool = graph.shape.confirm or graph.shape.approve
        self._is_kept = self.saves and thread is not None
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
        self.context.journal.resumable = self.resumable

    def admit(self, given: Any, snapshot: StateSnapshot | None) -> Any:
        context, agent = self.context, self.context.agent
        has_rules = any(one.rules for one in agent.with_children)
        if self._asks_the_user and has_rules and not self._is_kept:
            raise InputError(
                "A rule with `confirm` waits for the user's next message, so the graph needs a "
                "checkpointer and a thread_id."
            )
        if self.nested and not isinstance(given, Command):
            shared = dict(given or {})
            given = {key: shared[key] for key in ("messages", "options") if key in shared}
        admitted = admit(given, snapshot, context)
        name = context.thread_name or context.thread_id
        record = register_thread(context.db, context.thread_id, name, agent.name, agent.source)
        if not context.ancestors:
            refuse_a_child(context.db, record)
        if isinstance(admitted, dict) and (bank := admitted.get("settings", {}).get("bank")):
            note_bank_user(context.db, context.thread_id, bank)
        if isinstance(admitted, dict) and agent.chains:  # one of them may be the first to run
            admitted["user_nodes"] = [*map(list, agent.chains)]
        return admitted

    def join_conversation(self) -> Waiting[None]:
        """Inside a parent graph, go on with the ledger of this agent's earlier visits.

        A thread id alone does not prove that it is the same conversation: a parent with a new
        checkpointer may use it again. So the first visit must still be among its checkpoints.
        """
        context, saver = self.context, self._configurable.get(INJECTED_CHECKPOINTER)
        thread, visit = self._configurable.get("thread_id"), self._configurable["checkpoint_ns"]
        if saver is None or thread is None:
            return
        if parents_answer(self._configurable) is not None:
            context.after_step = partial(_spend_parents_answer, self._configurable)

        def saved(namespace: str) -> Waiting[Any]:
            config = {"configurable": {"thread_id": thread, "checkpoint_ns": namespace}}
            return wait(partial(saver.get_tuple, config), partial(saver.aget_tuple, config))

        conversation, head = visit, None
        heads = conversation_heads(context.db, context.thread_id, context.agent.name)
        for first in heads:
            if (yield from saved(first)):
                conversation, head = first, heads[first]
                break
        earlier = context.record(head).visit_that_waits if self._asks_anyone else ""
        if earlier and (waiting := (yield from saved(earlier))):
            context.earlier_visit = _to_go_on_from(waiting.checkpoint["channel_values"])
        context.journal = SharedJournal(
            lambda: context.db,
            context.thread_id,
            True,
            conversation,
            visit,
            agent=context.agent.name,
        )

    def note_stopped_answer(self) -> None:
        """Keep what the user has read of an answer that the run did not finish."""
        if text := self.context.listeners.shown:
            with suppress(StorageError):  # which may be why the run ended
                self.context.journal.write_ahead(storable(event("stopped_answer", text=text)))

    def config(self, given: Any) -> Any:
        """Lift LangGraph's limit on steps, which `astream_events` or a parent would bring in."""
        return {**(given or {}), "recursion_limit": NO_STEP_LIMIT}

    def blocking_config(self, given: Any) -> Any:
        """Have one thread save a step, since a second only contends for the GIL.

        This saves about a tenth of the CPU. Text that is streamed needs the second thread.
        """
        config, listeners = self.config(given), self.context.listeners
        if not self.resumable or listeners.wants_deltas or listeners.wants_messages:
            return config
        self.context.concurrency_is_ours = "max_concurrency" not in config
        return {"max_concurrency": 1, **config}

    def options(self, given: dict[str, Any]) -> dict[str, Any]:
        """Have each step saved before the next. With any other durability, a kill loses several."""
        kept = {key: value for key, value in given.items() if key != "checkpoint_during"}
        return kept | {"context": self.context, "durability": "sync" if self.saves else None}


def _to_go_on_from(stored: Json) -> Json:
    """Return what a visit takes over from one that waits for a yes or for staff."""
    state, own = stored | migration_of(stored), {"messages", "ledger", "step", "turn_end"}
    return {key: state[key] for key in State.__annotations__.keys() - own if key in state}


def _spend_parents_answer(configurable: Mapping[str, Any]) -> Waiting[None]:
    """Blank the value that the outermost graph was resumed with.

    LangGraph keeps it until the whole visit has ended, and hands it to the next question whenever
    the parent is run again. One "allow" would then approve a second call. The parent saves the
    value in the background, so this is done after every step.
    """
    parents_answer(configurable, take=True)
    saver, outermost = configurable[INJECTED_CHECKPOINTER], configurable["checkpoint_map"][""]
    place = {
        "thread_id": configurable["thread_id"],
        "checkpoint_ns": "",
        "checkpoint_id": outermost,
    }
    write = {"configurable": place}, [(RESUME, None)], NULL_TASK_ID
    yield from wait(partial(saver.put_writes, *write), partial(saver.aput_writes, *write))


def is_nested(config: Any) -> bool:
    return bool(_configurable(config).get("checkpoint_ns"))


def _configurable(config: Any) -> dict[str, Any]:
    """Merge the config into a parent's, unless it names a thread, as LangGraph does."""
    own = (config or {}).get("configurable", {})
    ambient = (var_child_runnable_config.get() or {}).get("configurable", {})
    return dict(own) if own.get("thread_id") is not None else {**ambient, **own}


def _settings_or_caller(given: Any) -> tuple[dict[str, Any], Any]:
    """Split a graph's `context` into the settings and what is the caller's own."""
    if isinstance(given, BaseModel) and type(given).model_fields.keys() <= SETTINGS.keys():
        given = given.model_dump(exclude_unset=True)
    if not isinstance(given, Mapping):
        return {}, given
    # A key that is nearly a setting's name is taken for a slip, and refused.
    own = {key: one for key, one in given.items() if not closest(str(key), SETTINGS, cutoff=0.8)}
    settings = {key: one for key, one in given.items() if key not in own}
    return checked_settings(settings, ("settings",)), own or None
