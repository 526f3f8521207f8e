"""Wait for a person to allow, edit or refuse the next call."""

from uuid import uuid4

from langgraph.types import interrupt

from memory_bandit.errors import InputError
from memory_bandit.runtime.calls.children import unanswered, with_answer
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.decisions import (
    HOW_TO_ANSWER,
    DecisionSpec,
    edited_arguments,
    is_dropped,
    read_decision,
    review_card,
    waiting_call,
)
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, State, Update
from memory_bandit.tools.calling import recorded_arguments


def approve(state: State, context: Context) -> Update:
    """Interrupt the run until there is a decision, and then write it to the call and the ledger."""
    call, *rest = state["calls"]
    if is_dropped(call):
        return {}
    decision, toolbox = _decision(state, context), context.agent.toolbox
    if unanswered(call):
        return _for_a_child(decision, state)
    decided: Call = {**call, "approval": None}
    if decision.args is not None:
        args = edited_arguments(decision.args, state, toolbox.tools.get(call["name"]))
        decided = {**decided, "args": args, "edited": True, "key": uuid4().hex}
    elif decision.decision == "refuse":
        decided = {**decided, "approval": "refused", "remark": decision.reason}
    approved = recorded_arguments(toolbox, call["name"], decided["args"]).for_event(decided["args"])
    now = approved.get("validated", call["args"])
    if decision.decision == "allow" and call.get("shown", now) != now:
        # The tool has changed. What the person saw is what they allowed, so they are asked again.
        approved["validated"] = call["shown"]
    update = UpdateBuilder(state)
    update.set(calls=[decided, *rest], undecided=False)
    update.add_event(
        "approval",
        id=waiting_call(state)["id"],
        name=call["name"],
        decision=decision.decision,
        args=decided["args"],
        asked=call["args"],
        reason=decision.reason,
        **approved,
    )
    return update.changes


def _for_a_child(decision: DecisionSpec, state: State) -> Update:
    """Keep the decision for the child, whose own node takes it."""
    update, waiting, (call, *rest) = UpdateBuilder(state), waiting_call(state), state["calls"]
    answer = decision.model_dump() | {"id": call["child"]["asks"]["shown"]["id"]}
    update.set(calls=[with_answer(call, answer), *rest], undecided=False)
    update.add_event(
        "approval",
        id=waiting["id"],
        name=waiting["tool"],
        decision=decision.decision,
        args=waiting["args"] if decision.args is None else decision.args,
        asked=waiting["args"],
        reason=decision.reason,
        thread=waiting["thread"],
    )
    return update.changes


def _decision(state: State, context: Context) -> DecisionSpec:
    """Ask until the answer is a decision on this call."""
    waiting, problem = waiting_call(state), None
    while True:
        card = review_card(waiting, state["undecided"], problem)
        answer = interrupt(
            {"type": "approval", **waiting, **card, "help": problem or HOW_TO_ANSWER}
        )
        try:
            return read_decision(answer, state, context.agent)
        except InputError as error:
            problem = str(error)
