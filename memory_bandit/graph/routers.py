"""Where each node leads. A router reads the state alone, and its return type lists its edges."""

from typing import Literal

from memory_bandit.history.items import tokens
from memory_bandit.history.trimming import summary_is_due
from memory_bandit.history.window import summary_threshold, summary_waits_for_a_note
from memory_bandit.state import State
from memory_bandit.workflows.enforcement import answer_in
from memory_bandit.workflows.entries import is_fixed
from memory_bandit.workflows.interludes import next_due


def after_begin_turn(state: State) -> Literal["push_workflow", "check_rules"]:
    return "check_rules" if state["calls"] else "push_workflow"


def after_sample_bandit(state: State) -> Literal["instruct", "run_tool", "pop_workflow"]:
    if state["calls"]:
        return "run_tool"
    return "instruct" if state["obligation"] else "pop_workflow"


def after_instruct(state: State) -> Literal["summarize", "call_model"]:
    history, compaction = state["history"], state["compaction"]
    due = summary_is_due(history, state["turn"]["round"], summary_threshold(state))
    due = due and not summary_waits_for_a_note(state)
    if compaction["overflow"] or (due and tokens(history) > compaction["retry_above"]):
        return "summarize"
    return "call_model"


def to_next_call(state: State) -> Literal["run_tool", "enforce"]:
    return "run_tool" if state["calls"] else "enforce"


def to_next_check(state: State) -> Literal["check_rules", "enforce"]:
    """Go back to the guards for another call, or for an answer that came beside a call."""
    obligation = state["obligation"]
    has_answer = obligation and answer_in(obligation, state["receipts"])
    return "check_rules" if state["calls"] or has_answer else "enforce"


def after_check_rules(state: State) -> Literal["confirm", "approve", "run_tool", "enforce"]:
    waits_for = state["calls"][0]["approval"] if state["calls"] else None
    if waits_for == "unconfirmed":
        return "confirm"
    if waits_for == "needed":
        return "approve"
    return to_next_call(state)


def after_enforce(
    state: State,
) -> Literal["instruct", "call_model", "sample_bandit", "push_workflow", "pop_workflow"]:
    obligation = state["obligation"]
    if state["entering"]:
        return "push_workflow"
    if obligation and not is_fixed(obligation["bandit"]) and not next_due(state):
        is_working = obligation["instruction_current"] and after_instruct(state) == "call_model"
        return "call_model" if is_working else "instruct"
    return "sample_bandit" if obligation or state["stack"][-1]["remaining"] else "pop_workflow"


def after_pop_workflow(state: State) -> Literal["sample_bandit", "end_turn"]:
    return "sample_bandit" if state["stack"] else "end_turn"


def after_end_turn(state: State) -> Literal["begin_turn", "__end__"]:
    return "begin_turn" if state["status"] == "running" else "__end__"
