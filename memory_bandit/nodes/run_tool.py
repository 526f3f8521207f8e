"""Runs one call and leaves a receipt. One a step, so that a resumed run repeats none."""

import json
from dataclasses import replace
from functools import cache

from memory_bandit.history.entries import result_entry
from memory_bandit.nodes.context import Context, view_of, wording
from memory_bandit.nodes.draft import Draft
from memory_bandit.plain import plain
from memory_bandit.state import Call, Receipt, State, Update
from memory_bandit.tools.base import Outcome, ToolResult, Workbench
from memory_bandit.tools.calling import run_call
from memory_bandit.workflows.sampling import Stream, generator


def run_tool(state: State, context: Context) -> Update:
    call, *rest = state["calls"]
    draft = Draft(state)
    if call["approval"] == "refused":
        text = wording(state)("harness.refused", remark=call.get("remark", ""))
        result = ToolResult(text, ok=False)
    else:
        result = _run(call, draft, context)
    outcome = result if isinstance(result, Outcome) else Outcome(result.text, result.ok)
    if call["approval"] == "edited":
        args = json.dumps(call["args"], ensure_ascii=False)
        outcome = replace(
            outcome, text=wording(state)("harness.edited", args=args, text=outcome.text)
        )

    name, by = call["name"], "model" if call["id"] else "harness"
    draft.record("tool", name=name, args=call["args"], ok=outcome.ok, result=outcome.text, by=by)
    if outcome.ok and outcome.changes:
        draft.apply(outcome.changes)
    _show(draft, call, outcome)
    receipt = Receipt(name=name, ok=outcome.ok, target=outcome.target)
    if call["approval"] == "refused" and not call.get("remark"):
        receipt["vetoed"] = True
    draft.set(
        calls=rest,
        receipts=[*state["receipts"], receipt],
        counters={**state["counters"], "tool_calls": state["counters"]["tool_calls"] + 1},
    )
    return draft.update


def _run(call: Call, draft: Draft, context: Context) -> ToolResult:
    state, agent = draft.state, context.agent
    memory = cache(lambda: context.memory(state))
    seed, counter = state["settings"]["seed"], state["counters"]["tool_calls"]
    bench = Workbench(
        **vars(view_of(state)),
        state=state,
        toolbox=agent.toolbox_of(state),
        memory=memory,
        random=lambda: generator(seed, Stream.TOOLS, counter),
        figures=lambda: agent.task.progress(plain(state["world"])).figures,
        scheduled=call["id"] is None,
    )
    result = run_call(call["name"], call["args"], bench)
    if result.world is not None:
        draft.set(world=result.world)
    if result.ok and memory.cache_info().currsize:
        draft.set(notes=memory().head)
    if result.ok and bench.toolbox.tools[call["name"]].privileged:
        draft.set_turn(privileged_used=[*state["turn"]["privileged_used"], call["name"]])
    return result


def _show(draft: Draft, call: Call, outcome: Outcome) -> None:
    if call["id"] is None:
        (target,) = call["args"].values()
        say = wording(draft.state)
        text = say("harness.scheduled_result", tool=call["name"], target=target, text=outcome.text)
        draft.notify(text)
        return
    entry = result_entry(call, outcome.text, outcome.ok, draft.state["turn"]["round"])
    if outcome.short and len(outcome.short) < len(outcome.text):
        entry["short"] = outcome.short
    draft.add(entry)
