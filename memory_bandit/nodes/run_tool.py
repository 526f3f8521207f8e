"""Runs one call and leaves a receipt. One a step, so that a resumed run repeats none."""

import json
from dataclasses import replace
from functools import cache

from memory_bandit.history.items import result_item
from memory_bandit.runtime.attachments import stored, with_attachments
from memory_bandit.runtime.context import Context, view_of, wording
from memory_bandit.runtime.observing.spans import in_span
from memory_bandit.runtime.rules.due import is_unchecked, mark_for_rules
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, Json, Receipt, State, Update
from memory_bandit.storable import storable
from memory_bandit.storage.ledger import read_events
from memory_bandit.tools.adapters.in_flight import Slot
from memory_bandit.tools.calling import run_call
from memory_bandit.tools.offer import why_unavailable
from memory_bandit.tools.tool import MediaResult, Outcome, ToolContext, ToolResult
from memory_bandit.waiting import Waiting
from memory_bandit.workflows.effort import fingerprint
from memory_bandit.workflows.sampling import Stream, generator

_LONGEST_SHOWN = 200  # characters of a scheduled call's arguments


def run_tool(state: State, context: Context) -> Waiting[Update]:
    if is_unchecked(state, context):
        return {"rule_check": "due"}
    call, *rest = state["calls"]
    update = StateUpdate(state)
    if call["approval"] == "refused":
        text = wording(state)("harness.refused", remark=call.get("remark", ""))
        result = ToolResult(text, ok=False)
    elif "stopped" in call:
        result = ToolResult(call["stopped"], ok=False)
    else:
        result = yield from _run(call, update, context)
    outcome = result if isinstance(result, Outcome) else Outcome(result.text, result.ok)
    if call["approval"] == "edited":
        args = json.dumps(call["args"], ensure_ascii=False)
        outcome = replace(
            outcome, text=wording(state)("harness.edited", args=args, text=outcome.text)
        )

    name, by = call["name"], "model" if call["id"] else "harness"
    attachments = stored(result.media, context) if isinstance(result, MediaResult) else []
    told = {"ok": outcome.ok, "result": outcome.text, "by": by}
    update.record("tool", name=name, args=call["args"], **told, **with_attachments(attachments))
    if outcome.ok and outcome.changes:
        update.apply(outcome.changes)
    _show(update, call, outcome)
    if attachments:
        *earlier, shown = update.state["history"]
        update.set(history=[*earlier, {**shown, "attachments": attachments}])
    receipt = Receipt(name=name, ok=outcome.ok, target=outcome.target)
    tool = context.agent.toolbox_of(state).tools.get(name)
    # A note that is written twice gets two ids, and is a repeat all the same.
    result_text = "" if tool and tool.writes and outcome.ok else outcome.text
    receipt["fingerprint"] = fingerprint(name, call["args"], result_text)
    if tool is None or tool.inert or why_unavailable(tool, state) or call["approval"] == "refused":
        receipt["idle"] = True
    if call["approval"] == "refused" and not call.get("remark"):
        receipt["vetoed"] = True
    if "missing" in call:
        receipt["missing"] = call["missing"]
    update.set(
        calls=rest,
        receipts=[*state["receipts"], receipt],
        counters={**state["counters"], "tool_calls": state["counters"]["tool_calls"] + 1},
    )
    mark_for_rules(update, context)
    return update.changes


def _run(call: Call, update: StateUpdate, context: Context) -> Waiting[ToolResult]:
    state, agent = update.state, context.agent
    memory = cache(lambda: context.memory(state))
    seed, counter = state["settings"]["seed"], state["counters"]["tool_calls"]
    step = fingerprint(call["name"], call["args"], f"{state['ledger']} {counter}")
    ctx = ToolContext(
        **vars(view_of(state, context)),
        state=state,
        toolbox=agent.toolbox_of(state),
        memory=memory,
        random=lambda: generator(seed, Stream.TOOLS, counter),
        figures=lambda: agent.task.progress(storable(state["world"])).figures,
        events=lambda: read_events(context.db, context.thread_id, state["ledger"]),
        scheduled=call["id"] is None,
        dated=agent.dated,
        call_id=call["id"] or f"scheduled_{counter}",
        slot=Slot(context.thread_key, call["name"], step),
    )
    tool = ctx.toolbox.tools.get(call["name"])
    result = yield from in_span(
        call,
        lambda config: run_call(call["name"], call["args"], replace(ctx, config=config)),
        context.caller,
        traced=not (tool and tool.traces_itself),
    )
    if result.world is not None:
        update.set(world=result.world)
    if result.ok and memory.cache_info().currsize:
        update.set(notes=memory().head)
    if result.ok and ctx.toolbox.tools[call["name"]].privileged:
        update.set_turn(privileged_used=[*state["turn"]["privileged_used"], call["name"]])
    return result


def _show(update: StateUpdate, call: Call, outcome: Outcome) -> None:
    if call["id"] is None and outcome.quiet:
        return
    if call["id"] is None:
        lead = outcome.lead or wording(update.state)(
            "harness.scheduled_result", tool=call["name"], target=_written(call["args"])
        )
        update.notify(f"{lead}\n{outcome.text}")
        return
    item = result_item(call, outcome.text, outcome.ok, update.state["turn"]["round"])
    if outcome.short and len(outcome.short) < len(outcome.text):
        item["short"] = outcome.short
    update.add(item)


def _written(args: Json) -> str:
    """A lone text stands bare, as an id does. The model has seen a long one as the message."""
    values = list(args.values())
    bare = len(values) == 1 and isinstance(values[0], str)
    text = values[0] if bare else json.dumps(args, ensure_ascii=False)[1:-1]
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
