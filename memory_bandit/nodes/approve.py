"""Waits for a person to allow, edit or refuse the next call."""

from langgraph.types import interrupt

from memory_bandit.errors import InputError
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.decisions import (
    HOW_TO_ANSWER,
    as_review_request,
    read_decision,
    waiting_call,
)
from memory_bandit.runtime.rules.due import mark_for_rules
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, State, Update


def approve(state: State, context: Context) -> Update:
    call, *rest = state["calls"]
    waiting = waiting_call(state)
    question = {"type": "approval", **waiting, **as_review_request(waiting)}
    decision, help_ = None, HOW_TO_ANSWER
    while decision is None:
        try:
            answer = interrupt({**question, "help": help_})
            decision = read_decision(answer, state, context.agent)
        except InputError as error:
            help_ = str(error)

    decided: Call = {**call, "approval": None}
    if decision.decision == "edit":
        decided = {**call, "approval": "edited", "args": decision.args}
    elif decision.decision == "refuse":
        decided = {**call, "approval": "refused", "remark": decision.reason}
    update = StateUpdate(state)
    update.set(calls=[decided, *rest], undecided=False)
    update.record(
        "approval",
        id=question["id"],
        name=call["name"],
        decision=decision.decision,
        args=decided["args"],
        asked=call["args"],
    )
    mark_for_rules(update, context)  # the arguments, or the world outside, may have changed
    return update.changes
