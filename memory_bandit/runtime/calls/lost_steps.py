"""Recover the events that a step had journaled before a kill, a cancel or an error."""

from memory_bandit.runtime.calls.children import charge_child
from memory_bandit.runtime.calls.recording import (
    end_call,
    for_the_ledger,
    record_attempt,
    replace_call,
    slot_of,
)
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.doubts import note_outcome
from memory_bandit.runtime.family import asks_a_person
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, Json, State

_CALL, _ENDED, _CHILD = "_call", "_ended", "_child"


def key_of(call: Call) -> str:
    """Name one try of a call."""
    return f"{call['id']} {call.get('interruptions', 0)}"


def as_begun(event: Json, call: Call) -> Json:
    child = call.get("child")
    return (
        event | {_CALL: call["id"]} | ({_CHILD: child, "thread": child["thread"]} if child else {})
    )


def as_ended(event: Json, call: Call) -> Json:
    return as_begun(event, call) | {_ENDED: True}


def recover_lost_step(update: UpdateBuilder, context: Context, *, runs_calls: bool) -> None:
    """Put on the record what a lost step had begun, before any guard reads it."""
    journal = context.journal
    for event in journal.begin_step(update.state):
        _record(update, event)
    for event in journal.left_over:
        if event["type"] == "tool" and (call := _call_of(event, update.state)):
            _take_up_call(update, context, call, event, runs_calls)
        else:
            _record(update, event)
    if journal.left_over and len(calls := update.state.get("calls", [])) > 1:
        update.set(calls=sorted(calls, key=lambda call: _urgency(call, update.state, context)))


def _take_up_call(
    update: UpdateBuilder, context: Context, call: Call, event: Json, runs_calls: bool
) -> None:
    if _CHILD in event and "child" not in call:
        call = {**call, "child": event[_CHILD]}
    if _ENDED in event:
        end_call(update, context, call, event | charge_child(update, context, call))
    elif "child" in call:  # its own thread knows how far it got
        replace_call(update, call)
    elif not (runs_calls and _is_kept(call, event, update.state, context)):
        _take_up_unfinished(update, context, call, event)


def _take_up_unfinished(update: UpdateBuilder, context: Context, call: Call, event: Json) -> None:
    if context.kind_of(call["name"]) in ("read_only", "idempotent"):
        replace_call(update, {**call, "perhaps_started": True})
        return
    event = {"kind": "action", **event}
    if asks_a_person(call["name"], context):  # who is warned, and decides
        record_attempt(update, context, call, event)
        replace_call(update, {**call, "interruptions": call.get("interruptions", 0) + 1})
    else:
        told = f"{event['result']}\n{wording(update.state)('harness.not_again')}"
        end_call(update, context, call, event | {"result": told})


def _is_kept(call: Call, event: Json, state: State, context: Context) -> bool:
    """Return whether this is the try that a cancelled run began, and that is still running."""
    tries = [one for one in context.journal.left_over if one.get(_CALL) == event.get(_CALL)]
    return event is tries[-1] and bool(slot_of(call, state, context).kept_call())


def _call_of(event: Json, state: State) -> Call | None:
    """Find an event's pending call. Before state format 6 it named none, and meant the first."""
    return next((one for one in state["calls"] if one["id"] == event.get(_CALL, one["id"])), None)


def _urgency(call: Call, state: State, context: Context) -> tuple[bool, bool]:
    """Sort running calls first, so that they are on the record when others are judged."""
    return not slot_of(call, state, context).kept_call(), "child" not in call


def _record(update: UpdateBuilder, event: Json) -> None:
    turn = update.state["turn"]["number"] if "turn" in update.state else 0
    update.changes.setdefault("events", []).append({"turn": turn} | for_the_ledger(event))
    if event["type"] == "tool" and "thread" not in event:
        note_outcome(update, event)
