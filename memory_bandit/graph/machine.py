"""The state machine: every node and every edge."""

from typing import Any

from langgraph.graph import START, StateGraph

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


def state_machine() -> StateGraph[Any, Any, Any, Any]:
    graph = StateGraph(State, settings_form(), input_schema=Admitted, output_schema=Output)
    for node in NODES:
        graph.add_node(node.__name__, as_step(node))

    graph.add_edge(START, "begin_turn")
    graph.add_edge("begin_turn", "push_workflow")
    graph.add_edge("push_workflow", "sample_bandit")
    graph.add_conditional_edges("sample_bandit", routers.after_sample_bandit)
    graph.add_conditional_edges("instruct", routers.to_model)
    graph.add_edge("summarize", "call_model")
    graph.add_conditional_edges("call_model", routers.to_next_call)
    graph.add_conditional_edges("check_rules", routers.after_check_rules)
    graph.add_conditional_edges("approve", routers.after_approve)
    graph.add_conditional_edges("run_tool", routers.to_next_call)
    graph.add_conditional_edges("enforce", routers.after_enforce)
    graph.add_conditional_edges("pop_workflow", routers.after_pop_workflow)
    graph.add_conditional_edges("end_turn", routers.after_end_turn)
    return graph
