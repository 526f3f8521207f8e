"""Chooses the calls that one step runs: the next, and the neighbours that may run beside it."""

from collections.abc import Sequence
from typing import NamedTuple

from memory_bandit.errors import Refusal
from memory_bandit.events import Outcome
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.record import Attempt, Record
from memory_bandit.runtime.calls.attempts import replace_call, slot_of
from memory_bandit.runtime.calls.claiming import claim
from memory_bandit.runtime.calls.relaying import unanswered
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.family import guards_for
from memory_bandit.runtime.guarding import (
    as_stopped,
    guard_call,
    judge_call,
    try_shadow_rules,
    use_up_permission,
)
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, State
from memory_bandit.tools.calling import recorded_arguments
from memory_bandit.waiting import Waiting

MAX_SIDE_BY_SIDE = 16
_MAY_HAVE_ACTED: tuple[Outcome, ...] = ("ok", "unknown")


class Allowed(NamedTuple):
    call: Call
    arguments: Arguments


def next_batch(update: StateUpdate, context: Context) -> Waiting[list[Allowed]]:
    """Give nothing if the next call may not run. It is then marked with the cause."""
    state, batch = update.state, list[Allowed]()
    first, *rest = state["calls"][:MAX_SIDE_BY_SIDE]
    has_begun = _has_begun(first, state, context)
    if slot_of(first, state, context).kept_call():
        arguments: Arguments | None = _as_recorded(first, context)
    else:
        arguments = yield from guard_call(update, context)
    use_up_permission(update, context)
    if arguments is None:
        return []
    if not has_begun:
        if judgement := claim(first, arguments, state, context):
            replace_call(update, as_stopped(update.state["calls"][0], judgement, update))
            return []
        yield from try_shadow_rules(update, context, first["name"], first["args"], arguments)
    batch.append(Allowed(state["calls"][0], arguments))
    for call in rest if _is_parallel(first, context) else ():
        if not (arguments := (yield from _allowed_beside(batch, call, update, context))):
            break
        batch.append(Allowed(call, arguments))
    return batch


def _allowed_beside(
    batch: Sequence[Allowed], call: Call, update: StateUpdate, context: Context
) -> Waiting[Arguments | None]:
    """A call joins only if it is allowed whether or not the earlier ones turn out to succeed."""
    state, name = update.state, call["name"]
    is_marked = "stopped" in call or call["approval"] or unanswered(call)
    if is_marked or not _is_parallel(call, context):
        return None
    # A child counts its parent's calls once they are on record, so none may run beside it.
    tools = [context.agent.toolbox.tools[one["name"]] for one in (call, *(b.call for b in batch))]
    limited = [one for one in tools if one.name in context.agents[0].limited and not one.child]
    if limited and any(tool.child for tool in tools):
        return None
    if _has_begun(call, state, context):
        return _as_recorded(call, context)
    has_rules = any(any(guards_for(name, context.agents, shadow=one)) for one in (False, True))
    records = [Record()]  # nothing reads it, and a copy of the real one takes time
    if has_rules:
        records = [_supposing(batch, outcome, state, context) for outcome in _MAY_HAVE_ACTED]
    for supposed in records:
        try:
            arguments, judgement = yield from judge_call(call, state, context, supposed)
        except Refusal:
            return None
        if judgement:
            return None
    if claim(call, arguments, state, context):
        return None
    yield from try_shadow_rules(update, context, name, call["args"], arguments, records[0])
    return arguments


def _supposing(
    batch: Sequence[Allowed], outcome: Outcome, state: State, context: Context
) -> Record:
    record, names = context.record(state["ledger"]).copy(), {one.call["name"] for one in batch}
    for call, arguments in batch:
        attempt = Attempt(call["name"], arguments.shown, "", state["turn"]["number"], outcome)
        record.add(attempt, arguments, names - {call["name"]})
    return record


def _is_parallel(call: Call, context: Context) -> bool:
    tool = context.agent.toolbox.tools.get(call["name"])
    return bool(tool and tool.parallel and not call.get("alone"))


def _has_begun(call: Call, state: State, context: Context) -> bool:
    """Such a call was allowed once, and only its result is still to fetch."""
    return "child" in call or bool(slot_of(call, state, context).kept_call())


def _as_recorded(call: Call, context: Context) -> Arguments:
    return recorded_arguments(context.agent.toolbox, call["name"], call["args"])
