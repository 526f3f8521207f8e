"""Runs one call, if the guards allow it, and leaves a receipt."""

import json
from dataclasses import replace
from functools import cache, partial

from langgraph.errors import GraphInterrupt

from memory_bandit.events import Outcome
from memory_bandit.history.items import result_item
from memory_bandit.rules.arguments import Arguments
from memory_bandit.runtime.asking.aside import ask_aside
from memory_bandit.runtime.attachments import stored, with_attachments
from memory_bandit.runtime.attempts import attempt_event, slot_of_next_call
from memory_bandit.runtime.context import Context, view_of, wording
from memory_bandit.runtime.guarding import guard_call, try_shadow_rules
from memory_bandit.runtime.observing.spans import in_span
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Attachment, Call, HistoryItem, Json, Receipt, State, Update
from memory_bandit.storable import storable
from memory_bandit.storage.ledger import read_events
from memory_bandit.tools.adapters.in_flight import Slot
from memory_bandit.tools.calling import recorded_arguments, run_call
from memory_bandit.tools.offer import is_on_offer
from memory_bandit.tools.tool import BuiltinResult, ExternalResult, ToolContext, ToolResult
from memory_bandit.waiting import Waiting, as_waiting
from memory_bandit.workflows.effort import fingerprint
from memory_bandit.workflows.sampling import Stream, generator

_LONGEST_SHOWN = 200  # characters of a scheduled call's arguments


def run_tool(state: State, context: Context) -> Waiting[Update]:
    """Run one call a step, so that a resumed run repeats none that has ended."""
    update, slot = StateUpdate(state), slot_of_next_call(state, context)
    if slot.kept_call():  # a cancelled run began it, and only its result is still to fetch
        name, args = state["calls"][0]["name"], state["calls"][0]["args"]
        allowed: Arguments | None = recorded_arguments(context.agent.toolbox, name, args)
    else:
        allowed = yield from guard_call(update, context)
    call, context.permission = update.state["calls"][0], None  # it is good for one attempt
    if allowed:
        yield from try_shadow_rules(update, context, call["name"], call["args"], allowed)
        overlapped = [name for name in slot.still_running() if name != call["name"]]
        result = yield from _run(call, allowed, slot, update, context)
        _finish(call, result, update, context, allowed, overlapped)
    elif call["approval"] not in ("needed", "unconfirmed"):
        refusal = _refusal(call, state)
        yield from in_span(call, lambda _: as_waiting(refusal), context.caller, traced=True)
        _finish(call, refusal, update, context, None, [])
    return update.changes


def _refusal(call: Call, state: State) -> ExternalResult:
    say = wording(state)
    text = call.get("stopped") or say("harness.refused", remark=call.get("remark", ""))
    if "interruptions" in call:
        text = f"{say('harness.may_have_run')}\n{text}"
    return ExternalResult(storable(text), ok=False, outcome="stopped")


def _run(
    call: Call, arguments: Arguments, slot: Slot, update: StateUpdate, context: Context
) -> Waiting[ToolResult]:
    state, agent = update.state, context.agent
    memory, toolbox = cache(lambda: context.memory(state)), agent.toolbox_of(state)
    seed, counter = state["settings"]["seed"], state["counters"]["tool_calls"]
    ctx = ToolContext(
        **vars(view_of(state, context)),
        state=state,
        toolbox=toolbox,
        thread_id=context.thread_id,
        memory=memory,
        random=lambda: generator(seed, Stream.TOOLS, counter),
        figures=lambda: agent.task.progress(storable(state["world"])).figures,
        events=lambda: read_events(context.db, context.thread_id, state["ledger"]),
        ask=partial(ask_aside, update, context),
        scheduled=call["id"] is None,
        dated=agent.dated,
        call_id=call["id"] or f"scheduled_{counter}",
        validated=arguments.values,
        slot=slot,
    )
    tool = toolbox.tools[call["name"]]
    if tool.external:
        told = wording(state)("harness.may_have_run")
        context.journal.write_ahead(attempt_event(call, "unknown", told, state, context, arguments))
    try:
        result = yield from in_span(
            call,
            lambda config: run_call(tool, call["args"], replace(ctx, config=config)),
            context.caller,
            traced=not tool.traces_itself,
        )
    except GraphInterrupt:  # the tool asks a question, and will start again with the answer
        context.journal.take_back()
        raise
    if result.world is not None:
        update.set(world=result.world)
    if result.ok and memory.cache_info().currsize:
        update.set(notes=memory().head)
    if result.ok and tool.privileged:
        update.set_turn(privileged_used=[*state["turn"]["privileged_used"], tool.name])
    return result


