"""Actions that may have taken effect: they are remembered, so that they are not made again."""

import json
from collections.abc import Collection
from uuid import NAMESPACE_OID, uuid5

from memory_bandit.common.storable import ERASED
from memory_bandit.rules.arguments import Arguments, loosely
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.notice import is_news
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, Doubt, Json, State
from memory_bandit.tools.calling import recorded_arguments


def call_id_of(call: Call, state: State, context: Context) -> str:
    """Return `View.call_id`. A repeat of a call whose outcome is unknown is another try of that."""
    later = ["past", "lapsing"] * (context.kind_of(call["name"]) == "idempotent")
    for doubt in doubts_about(call, None, state, context, ["open", *later]):
        if "call_id" in doubt:
            return doubt["call_id"]
    place = f"{context.journal.visit}/{state['turn']['round']}/{call['id']}"
    return str(uuid5(NAMESPACE_OID, f"{context.thread_id} {call.get('key', place)}"))


def claim_id_of(call: Call, state: State, context: Context) -> str:
    """Name one try of an action. The tries of a call that is safe to resume count as one."""
    return f"{call_id_of(call, state, context)} {call['id']} {call.get('interruptions', 0)}"


def doubts_about(
    call: Call,
    arguments: Arguments | None,
    state: State,
    context: Context,
    stages: Collection[str] = ("open",),
) -> list[Doubt]:
    """List the open doubts, of this thread and those above it, that this call would repeat."""
    states = [*(member.state for member in context.ancestors), state]
    if not (doubts := [d for one in states for d in one["doubts"] if d["stage"] in stages]):
        return []
    arguments = arguments or recorded_arguments(context.agent.toolbox, call["name"], call["args"])
    names = context.agents[0].same_tools(call["name"])
    # A default may differ each time, so the arguments count as written too.
    return [
        doubt
        for doubt in doubts
        if doubt["name"] in names
        and (
            loosely(doubt["args"]) == loosely(call["args"])
            or loosely(doubt["shown"]) == loosely(arguments.shown)
            or ERASED in json.dumps(doubt["args"])
        )
    ]


def is_a_repeat(call: Call, arguments: Arguments, state: State, context: Context) -> bool:
    """Return whether running the call could make something happen twice."""
    if (kind := context.kind_of(call["name"])) in (None, "read_only"):
        return False
    doubts = doubts_about(call, arguments, state, context)
    return any(kind == "action" or "call_id" not in doubt for doubt in doubts)


def note_outcome(update: UpdateBuilder, event: Json, call_id: str | None = None) -> None:
    """Keep what a `tool` event leaves in doubt. A later try of an idempotent call settles it."""
    before = doubts = update.state.get("doubts", [])
    for one in event.get("delegated", [event]):
        is_idempotent = one.get("kind") == "idempotent"
        if is_idempotent and one["outcome"] in ("ok", "unknown"):
            doubts = [doubt for doubt in doubts if not _is_tried_again(doubt, one, call_id)]
        if one["outcome"] == "unknown" and one.get("kind", "read_only") != "read_only":
            shown = Arguments.in_event(one).shown
            doubt = Doubt(name=one["name"], args=one["args"], shown=shown, stage="open")
            if "description" in one:
                doubt["description"] = one["description"]
            doubts = [*doubts, {**doubt, "call_id": call_id} if call_id and one is event else doubt]
    if any(map(is_news, [event, *event.get("delegated", ())])):
        update.set(news="new")
    if doubts != before:
        update.set(doubts=doubts)


def _is_tried_again(doubt: Doubt, event: Json, call_id: str | None) -> bool:
    if "call_id" in doubt:
        return doubt["call_id"] == call_id
    return (doubt["name"], doubt["args"]) == (event["name"], event["args"])


def doubts_at_turn_end(state: State) -> list[Doubt]:
    """Mark the doubts as told if the run ends. If it goes on, only a missed turn's stay open."""
    doubts = [doubt for doubt in state["doubts"] if doubt["stage"] != "lapsing"]
    if state["status"] != "running":
        return [{**doubt, "stage": "told"} for doubt in doubts]
    return doubts if state["turn"]["missed"] else [{**doubt, "stage": "past"} for doubt in doubts]


def doubts_at_turn_start(state: State, *, retry: bool) -> list[Doubt]:
    """Drop the doubts that were told. Those of a turn that was cut short stay open."""
    if retry:
        return [{**doubt, "stage": "open"} for doubt in state["doubts"]]
    return [
        {**doubt, "stage": "lapsing"} if doubt["stage"] == "told" else doubt
        for doubt in state["doubts"]
        if doubt["stage"] != "told" or "call_id" in doubt
    ]
