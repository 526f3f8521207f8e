"""Reads stored threads. None of this needs the thread's agent, or a model."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Generic, Literal

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import copy_checkpoint
from langgraph.checkpoint.base.id import uuid6
from langgraph.types import StateSnapshot
from pydantic import BaseModel
from typing_extensions import TypeVar

from memory_bandit.common.storable import storable
from memory_bandit.common.text import failure_text
from memory_bandit.definition.forms import Action, Approval, Confirmation
from memory_bandit.errors import InputError
from memory_bandit.graph.machine import Shape
from memory_bandit.hosting.hosted_graph import HostedGraph, compiled
from memory_bandit.hosting.input_checks import state_in
from memory_bandit.migrations.state import migration_of
from memory_bandit.runtime.calls.recording import for_the_ledger
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.decisions import is_dropped, open_question, waiting_call
from memory_bandit.runtime.doubts import note_outcome
from memory_bandit.runtime.journal import step_key
from memory_bandit.runtime.notice import (
    actions_among,
    calls_of_last_turn,
    leaves_an_action_undone,
    notice_lines,
    waiting_line,
)
from memory_bandit.runtime.schedule_sync import apply_agent_changes
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Json, State, Tally, Usage, no_usage
from memory_bandit.storage.database import Database
from memory_bandit.storage.ledger import append_events, events_back, read_events
from memory_bandit.storage.listings import Listed, store_listing
from memory_bandit.storage.requests import requests_in, without_request
from memory_bandit.storage.threads import ThreadRecord, latest_state
from memory_bandit.storage.unsaved_events import read_unsaved
from memory_bandit.views.notebook.threads import thread_html

CALL_DROPPED = "The call that waited was dropped, since text in its arguments has been erased."
OutputT = TypeVar("OutputT", bound=BaseModel, default=BaseModel, covariant=True)
ResultStatus = Literal["done", "waiting", "stopped", "failed"]


@dataclass(frozen=True, kw_only=True)
class Result(Generic[OutputT]):
    """Where a thread stands. The counts cover the whole thread, with its children.

    All but `world` are also the keys that `mbw run`, `resume`, `fork` and `threads` print with
    `--json`. A notebook shows it as HTML.

    Attributes:
        thread: The thread's name.
        status: `done`; `waiting` for a message, an approval or the answer to a tool's question;
            `stopped`, also after a step and while another runner has it; or `failed`.
        turns: How many have ended. A maze's turns are its moves, missed ones included.
        score: The task's, or `None`.
        reply: The last turn's answer to the user, or `None`.
        usage: `model_calls` (summaries and unusable replies included), `input_tokens`,
            `output_tokens`, `cached_tokens`, which are part of the input, and `cost` in dollars, or
            `None` if it is unknown.
        obligations: How many were `drawn`, `met` and `given_up`; and `declined`, if any were open
            when the user did not confirm a call.
        reason: Why it stopped or failed, or `None`.
        approval: The call that waits for a decision, or `None`. It has `tool`, `args` and `id`;
            `description` if the tool has one; `thread` if it is a child's; and `interrupted` if an
            earlier try may have taken effect. One that waits for staff has `approver`, and the
            `messages` that the user has written since.
        model: The model that the thread now has.
        seed: The thread's seed.
        world: The task's.
        forced: The last turn's obligations that the model met only when it was left no other
            choice.
        output: The reply as an instance of the agent's `output`, or `None`.
        interrupt: What a waiting tool has passed to LangGraph's `interrupt`, or `None`.
        notice: What the harness itself tells the user about the last turn, or `None`: what was not
            done or may have been, that a person is deciding, or why there is no answer.
        actions: The last turn's calls of actions, its children's included. Each has `name`, `args`,
            `outcome`, `reason` and `description`.
        confirmation: The `question` that the user has yet to answer, with its `id`; or `None`.
    """

    thread: str
    status: ResultStatus
    turns: int
    score: float | None
    reply: str | None
    usage: Usage
    obligations: Tally
    reason: str | None
    approval: Approval | None
    model: str | None
    seed: int | None
    world: dict[str, Any]
    forced: list[str] = field(default_factory=list)
    output: OutputT | None = None
    interrupt: Any = None
    notice: str | None = None
    actions: list[Action] = field(default_factory=list)
    confirmation: Confirmation | None = None

    def summary(self) -> Json:
        """Return what `--json` prints."""
        shown = {key: value for key, value in vars(self).items() if key != "world"}
        return shown | {"output": self.output and self.output.model_dump(mode="json")}

    def _repr_html_(self) -> str:
        return thread_html(self.summary())


def thread_config(thread_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread_id}}


def snapshot_of(db: Database, thread_id: str) -> StateSnapshot:
    return _reader_on(db).read_state(thread_config(thread_id))


def _reader_on(db: Database) -> HostedGraph:
    return compiled(Shape()).copy({"checkpointer": db.checkpointer()})


def has_begun(db: Database, thread_id: str) -> bool:
    return db.checkpointer().get_tuple(thread_config(thread_id)) is not None


def thread_state(db: Database, record: ThreadRecord) -> State:
    """Return the latest checkpoint's state, without what an unfinished step had written."""
    latest = db.checkpointer().get_tuple(thread_config(record.id))
    state = state_in(_reader_on(db).read_state(latest.config) if latest else None)
    if "format" not in state:
        raise InputError(f"The thread {record.name!r} has not taken its first step.")
    return state


