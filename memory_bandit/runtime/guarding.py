"""Puts the next call, or the answer, before the guards, and marks the state with the result.

A stop is kept in the state. A permission is not: it holds only within the run that gave it, since
the agent, the state or the world may change while a thread stands still. So the node that acts asks
here too, which costs nothing straight after `check_rules`.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from memory_bandit.errors import Refusal
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.guard import Action, Judgement, Need, Stage, Stop, judged
from memory_bandit.runtime.context import Context, instructions_of, view_of, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, Json, Receipt, State
from memory_bandit.tool_names import REPLY
from memory_bandit.tools.calling import unknown_tool, validated_arguments
from memory_bandit.tools.offer import is_in_tool_set
from memory_bandit.tools.tool import Tool
from memory_bandit.waiting import Waiting
from memory_bandit.workflows.answering import answer_in
from memory_bandit.workflows.effort import fingerprint
from memory_bandit.workflows.entries import owes


def guard_call(update: StateUpdate, context: Context) -> Waiting[Arguments | None]:
    """Give the next call's validated arguments if it may run. Otherwise mark it with the cause."""
    state, say = update.state, wording(update.state)
    call, *rest = state["calls"]
    if "stopped" in call or call["approval"] == "refused":
        return None
    key = state["ledger"], call["name"], call["args"]
    if context.permission and context.permission[0] == key:
        return context.permission[1]
    marked, allowed = call.copy(), None
    marked["approval"] = None
    try:
        tool = _tool_on_offer(call["name"], state, context)
        arguments = validated_arguments(tool, call["args"], say)
    except Refusal as refusal:
        marked["stopped"] = say(refusal.key, **refusal.values)
    else:
        details = {"given": call["args"], "by": _caller(call, state)}
        details |= {"resumed": "interruptions" in call}
        judgement = yield from _judged(tool.name, arguments, state, context, **details)
        if judgement is None:
            allowed = arguments
            context.permission = key, allowed
        elif judgement.stage == Stage.PERSON:
            marked = _waiting_for_a_person(marked, tool, arguments, state)
        else:
            marked = _stopped(marked, judgement, update)
    if marked != call:
        update.set(calls=[marked, *rest])
    return allowed


def _tool_on_offer(name: str, state: State, context: Context) -> Tool:
    toolbox, obligation = context.agent.toolbox_of(state), state["obligation"]
    if (tool := toolbox.tools.get(name)) is None:
        raise unknown_tool(name, toolbox, wording(state))
    if obligation and not tool.privileged and not is_in_tool_set(tool, obligation):
        bandit = obligation["bandit"]
        raise Refusal(f"errors.outside_{bandit['tools_name']}", tool=name, owed=bandit["tool_name"])
    return tool


def _caller(call: Call, state: State) -> Literal["model", "args", "arg"]:
    if call["id"] is not None:
        return "model"
    bandit = state["obligation"] and state["obligation"]["bandit"]
    return "arg" if bandit and bandit["arg"] and bandit["args"] is None else "args"


def _judged(
    name: str, arguments: Arguments, state: State, context: Context, **details: Any
) -> Waiting[Judgement | None]:
    if not (guards := context.agent.guards.get(name)):
        return None
    obligation = state["obligation"]
    action = Action(
        name=name,
        arguments=arguments,
        owed=obligation["bandit"]["tool_name"] if obligation else None,
        instructions=instructions_of(state, context),
        say=wording(state),
        view=partial(view_of, state, context),
        **details,
    )
    return (yield from judged(guards, action, context.record(state["ledger"])))


def _waiting_for_a_person(call: Call, tool: Tool, arguments: Arguments, state: State) -> Call:
    """Mark a call for approval. Nobody is asked twice about a tool that they have refused."""
    if state["obligation"] and call["name"] in state["obligation"]["vetoed"]:
        return {**call, "approval": "refused"}
    # A default that is new each time, such as an id, is fixed now, so that what is shown will run.
    again = Arguments.of(tool.validate(call["args"]))
    names = {name: tool.validated_name(name) for name in tool.argument_names}
    fixed = {
        name: arguments.exact[own]
        for name, own in names.items()
        if arguments.key(own) != again.key(own) and own not in arguments.digests
    }
    return {**call, "args": call["args"] | fixed, "approval": "needed", "shown": arguments.shown}


