"""Where each node leads. A router reads the state alone, and its return type lists its edges."""

from collections.abc import Callable
from typing import Literal, TypeVar

from memory_bandit.history.items import tokens
from memory_bandit.history.trimming import summary_is_due
from memory_bandit.history.window import summary_threshold
from memory_bandit.state import State
from memory_bandit.workflows.entries import is_fixed

Router = TypeVar("Router", bound=Callable[[State], str])

_FOR_CALLS = ("calls", "rule_check")
_FOR_MODEL = ("history", "pressure", "turn", "model_facts", "settings")
KEYS_READ: dict[Callable[[State], str], tuple[str, ...]] = {}


def reads(*keys: str) -> Callable[[Router], Router]:
    """LangGraph copies whatever a router may read, so each is given only what it needs."""

    def declare(router: Router) -> Router:
        KEYS_READ[router] = keys
        return router

    return declare


@reads(*_FOR_CALLS, "obligation")
def after_sample_bandit(
    state: State,
) -> Literal["instruct", "check_rules", "approve", "run_tool", "pop_workflow"]:
    if state["calls"]:
        return "check_rules" if state["rule_check"] == "due" else _to_call(state)
    return "instruct" if state["obligation"] else "pop_workflow"


@reads(*_FOR_MODEL)
def to_model(state: State) -> Literal["summarize", "call_model"]:
    history, pressure = state["history"], state["pressure"]
    due = summary_is_due(history, state["turn"]["round"], summary_threshold(state))
    if pressure["overflow"] or (due and tokens(history) > pressure["retry_above"]):
        return "summarize"
    return "call_model"


@reads(*_FOR_CALLS)
def to_next_call(state: State) -> Literal["check_rules", "approve", "run_tool", "enforce"]:
    return "check_rules" if state["rule_check"] == "due" else after_check_rules(state)


@reads("calls")
def after_check_rules(state: State) -> Literal["approve", "run_tool", "enforce"]:
    return _to_call(state) if state["calls"] else "enforce"


def _to_call(state: State) -> Literal["approve", "run_tool"]:
    call = state["calls"][0]
    return "approve" if call["approval"] == "needed" and "stopped" not in call else "run_tool"


@reads("rule_check")
def after_approve(state: State) -> Literal["check_rules", "run_tool"]:
    return "check_rules" if state["rule_check"] == "due" else "run_tool"


@reads(*_FOR_MODEL, "rule_check", "obligation", "entering", "stack")
def after_enforce(
    state: State,
) -> Literal[
    "check_rules",
    "summarize",
    "call_model",
    "instruct",
    "sample_bandit",
    "push_workflow",
    "pop_workflow",
    "end_turn",
]:
    if state["rule_check"] == "due":
        return "check_rules"
    obligation = state["obligation"]
    if state["turn"]["missed"]:
        return "end_turn"
    if state["entering"]:
        return "push_workflow"
    if obligation is None and not state["stack"][-1]["remaining"]:
        return "pop_workflow"
    if obligation is None or is_fixed(obligation["bandit"]):
        return "sample_bandit"
    return to_model(state) if obligation["told"] else "instruct"


@reads("obligation", "stack", "turn")
def after_pop_workflow(state: State) -> Literal["instruct", "sample_bandit", "end_turn"]:
    obligation = state["obligation"]
    if not state["stack"] or state["turn"]["missed"]:
        return "end_turn"
    return "instruct" if obligation and not is_fixed(obligation["bandit"]) else "sample_bandit"


@reads("status")
def after_end_turn(state: State) -> Literal["begin_turn", "__end__"]:
    return "begin_turn" if state["status"] == "running" else "__end__"