def thread_events(db: Database, record: ThreadRecord) -> list[Json]:
    """Return the ledger, with what a lost step left for the thread's next step to add."""
    state = state_in(snapshot_of(db, record.id))
    events = [*read_events(db, record.id, state.get("ledger")), *_unsaved(db, record, state)]
    return [*map(without_request, events)]


def thread_requests(db: Database, record: ThreadRecord) -> list[Json | None]:
    """Return what each model call was sent, or None for one from before requests were stored."""
    head = latest_state(db, record.id).get("ledger")
    return list(requests_in(read_events(db, record.id, head)))


def _unsaved(db: Database, record: ThreadRecord, state: State) -> list[Json]:
    """Return a provider's failure, and the actions that had begun."""
    events = read_unsaved(db, record.id).get(step_key(state), {}).values()
    return [
        for_the_ledger(one)
        for one in events
        if one["type"] == "failure" or one.get("kind") == "action"
    ]


def thread_result(db: Database, record: ThreadRecord) -> Result:
    return _read_result(db, record, snapshot_of(db, record.id))[0]


def cached_result(db: Database, record: ThreadRecord) -> Result:
    """Return the result, and store it for listings."""
    return _list_anew(db, record)[0]


def listing_of(db: Database, record: ThreadRecord) -> Listed:
    return _list_anew(db, record)[1]


def _list_anew(db: Database, record: ThreadRecord) -> tuple[Result, Listed]:
    # Erasing takes the same lock, so it cannot come between the reading and the writing.
    with nullcontext() if db.read_only else db.transaction(serialize_on=record.id):
        snapshot = snapshot_of(db, record.id)
        result, needs_attention = _read_result(db, record, snapshot)
        bank = snapshot.values.get("settings", {}).get("bank")
        listed = Listed(record, bank, needs_attention, {**vars(result)})
        store_listing(db, listed, snapshot.config["configurable"].get("checkpoint_id", ""))
    return result, listed


