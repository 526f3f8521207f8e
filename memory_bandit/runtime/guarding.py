"""Ask the guards about the next call or the answer, and mark the state with their verdict.

A stop and a permission are both in the state. A permission holds only within the run that gave it,
since the agent may change while a thread stands still. So the node that acts asks here too, which
costs nothing straight after `check_rules`.
"""

import json
from functools import partial
from typing import Literal, cast

from memory_bandit.common.storable import ERASED
from memory_bandit.common.tool_names import REPLY
from memory_bandit.common.waiting import Waiting
from memory_bandit.errors import Refusal
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.guard import Judgement, Proposal, Stage, Stop
from memory_bandit.rules.record import Record
from memory_bandit.runtime.context import Context, view_of, wording
from memory_bandit.runtime.doubts import claim_id_of, is_a_repeat
from memory_bandit.runtime.family import Family, approver_of, description_of
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, Json, Receipt, State
from memory_bandit.tools.calling import recorded_arguments, unknown_tool, validated_arguments
from memory_bandit.tools.offer import is_in_tool_set
from memory_bandit.tools.tool import Tool
from memory_bandit.workflows.enforcement import answer_in, fingerprint
from memory_bandit.workflows.entries import owes


def guard_call(update: UpdateBuilder, context: Context) -> Waiting[Arguments | None]:
    """Return the next call's validated arguments if it may run, or else mark it with why not."""
    state, say = update.state, wording(update.state)
    call, *rest = state["calls"]
    if "stopped" in call or call["approval"] == "refused":
        return None
    if "child" in call:
        return _resume_child(call, update, context)
    key = state["ledger"], call["name"], call["args"]
    if state.get("allowed") and context.last_allowed and context.last_allowed[0] == key:
        return cast(Arguments, context.last_allowed[1])
    marked, allowed = call.copy(), None
    marked["approval"] = None
    try:
        arguments, judgement = yield from judge_call(call, state, context)
    except Refusal as refusal:
        marked["stopped"] = say(refusal.key, **refusal.values)
    else:
        if is_a_repeat(call, arguments, state, context):
            marked["repeats"] = True
        if judgement is None:
            allowed = arguments
            context.last_allowed = key, allowed
        elif judgement.stage == Stage.CONFIRMATION:
            marked["approval"] = "unconfirmed"
        elif judgement.stage == Stage.PERSON:
            marked = _waiting_for_a_person(marked, arguments, state, context)
        else:
            marked = as_stopped(marked, judgement, update)
    if marked != call:
        update.set(calls=[marked, *rest])
    return allowed


def _resume_child(call: Call, update: UpdateBuilder, context: Context) -> Arguments | None:
    """Return the arguments of a child that has begun, unless it waits for a person or is gone."""
    toolbox = context.agent.toolbox
    if not ((tool := toolbox.tools.get(call["name"])) and tool.child):
        gone = wording(update.state)("mounts.child_gone")
        update.set(calls=[{**call, "approval": None, "stopped": gone}, *update.state["calls"][1:]])
    elif not call["approval"]:
        return recorded_arguments(toolbox, call["name"], call["args"])
    return None


def judge_call(
    call: Call, state: State, context: Context, supposed: Record | None = None
) -> Waiting[tuple[Arguments, Judgement | None]]:
    """Judge a call on the thread's record or a supposed one. A mistaken call raises `Refusal`."""
    tool = _tool_on_offer(call["name"], state, context)
    arguments = validated_arguments(tool, call["args"], wording(state))
    if _holds_erased_text(tool, call, context):
        raise Refusal("memory.call_erased")
    action = Proposal(
        name=tool.name,
        arguments=arguments,
        given=call["args"],
        by=_caller(call, state),
        owed=state["obligation"]["bandit"]["tool_name"] if state["obligation"] else None,
        question=partial(_own_question, tool, arguments, state, context),
        description=partial(description_of, tool.name, arguments, state, context),
    )
    family = family_for(call, state, context, supposed)
    judgement = yield from family.judge(action)
    would_ask = judgement and judgement.stage >= Stage.CONFIRMATION
    if would_ask and any(one.is_refused(tool.name, arguments) for one in family.records):
        judgement = Judgement(Stage.OFFER, [Stop(wording(state)("harness.refused_before"))])
    if judgement is None and action.by != "author" and is_a_repeat(call, arguments, state, context):
        # Only a person who was warned, and has allowed it since, can have it made again.
        record = family.records[-1]
        if not any(has(tool.name, arguments) for has in (record.is_approved, record.is_confirmed)):
            judgement = Judgement(Stage.OFFER, [Stop(wording(state)("harness.repeat_stopped"))])
    return arguments, judgement


def family_for(
    call: Call, state: State, context: Context, supposed: Record | None = None
) -> Family:
    is_limited = call["name"] in context.agents[0].limited
    may_resume = is_limited and context.kind_of(call["name"]) != "action"
    return Family(
        state, context, supposed, claim_id_of(call, state, context) if may_resume else None
    )


def _holds_erased_text(tool: Tool, call: Call, context: Context) -> bool:
    """Return whether the model has copied the mark of erased text into a call."""
    return tool.external and ERASED in json.dumps(call["args"]) and bool(context.rewrites)


def _own_question(tool: Tool, arguments: Arguments, state: State, context: Context) -> str:
    assert tool.question is not None
    return tool.question(arguments.exact, state, view_of(state, context), context.memory(state))


def try_shadow_rules(
    update: UpdateBuilder,
    context: Context,
    name: str,
    given: Json,
    arguments: Arguments,
    supposed: Record | None = None,
) -> Waiting[None]:
    """Record what the rules in shadow mode say of a call or an answer that goes ahead."""
    family = Family(update.state, context, supposed)
    action = Proposal(name=name, arguments=arguments, caveats=[])
    if judgement := (yield from family.judge(action, shadow=True)):
        _record_breach(update, name, given, judgement, shadow=True)


