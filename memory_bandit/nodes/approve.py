"""Waits for a person to allow, edit or refuse the next call."""

from langgraph.types import interrupt

from memory_bandit.errors import InputError
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.decisions import HOW_TO_ANSWER, read_decision
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, State, Update


def approve(state: State, context: Context) -> Update:
    call, *rest = state["calls"]
    question = {"type": "approval", "tool": call["name"], "args": call["args"]}
    decision, help_ = None, HOW_TO_ANSWER
    while decision is None:
        try:
            answer = interrupt({**question, "help": help_})
            decision = read_decision(answer, context.agent.toolbox.tools.get(call["name"]))
        except InputError as error:
            help_ = str(error)

    decided: Call = {**call, "approval": None}
    if decision.decision == "edit":
        decided = {**call, "approval": "edited", "args": decision.args}
    elif decision.decision == "refuse":
        decided = {**call, "approval": "refused", "remark": decision.reason}
    update = StateUpdate(state)
    update.set(calls=[decided, *rest])
    update.record("approval", name=call["name"], decision=decision.decision, args=decided["args"])
    return update.changes
