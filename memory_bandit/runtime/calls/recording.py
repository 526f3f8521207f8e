"""Record a call: its ledger event, its receipt, and its result in the history."""

import json
from collections.abc import Sequence
from functools import partial

from memory_bandit.common.tool_names import READ_PART
from memory_bandit.events import Outcome, event
from memory_bandit.history.items import result_item, with_result
from memory_bandit.rules.arguments import Arguments
from memory_bandit.runtime.attachments import stored, with_attachments
from memory_bandit.runtime.calls.children import delegated_calls
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.doubts import call_id_of, note_outcome
from memory_bandit.runtime.family import (
    description_of,
    earlier_outcome,
    is_watched,
    name_for_the_user,
)
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, HistoryItem, Json, Receipt, State
from memory_bandit.tools.calling import recorded_arguments
from memory_bandit.tools.in_flight import CallSlot
from memory_bandit.tools.offer import is_on_offer
from memory_bandit.tools.tool import BuiltinResult, ExternalResult
from memory_bandit.tools.view import ToolResult
from memory_bandit.workflows.enforcement import fingerprint


def attempt_event(
    call: Call,
    outcome: Outcome,
    shown: str,
    state: State,
    context: Context,
    arguments: Arguments | None = None,
) -> Json:
    """Make the `tool` event of a call, with the text that the model is `shown`."""
    name, args = call["name"], call["args"]
    arguments = arguments or recorded_arguments(context.agent.toolbox_of(state), name, args)
    kind = None if "child" in call else context.kind_of(name)
    return {
        "turn": state["turn"]["number"],
        **event("tool", name=name, args=args, ok=outcome == "ok", outcome=outcome, result=shown),
        "by": "author" if call.get("by_author") else "model" if call["id"] else "harness",
        **({"kind": kind} if kind else {}),
        **arguments.for_event(args),
        **_for_the_notice(call, outcome, arguments, state, context),
    }


def _for_the_notice(
    call: Call, outcome: Outcome, arguments: Arguments, state: State, context: Context
) -> Json:
    name, approver = call["name"], call.get("approver", "user")
    was_asked_about = bool(call["approval"]) and "child" not in call  # the rule may be gone since
    watched = outcome != "ok" and (was_asked_about or is_watched(name, context))
    description = description_of(name, arguments, state, context)
    keys = {
        "description": description or (watched and name_for_the_user(name, state, context)),
        "watched": watched,
        "invalid": outcome != "ok" and arguments.values is None,
        "earlier": watched and earlier_outcome(name, arguments.shown, state, context),
        "reason": call.get("remark"),
        "refused_by": call["approval"] == "refused" and approver,
        "changed_by": "changed_from" in call and approver,
        "changed_from": call.get("changed_from"),
    }
    return {key: value for key, value in keys.items() if value}


def slot_of(call: Call, state: State, context: Context) -> CallSlot:
    name, tool = call["name"], context.agent.toolbox.tools.get(call["name"])
    place = context.journal.visit, state["turn"]["round"], tool_call_id_of(call, state)
    work = fingerprint(name, call["args"], "") if tool and tool.parallel else name
    return CallSlot(context.thread_key, name, fingerprint(name, call["args"], repr(place)), work)


def tool_call_id_of(call: Call, state: State) -> str:
    return call["id"] or f"scheduled_{state['counters']['tool_calls']}"


def replace_call(update: UpdateBuilder, call: Call) -> None:
    """Put a call in place of the waiting one that has its id."""
    calls = update.state["calls"]
    update.set(calls=[call if one["id"] == call["id"] else one for one in calls])


_LONGEST_SHOWN = 200  # characters of a scheduled call's arguments
_WORLD = "_world"


def ended_event(
    call: Call,
    result: ToolResult,
    state: State,
    context: Context,
    arguments: Arguments | None = None,
    overlapped: Sequence[str] = (),
) -> Json:
    """Make the call's event. It also holds the change of the world, so that it can be saved."""
    text = result.text
    if call.get("edited"):
        args = json.dumps(call["args"], ensure_ascii=False)
        text = wording(state)(
            "harness.edited", args=args, text=text, staff=call.get("approver") == "staff"
        )
    outcome: Outcome = "ok" if result.ok else "failed"
    returned, attachments = result.text, []
    if isinstance(result, ExternalResult):
        outcome, returned = result.outcome or outcome, result.returned
        attachments = stored(result.media, context)
    if outcome == "unknown" and context.kind_of(call["name"]) == "action" and "child" not in call:
        text = f"{text}\n{wording(state)('harness.not_again')}"
    event = attempt_event(call, outcome, text, state, context, arguments)
    acted = "perhaps_started" in call or getattr(result, "may_have_acted", False)
    if acted and outcome in ("failed", "stopped"):
        event["may_have_acted"] = True
    if outcome in ("ok", "failed") and returned != text:
        event["returned"] = returned
        if cut_at := getattr(result, "cut_at", None):
            event["cut_at"] = cut_at
    if isinstance(result, BuiltinResult):
        event |= {key: ids for key, ids in result.links.items() if ids}
    if overlapped:
        event["overlapped"] = [*overlapped]
    if result.world is not None:
        event[_WORLD] = [
            _unlike(state["world"], result.world),
            _unlike(result.world, state["world"]),
        ]
    return {**event, **with_attachments(attachments)}