def _tool_on_offer(name: str, state: State, context: Context) -> Tool:
    toolbox, obligation = context.agent.toolbox_of(state), state["obligation"]
    if (tool := toolbox.tools.get(name)) is None:
        raise unknown_tool(name, toolbox, wording(state))
    if obligation and not tool.privileged and not is_in_tool_set(tool, obligation):
        bandit = obligation["bandit"]
        raise Refusal(f"errors.outside_{bandit['tools_name']}", tool=name, owed=bandit["tool_name"])
    return tool


def _caller(call: Call, state: State) -> Literal["model", "args", "arg", "author"]:
    if call.get("by_author"):
        return "author"
    if call["id"] is not None:
        return "model"
    bandit = state["obligation"] and state["obligation"]["bandit"]
    return "arg" if bandit and bandit["arg"] and bandit["args"] is None else "args"


def _waiting_for_a_person(call: Call, arguments: Arguments, state: State, context: Context) -> Call:
    """Mark a call for approval. Nobody is asked twice about a tool that they have refused."""
    call = {**call, "approver": approver_of(context)}
    if state["obligation"] and call["name"] in state["obligation"]["vetoed"]:
        return {**call, "approval": "refused"}
    fixed = as_asked_about(call, arguments, state, context)
    return {**fixed, "approval": "needed", "shown": arguments.shown}


def as_asked_about(call: Call, arguments: Arguments, state: State, context: Context) -> Call:
    """Add the description, and each default that varies, so that what is shown will run."""
    tool = context.agent.toolbox.tools[call["name"]]
    again = Arguments.of(tool.validate(call["args"]))
    names = {name: tool.validated_name(name) for name in tool.argument_names}
    fixed = {
        name: arguments.exact[own]
        for name, own in names.items()
        if arguments.key(own) != again.key(own) and own not in arguments.digests
    }
    described = description_of(call["name"], arguments, state, context) or ""
    return {**call, "args": call["args"] | fixed, "described": described}


def as_stopped(call: Call, judgement: Judgement, update: UpdateBuilder) -> Call:
    if judgement.stage == Stage.OFFER:
        return {**call, "stopped": judgement.reasons[0]}
    missing = _record_breach(update, call["name"], call["args"], judgement)
    text = judgement.for_the_model(wording(update.state))
    stopped: Call = {**call, "stopped": text, "remark": " ".join(judgement.reasons)}
    return {**stopped, "missing": missing} if missing else stopped


def guard_answer(update: UpdateBuilder, context: Context) -> Waiting[list[str] | None]:
    """If guards allow an answer, return the `or_say` sentences that must open it.

    A stopped answer's receipt is marked as failed.
    """
    state, output = update.state, context.agent.output
    obligation = state["obligation"]
    if not (obligation and REPLY in context.agent.guards):
        return None
    if not (text := answer_in(obligation, state["receipts"])):
        return None
    key = state["ledger"], REPLY, text
    if state.get("allowed") and context.last_allowed and context.last_allowed[0] == key:
        return cast(list[str], context.last_allowed[1])
    text = output.as_json(text) if output else text
    calls = [receipt for receipt in state["receipts"] if "text" not in receipt]
    caveats: list[str] = []
    answer = Proposal(name=REPLY, arguments=Arguments.of({"text": text}), caveats=caveats)
    if judgement := (yield from Family(state, context).judge(answer)):
        _stop_answer(text, calls, judgement, update)
        return None
    if output and not calls:
        update.set(receipts=[Receipt(name=REPLY, ok=True, target=None, text=text)])
    context.last_allowed = (state["ledger"], REPLY, text), caveats
    return caveats


def use_up_permission(update: UpdateBuilder, context: Context) -> None:
    """Clear the permission, which is good for one attempt or one answer."""
    context.last_allowed = None
    if update.state.get("allowed"):
        update.set(allowed=None)


def _stop_answer(
    text: str, calls: list[Receipt], judgement: Judgement, update: UpdateBuilder
) -> None:
    state, reasons = update.state, judgement.reasons
    assert state["obligation"] is not None
    mark = fingerprint(REPLY, text, " ".join(reasons))
    receipt = Receipt(name=REPLY, ok=False, target=None, fingerprint=mark)
    if missing := _record_breach(update, REPLY, {"text": text}, judgement):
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
    update.tell_model(wording(state)("rules.answer_stopped", reasons=reasons, again=again))


def _record_breach(
    update: UpdateBuilder, name: str, args: Json, judgement: Judgement, **more: bool
) -> str | None:
    """Write the `rule` event, and give the first call that is missing."""
    found = {"rules": judgement.rules, "reasons": judgement.reasons, "missing": judgement.missing}
    update.add_event("rule", name=name, args=args, **found, **more)
    return next(iter(judgement.missing), None)


def may_stream(state: State, context: Context) -> bool:
    """Return whether it is certain, before the model writes, that no guard will stop its answer."""
    guards = context.agent.guards.get(REPLY, ())
    return all(guard.is_met_for_good(context.record(state["ledger"])) for guard in guards)


def is_premature(calls: list[Call], state: State, context: Context) -> bool:
    """Return whether text that comes with these calls could claim what a rule has yet to see."""
    obligation, guards = state["obligation"], context.agent.guards.get(REPLY, ())
    if obligation is None or not any(guard.prerequisites for guard in guards):
        return False
    ends_here = any(owes(obligation["bandit"], call["name"]) for call in calls)
    return not ends_here and not may_stream(state, context)
