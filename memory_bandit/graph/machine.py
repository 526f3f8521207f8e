"""The state machine: every node, and every edge with its reason."""

import inspect
from collections.abc import Callable
from typing import Any, cast, get_type_hints

from langgraph.graph import END, START, StateGraph
from typing_extensions import TypedDict

from memory_bandit.graph import routers
from memory_bandit.graph.step import as_step
from memory_bandit.nodes.approve import approve
from memory_bandit.nodes.begin_turn import begin_turn
from memory_bandit.nodes.call_model import call_model
from memory_bandit.nodes.check_rules import check_rules
from memory_bandit.nodes.end_turn import end_turn
from memory_bandit.nodes.enforce import enforce
from memory_bandit.nodes.instruct import instruct
from memory_bandit.nodes.pop_workflow import pop_workflow
from memory_bandit.nodes.push_workflow import push_workflow
from memory_bandit.nodes.run_tool import run_tool
from memory_bandit.nodes.sample_bandit import sample_bandit
from memory_bandit.nodes.summarize import summarize
from memory_bandit.settings import settings_form
from memory_bandit.state import Admitted, Output, State
from memory_bandit.upstream import untraced

NODES = (
    begin_turn,
    push_workflow,
    sample_bandit,
    instruct,
    summarize,
    call_model,
    check_rules,
    approve,
    run_tool,
    enforce,
    pop_workflow,
    end_turn,
)

Graph = StateGraph[Any, Any, Any, Any]

_TO_NEXT_CALL = {
    "check_rules": "it has rules",
    "approve": "a person must decide",
    "run_tool": "a call is next",
    "enforce": "no call is left",
}


def state_machine() -> Graph:
    graph: Graph = StateGraph(State, settings_form(), input_schema=Admitted, output_schema=Output)
    for node in NODES:
        module = inspect.getmodule(node)
        described = {"description": ((module and module.__doc__) or "").partition("\n")[0]}
        graph.add_node(node.__name__, as_step(node), metadata=described)

    def branch(source: str, router: Callable[[State], str], **reasons: str) -> None:
        graph.add_conditional_edges(source, _giving_reasons(router, reasons), _inverse(reasons))

    graph.add_edge(START, "begin_turn")
    graph.add_edge("begin_turn", "push_workflow")
    graph.add_edge("push_workflow", "sample_bandit")
    branch(
        "sample_bandit",
        routers.after_sample_bandit,
        instruct="the model owes it",
        run_tool="the harness calls",
        check_rules="the harness's call has rules",
        approve="the harness's call needs approval",
        pop_workflow="no entry is left",
    )
    branch("instruct", routers.to_model, summarize="the history is long", call_model="it fits")
    graph.add_edge("summarize", "call_model")
    branch("call_model", routers.to_next_call, **_TO_NEXT_CALL)
    branch(
        "check_rules",
        routers.after_check_rules,
        approve="a person must decide",
        run_tool="a call, cleared or stopped",
        enforce="an answer, cleared or stopped",
    )
    branch("approve", routers.after_approve, check_rules="it has rules", run_tool="decided")
    branch("run_tool", routers.to_next_call, **_TO_NEXT_CALL)
    branch(
        "enforce",
        routers.after_enforce,
        sample_bandit="settled, with entries left",
        pop_workflow="settled, and it was the last",
        instruct="the model must be told",
        call_model="the model is working",
        summarize="the history is long",
        push_workflow="a child workflow starts",
        check_rules="the answer is unchecked",
        end_turn="the turn is missed",
    )
    branch(
        "pop_workflow",
        routers.after_pop_workflow,
        instruct="the parent still owes",
        sample_bandit="the parent goes on",
        end_turn="the top workflow ended",
    )
    branch(
        "end_turn",
        routers.after_end_turn,
        begin_turn="the task goes on",
        **{END: "done, or waiting"},
    )
    return graph


def _giving_reasons(router: Callable[[State], str], reasons: dict[str, str]) -> Any:
    """LangGraph labels an edge with what its router gives."""

    def reason(state: State) -> str:
        return reasons[router(state)]

    async def areason(state: State) -> str:
        return reason(state)

    hints = get_type_hints(State, include_extras=True)
    read = {key: hints[key] for key in routers.KEYS_READ[router]}
    reason.__annotations__["state"] = cast(Any, TypedDict)(router.__name__, read, total=False)
    return untraced(reason, areason, router.__name__)


def _inverse(reasons: dict[str, str]) -> dict[Any, str]:
    return {reason: node for node, reason in reasons.items()}
