"""Counts a call before it starts, for the limits that other threads share."""

from contextlib import ExitStack

from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.guard import Action, Judgement
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.doubts import claim_id_of
from memory_bandit.runtime.family import Family
from memory_bandit.runtime.guarding import family_for
from memory_bandit.state import Call, Json, State
from memory_bandit.storage.claims import Claim, bank_scope, release_claim, write_claim
from memory_bandit.waiting import run_sync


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
        action = Action(name=name, arguments=arguments)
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
    """A bank counts every action, so that a limit which is added later knows the earlier ones."""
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
