"""Wait for a person to allow, edit or refuse the next call."""

from typing import Any
from uuid import uuid4

from langgraph.types import interrupt

from memory_bandit.definition.forms import Approval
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
from memory_bandit.runtime.notice import in_words
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, State, Update
from memory_bandit.tools.calling import recorded_arguments
from memory_bandit.workflows.enforcement import without_text_beside_calls


def approve(state: State, context: Context) -> Update:
    """Interrupt the run until there is a decision, and then write it to the call and the ledger."""
    call, *rest = state["calls"]
    if is_dropped(call):
        return {}
    decision, toolbox = _decision(state, context), context.agent.toolbox
    update = UpdateBuilder(state)
    update.set(obligation=without_text_beside_calls(state["obligation"]), undecided=False)
    if unanswered(call):
        return _for_a_child(decision, update)
    waiting = waiting_call(state)
    decided: Call = {**call, "approval": None}
    if decision.args is not None:
        args = edited_arguments(decision.args, state, toolbox.tools.get(call["name"]))
        decided = {**decided, "args": args, "edited": True, "key": uuid4().hex}
        decided["changed_from"] = call.get("changed_from") or in_words({**waiting})
    elif decision.decision == "refuse":
        decided = {**decided, "approval": "refused", "remark": decision.reason}
    approved = recorded_arguments(toolbox, call["name"], decided["args"]).for_event(decided["args"])
    now = approved.get("validated", call["args"])
    if decision.decision == "allow" and call.get("shown", now) != now:
        # The tool has changed. What the person saw is what they allowed, so they are asked again.
        approved["validated"] = call["shown"]
    update.set(calls=[decided, *rest])
    _record(update, decision, waiting, args=decided["args"], asked=call["args"], **approved)
    return update.changes


def _for_a_child(decision: DecisionSpec, update: UpdateBuilder) -> Update:
    """Keep the decision for the child, whose own node takes it."""
    waiting, (call, *rest) = waiting_call(update.state), update.state["calls"]
    answer = decision.model_dump() | {"id": call["child"]["asks"]["shown"]["id"]}
    update.set(calls=[with_answer(call, answer), *rest])
    args = waiting["args"] if decision.args is None else decision.args
    _record(update, decision, waiting, args=args, asked=waiting["args"], thread=waiting["thread"])
    return update.changes


def _record(update: UpdateBuilder, decision: DecisionSpec, waiting: Approval, **more: Any) -> None:
    if "description" in waiting:
        more["description"] = waiting["description"]
    update.add_event(
        "approval",
        id=waiting["id"],
        name=waiting["tool"],
        decision=decision.decision,
        reason=decision.reason,
        by=waiting.get("approver", "user"),
        **more,
    )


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
