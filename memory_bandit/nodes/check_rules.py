"""Holds the next call, or else the answer, against the agent's rules, and stops what breaks one."""

from memory_bandit.errors import Refusal
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.rules.breaches import Breach, breaches, made_up_values
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, Json, Receipt, State, Update
from memory_bandit.tools.calling import checked_arguments
from memory_bandit.tools.offer import why_unavailable
from memory_bandit.waiting import Waiting
from memory_bandit.workflows.answering import answer_in
from memory_bandit.workflows.effort import fingerprint
from memory_bandit.workflows.entries import REPLY


def check_rules(state: State, context: Context) -> Waiting[Update]:
    update = StateUpdate(state)
    update.set(rule_check="done")
    if state["calls"]:
        call, *rest = state["calls"]
        if (checked := (yield from _checked_call(call, update, context))) != call:
            update.set(calls=[checked, *rest])
    else:
        yield from _check_answer(update, context)
    return update.changes


def _checked_call(call: Call, update: StateUpdate, context: Context) -> Waiting[Call]:
    state, say = update.state, wording(update.state)
    tool = context.agent.toolbox_of(state).tools.get(call["name"])
    if tool is None or why_unavailable(tool, state):  # `run_tool` refuses it, and says why
        return call
    try:
        args = checked_arguments(tool, call["args"], say)
    except Refusal as refusal:
        return {**call, "stopped": say(refusal.key, **refusal.values)}
    found = yield from breaches(tool.name, args, state, context)
    if not (found := found or made_up_values(call, state, context)):
        return call
    missing = _record(update, tool.name, call["args"], found)
    text = say("rules.call_stopped", reasons=[one.reason for one in found], mendable=bool(missing))
    return {**call, "stopped": text, "missing": missing} if missing else {**call, "stopped": text}


def _check_answer(update: StateUpdate, context: Context) -> Waiting[None]:
    state, say, output = update.state, wording(update.state), context.agent.output
    obligation = state["obligation"]
    assert obligation is not None
    text = answer_in(obligation, state["receipts"])
    text, problems = output.fitted(text) if output else (text, [])
    found = [] if problems else (yield from breaches(REPLY, {"text": text}, state, context))
    found += [Breach(say("rules.misfit", problems=problems))] * bool(problems)
    calls = [receipt for receipt in state["receipts"] if "text" not in receipt]
    if not found:
        if output and not calls:
            update.set(receipts=[Receipt(name=REPLY, ok=True, target=None, text=text)])
        return
    reasons = [one.reason for one in found]
    mark = fingerprint(REPLY, text, " ".join(reasons))
    stopped = Receipt(name=REPLY, ok=False, target=None, fingerprint=mark)
    if missing := _record(update, REPLY, {"text": text}, found):
        stopped["missing"] = missing
    problem = f"a rule stopped the answer: {' '.join(reasons)}"
    update.set(
        receipts=[*calls, stopped],
        obligation={
            **obligation,
            "said": "",
            "beside": "",
            "misfit": bool(problems),
            "problem": problem,
        },
    )
    if state["history"] and (last := state["history"][-1])["kind"] == "model":
        update.set(history=[*state["history"][:-1], {**last, "short": ""}])  # nobody has heard it
    update.notify(say("rules.answer_stopped", reasons=reasons, again=not missing and not calls))


def _record(update: StateUpdate, name: str, args: Json, found: list[Breach]) -> str | None:
    """Gives the first thing that is missing."""
    missing = [one.missing for one in found if one.missing]
    reasons = [one.reason for one in found]
    update.record("rule", name=name, args=args, reasons=reasons, missing=missing)
    return missing[0] if missing else None
