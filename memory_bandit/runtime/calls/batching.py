"""Choose the calls that one step runs, and count them against the limits that threads share."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from memory_bandit.common.waiting import Waiting, run_sync
from memory_bandit.errors import Refusal
from memory_bandit.events import Outcome
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.guard import Judgement, Proposal
from memory_bandit.rules.record import Attempt, Record
from memory_bandit.runtime.calls.children import unanswered
from memory_bandit.runtime.calls.recording import replace_call, slot_of
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.doubts import claim_id_of
from memory_bandit.runtime.family import Family, guards_for
from memory_bandit.runtime.guarding import (
    as_stopped,
    family_for,
    guard_call,
    judge_call,
    try_shadow_rules,
    use_up_permission,
)
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, Json, State
from memory_bandit.storage.claims import Claim, bank_scope, release_claim, write_claim
from memory_bandit.tools.calling import recorded_arguments

MAX_SIDE_BY_SIDE = 16
_MAY_HAVE_ACTED: tuple[Outcome, ...] = ("ok", "unknown")


class Allowed(NamedTuple):
    call: Call
    arguments: Arguments


def next_batch(update: UpdateBuilder, context: Context) -> Waiting[list[Allowed]]:
    """Return the calls that may run now. If the next may not, mark it with the cause."""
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
    batch: Sequence[Allowed], call: Call, update: UpdateBuilder, context: Context
) -> Waiting[Arguments | None]:
    """Return a call's arguments if it is allowed however the batch's earlier calls end."""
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
        records = [
            _record_with_assumed_outcome(batch, outcome, state, context)
            for outcome in _MAY_HAVE_ACTED
        ]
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


def _record_with_assumed_outcome(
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
    """Return whether the call was allowed and started earlier, and only its result is missing."""
    return "child" in call or bool(slot_of(call, state, context).kept_call())


def _as_recorded(call: Call, context: Context) -> Arguments:
    return recorded_arguments(context.agent.toolbox, call["name"], call["args"])


def claim(call: Call, arguments: Arguments, state: State, context: Context) -> Judgement | None:
    """Count a call, or give the reason to stop it.

    The limits are judged again here, in one transaction with the writing.
    """
    family = family_for(call, state, context)
    if not (scopes := _scopes(call["name"], family)):
        return None
    name, root = call["name"], context.agents[0]
    if name in root.limited:
        _ = family.records  # reading them takes locks of its own, so not within the transaction
    row = Claim(name, claim_id_of(call, state, context), context.thread_id, _stored(arguments))
    read = root.read_by_bank_limits.get(name)
    with ExitStack() as held:
        for scope in scopes:
            held.enter_context(context.db.transaction(serialize_on=f"claims {scope}"))
        action = Proposal(name=name, arguments=arguments)
        if judgement := run_sync(family.judge(action, only_limits=True)):
            return judgement
        for scope in scopes:
            lasts = read is not None and scope != family.turn_scope
            write_claim(context.db, scope, row, _stored(arguments, read) if lasts else None)
    return None


def release(call: Call, state: State, context: Context) -> None:
    """Take back the claim of a call that has done nothing."""
    if _scopes(call["name"], Family(state, context)):
        release_claim(context.db, context.thread_id, claim_id_of(call, state, context))


def _scopes(name: str, family: Family) -> list[str]:
    """List where a call is counted. A bank counts every action, for limits that are added later."""
    context = family.context
    is_limited = name in context.agents[0].limited
    if not (is_limited or context.kind_of(name) in ("idempotent", "action")):
        return []
    banks = {state["settings"]["bank"] for state, _ in family.members} - {None}
    return [
        *sorted(map(bank_scope, banks)),
        *[family.turn_scope] * (is_limited and bool(context.ancestors)),
    ]


def _stored(arguments: Arguments, only: frozenset[str] | None = None) -> Json:
    names = [name for name in arguments.shown if only is None or name in only]
    digests = {name: arguments.digests[name] for name in names if name in arguments.digests}
    return {"args": {name: arguments.shown[name] for name in names}, "digests": digests}