def for_the_ledger(event: Json) -> Json:
    return {key: value for key, value in event.items() if not key.startswith("_")}


def record_attempt(update: UpdateBuilder, context: Context, call: Call, event: Json) -> None:
    """Add a call's event, with what its child has done, and keep what it leaves in doubt."""
    if "child" in call:
        event = event | {"delegated": delegated_calls(call, context)}
    update.apply({"events": [for_the_ledger(event)]})
    may_be_in_doubt = event["outcome"] == "unknown" or update.state["doubts"]
    note_outcome(
        update, event, call_id_of(call, update.state, context) if may_be_in_doubt else None
    )


def end_call(
    update: UpdateBuilder,
    context: Context,
    call: Call,
    event: Json,
    result: ToolResult | None = None,
) -> None:
    """Record a finished call: its event, its history item and its receipt."""
    state, tool = update.state, context.agent.toolbox.tools.get(call["name"])
    if _WORLD in event and not _change_world(update, *event[_WORLD]):
        event = {key: value for key, value in event.items() if key not in ("returned", "cut_at")}
        event |= {"ok": False, "outcome": "unknown", "result": wording(state)("mounts.clash")}
    receipt_of = partial(_receipt, call, event)  # by the result without the number of its text
    if "cut_at" in event:
        event = _with_the_way_to_the_rest(update, event)
    record_attempt(update, context, call, event)
    builtin = result if isinstance(result, BuiltinResult) else BuiltinResult("")
    if event["ok"] and builtin.changes:
        update.apply(builtin.changes)
    if event["ok"] and tool and tool.privileged:
        update.set_turn(privileged_used=[*state["turn"]["privileged_used"], tool.name])
    _show(update, call, event, builtin)
    update.set(
        calls=[one for one in state["calls"] if one["id"] != call["id"]],
        receipts=[*state["receipts"], receipt_of(builtin.target, state, context)],
        counters={**state["counters"], "tool_calls": state["counters"]["tool_calls"] + 1},
    )


def _with_the_way_to_the_rest(update: UpdateBuilder, event: Json) -> Json:
    """Number a result that was cut, as a text that `/sys/read_part` shows in parts."""
    state = update.state
    number = state["counters"]["set_aside"] + 1
    update.set(counters={**state["counters"], "set_aside": number})
    if state["declared"] is not None and READ_PART not in state["declared"]:
        update.set(declared=[*state["declared"], READ_PART])
    way = wording(state)("harness.read_on", id=number, offset=event["cut_at"])
    return event | {"id": number, "result": f"{event['result']}\n{way}"}


def _unlike(world: Json, other: Json) -> Json:
    return {k: v for k, v in world.items() if k not in other or repr(other[k]) != repr(v)}


def _change_world(update: UpdateBuilder, was: Json, now: Json) -> bool:
    """Change only the keys that the call changed, unless a call beside it has changed one first."""
    world = update.state["world"]
    found = {key: world[key] for key in was | now if key in world}
    if _unlike(found, was) or _unlike(was, found):
        return False
    update.set(world={k: v for k, v in (world | now).items() if k in now or k not in was})
    return True


def _receipt(
    call: Call, event: Json, target: str | None, state: State, context: Context
) -> Receipt:
    name, refused = call["name"], call["approval"] == "refused"
    tool = context.agent.toolbox_of(state).tools.get(name)
    receipt = Receipt(name=name, ok=event["ok"], target=target)
    # A note that is written twice gets two ids, and is a repeat all the same.
    text = "" if tool and tool.writes and event["ok"] else event["result"]
    receipt["fingerprint"] = fingerprint(name, call["args"], text)
    off_offer = tool is None or (event["outcome"] == "stopped" and not is_on_offer(tool, state))
    if off_offer or refused or (tool and tool.inert):
        receipt["idle"] = True
    if refused and not call.get("remark"):
        receipt["vetoed"] = True
    if "repeats" in call or (event["outcome"], event.get("kind")) == ("unknown", "action"):
        receipt["doubted"] = True
    if "missing" in call:
        receipt["missing"] = call["missing"]
    return receipt


def _show(update: UpdateBuilder, call: Call, event: Json, builtin: BuiltinResult) -> None:
    round_, text = update.state["turn"]["round"], event["result"]
    attached = with_attachments(event.get("attachments", []))
    if call["id"] is not None:
        item = result_item(call, text, event["ok"], round_)
        if builtin.short and len(builtin.short) < len(text):
            item["short"] = builtin.short
        update.set(history=with_result(update.state["history"], item | attached))
    elif builtin.lead and not builtin.quiet:
        update.tell_model(f"{builtin.lead}\n{text}")
    elif not builtin.quiet:
        say, target = wording(update.state), _written(call["args"])
        update.tell_model(say("harness.scheduled_result", tool=call["name"], target=target))
        item = HistoryItem(kind="notice", round=round_, text=text, short="", from_tool=True)
        update.add_history(item | attached)


def _written(args: Json) -> str:
    """Format a scheduled call's arguments for the model."""
    values = list(args.values())
    is_one_text = len(values) == 1 and isinstance(values[0], str)
    text = values[0] if is_one_text else json.dumps(args, ensure_ascii=False)[1:-1]
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