def _read_result(
    db: Database, record: ThreadRecord, snapshot: StateSnapshot
) -> tuple[Result, bool]:
    """Return the result, and whether the thread needs attention."""
    state = state_in(snapshot)
    status, reason, approval = _standing(snapshot, state)
    asking = [one for task in snapshot.tasks if task.name != "approve" for one in task.interrupts]
    lost = _unsaved(db, record, state) if snapshot.tasks else []
    calls = calls_of_last_turn(chain(lost[::-1], events_back(db, record.id, state.get("ledger"))))
    result = Result(
        thread=record.name,
        status=status,
        turns=state.get("turns", 0),
        score=state.get("score"),
        reply=state.get("reply"),
        usage=state.get("usage") or no_usage(),
        obligations=state.get("obligations") or Tally(drawn=0, met=0, given_up=0),
        reason=reason,
        approval=approval,
        model=state["settings"]["model"] if "settings" in state else None,
        seed=state["settings"]["seed"] if "settings" in state else None,
        world=state.get("world", {}),
        forced=state["turn"]["forced"] if "turn" in state else [],
        interrupt=storable(asking[0].value) if asking and status == "waiting" else None,
        actions=actions_among(calls),
        confirmation=None if snapshot.tasks else open_question(state),
    )
    if "format" not in state:
        return result, status == "failed"
    after = UpdateBuilder(state)
    for event in (one for one in lost if one["type"] == "tool"):
        note_outcome(after, event)
    why = _why_no_answer(result, state)
    lacks_answer = bool(why) and not approval
    lines = [*notice_lines(after.state, calls, with_past=True, lacks_answer=lacks_answer), *why]
    told = [] if snapshot.tasks else (state["notice"] or "").splitlines()
    waits = result.confirmation or result.interrupt is not None
    went_wrong = state["turn"]["missed"] or status == "failed" or leaves_an_action_undone(calls)
    needs_attention = bool(lines or waits or went_wrong)
    notice = "\n".join(dict.fromkeys([*told, *lines])) or None
    return replace(result, notice=notice), needs_attention


def _why_no_answer(result: Result, state: State) -> list[str]:
    say, turn = wording(state), state["turn"]
    if result.approval:
        return [waiting_line(result.approval, say)]
    if result.reply or not turn["message"] or result.status in ("done", "waiting"):
        return []
    if result.status == "failed":
        return [say("notice.error")]
    cause = "missed" if not turn["open"] else "stopped" if result.reason else "running"
    return [say(f"notice.{cause}")]


def _standing(
    snapshot: StateSnapshot, state: State
) -> tuple[ResultStatus, str | None, Approval | None]:
    for task in snapshot.tasks:
        if task.error and not str(task.error).startswith(("KeyboardInterrupt", "CancelledError")):
            return "failed", failure_text(str(task.error)), None
        if task.name == "approve" and task.result is None:
            if is_dropped(state["calls"][0]):
                return "stopped", CALL_DROPPED, None
            return "waiting", None, waiting_call(state)
        if task.interrupts and task.result is None:
            match task.interrupts[0].value:
                case {"type": "budget" | "stop", "reason": str(reason)}:
                    return "stopped", reason, None
            return "waiting", None, None
    status = state.get("status", "running")
    if snapshot.tasks or status == "running":
        return "stopped", None, None
    return status, state["reason"], None


def update_thread(context: Context, record: ThreadRecord) -> int:
    """Take up the agent's workflows now, wherever the thread stands. Returns the changes made."""
    db, context = context.db, replace(context, thread_id=record.id)
    with db.lock_thread(record.id):
        snapshot = snapshot_of(db, record.id)
        update = UpdateBuilder(thread_state(db, record))
        apply_agent_changes(update, context)
        changes: Json = {**migration_of(snapshot.values), **update.changes}
        if events := changes.pop("events", []):
            changes["ledger"] = append_events(db, record.id, update.state["ledger"], events)
            set_values(db, record, changes)
    return len(events)


def set_values(db: Database, record: ThreadRecord, values: Json) -> None:
    """Change the state of a thread whose lock the caller holds. Its next step stays the same.

    `update_state` would not do: it acts as some node, and so chooses the next step afresh.
    """
    saver = db.checkpointer()
    latest = saver.get_tuple(thread_config(record.id))
    assert latest is not None
    step = latest.metadata["step"] + 1
    checkpoint = copy_checkpoint(latest.checkpoint)
    checkpoint["id"] = str(uuid6(clock_seq=step))
    current: Any = checkpoint["channel_versions"]
    versions: Any = {key: saver.get_next_version(current.get(key), None) for key in values}
    checkpoint["channel_values"] |= values
    checkpoint["channel_versions"] |= versions
    saver.put(
        latest.config, checkpoint, {"source": "update", "step": step, "parents": {}}, versions
    )