def _stopped(call: Call, judgement: Judgement, update: StateUpdate) -> Call:
    stops = _stops_in(judgement)
    if judgement.stage == Stage.OFFER:
        return {**call, "stopped": stops[0].reason}
    missing = _record_breach(update, call["name"], call["args"], stops)
    reasons = [stop.reason for stop in stops]
    text = wording(update.state)("rules.call_stopped", reasons=reasons, mendable=bool(missing))
    return {**call, "stopped": text, "missing": missing} if missing else {**call, "stopped": text}


def guard_answer(update: StateUpdate, context: Context) -> Waiting[None]:
    """Turn the receipt of an answer that may not be delivered into a failed one."""
    state, output = update.state, context.agent.output
    obligation = state["obligation"]
    if not (obligation and REPLY in context.agent.guards):
        return
    if not (text := answer_in(obligation, state["receipts"])):
        return
    key = state["ledger"], REPLY, text
    if context.permission and context.permission[0] == key:
        return
    text = output.as_json(text) if output else text
    calls = [receipt for receipt in state["receipts"] if "text" not in receipt]
    if judgement := (yield from _judged(REPLY, Arguments.of({"text": text}), state, context)):
        _stop_answer(text, calls, judgement, update)
        return
    if output and not calls:
        update.set(receipts=[Receipt(name=REPLY, ok=True, target=None, text=text)])
    context.permission = (state["ledger"], REPLY, text), None


def _stop_answer(
    text: str, calls: list[Receipt], judgement: Judgement, update: StateUpdate
) -> None:
    state, stops = update.state, _stops_in(judgement)
    assert state["obligation"] is not None
    reasons = [stop.reason for stop in stops]
    mark = fingerprint(REPLY, text, " ".join(reasons))
    receipt = Receipt(name=REPLY, ok=False, target=None, fingerprint=mark)
    if missing := _record_breach(update, REPLY, {"text": text}, stops):
        receipt["missing"] = missing
    update.set(
        receipts=[*calls, receipt],
        obligation={
            **state["obligation"],
            "answer_prefix": "",
            "text_with_calls": "",
            "output_invalid": judgement.stage == Stage.FORM,
            "problem": f"a rule stopped the answer: {' '.join(reasons)}",
        },
    )
    if state["history"] and (last := state["history"][-1])["kind"] == "model":
        update.set(history=[*state["history"][:-1], {**last, "short": ""}])  # nobody has heard it
    again = not missing and not calls
    update.notify(wording(state)("rules.answer_stopped", reasons=reasons, again=again))


def _stops_in(judgement: Judgement) -> list[Stop]:
    return [verdict for verdict in judgement.verdicts if isinstance(verdict, Stop)]


def _record_breach(update: StateUpdate, name: str, args: Json, stops: Sequence[Stop]) -> str | None:
    """Write the `rule` event, and give the first call that is missing."""
    missing = [stop.tool_name for stop in stops if isinstance(stop, Need)]
    reasons = [stop.reason for stop in stops]
    update.record("rule", name=name, args=args, reasons=reasons, missing=missing)
    return missing[0] if missing else None


def may_stream(state: State, context: Context) -> bool:
    """Tell whether it is certain, before the model writes, that no guard will stop its answer."""
    guards = context.agent.guards.get(REPLY, ())
    return all(guard.is_met_for_good(context.record(state["ledger"])) for guard in guards)


def is_premature(calls: list[Call], state: State, context: Context) -> bool:
    """Tell whether text that comes with these calls could claim what a rule has yet to see."""
    obligation, guards = state["obligation"], context.agent.guards.get(REPLY, ())
    if obligation is None or not any(guard.prerequisites for guard in guards):
        return False
    ends_here = any(owes(obligation["bandit"], call["name"]) for call in calls)
    return not ends_here and not may_stream(state, context)