def _finish(
    call: Call,
    result: ToolResult,
    update: StateUpdate,
    context: Context,
    arguments: Arguments | None,
    overlapped: list[str],
) -> None:
    """Put the attempt on the record, show it to the model, and leave its receipt."""
    state, text = update.state, result.text
    if call.get("edited"):
        args = json.dumps(call["args"], ensure_ascii=False)
        text = wording(state)("harness.edited", args=args, text=text)
    outcome: Outcome = "ok" if result.ok else "failed"
    returned, attachments = result.text, []
    if isinstance(result, ExternalResult):
        outcome, returned = result.outcome or outcome, result.returned
        attachments = stored(result.media, context)
    attempt = attempt_event(call, outcome, text, state, context, arguments)
    if outcome in ("ok", "failed") and returned != text:
        attempt["returned"] = returned
    if overlapped:
        attempt["overlapped"] = overlapped
    update.apply({"events": [attempt | with_attachments(attachments)]})

    builtin = result if isinstance(result, BuiltinResult) else BuiltinResult(text, result.ok)
    if builtin.ok and builtin.changes:
        update.apply(builtin.changes)
    _show(update, call, replace(builtin, text=text), attachments)
    update.set(
        calls=state["calls"][1:],
        receipts=[*state["receipts"], _receipt(call, builtin, outcome, state, context)],
        counters={**state["counters"], "tool_calls": state["counters"]["tool_calls"] + 1},
    )


def _receipt(
    call: Call, result: BuiltinResult, outcome: Outcome, state: State, context: Context
) -> Receipt:
    name, refused = call["name"], call["approval"] == "refused"
    tool = context.agent.toolbox_of(state).tools.get(name)
    receipt = Receipt(name=name, ok=result.ok, target=result.target)
    # A note that is written twice gets two ids, and is a repeat all the same.
    text = "" if tool and tool.writes and result.ok else result.text
    receipt["fingerprint"] = fingerprint(name, call["args"], text)
    off_offer = tool is None or (outcome == "stopped" and not is_on_offer(tool, state))
    if off_offer or refused or (tool and tool.inert):
        receipt["idle"] = True
    if refused and not call.get("remark"):
        receipt["vetoed"] = True
    if "missing" in call:
        receipt["missing"] = call["missing"]
    return receipt


def _show(
    update: StateUpdate, call: Call, result: BuiltinResult, attachments: list[Attachment]
) -> None:
    round_ = update.state["turn"]["round"]
    if call["id"] is not None:
        item = result_item(call, result.text, result.ok, round_)
        if result.short and len(result.short) < len(result.text):
            item["short"] = result.short
    elif result.quiet:
        return
    elif result.lead:
        item = HistoryItem(
            kind="notice", round=round_, text=f"{result.lead}\n{result.text}", short=""
        )
    else:
        say, target = wording(update.state), _written(call["args"])
        update.notify(say("harness.scheduled_result", tool=call["name"], target=target))
        item = HistoryItem(kind="notice", round=round_, text=result.text, short="", from_tool=True)
    update.add(item | with_attachments(attachments))


def _written(args: Json) -> str:
    """Format a scheduled call's arguments for the model."""
    values = list(args.values())
    is_one_text = len(values) == 1 and isinstance(values[0], str)
    text = values[0] if is_one_text else json.dumps(args, ensure_ascii=False)[1:-1]
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
