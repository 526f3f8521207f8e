"""The state machine: every node, and every edge with its reason."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

from langgraph.graph import END, START, StateGraph

from memory_bandit.common.upstream import untraced
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.nodes import Chains
from memory_bandit.graph import routers
from memory_bandit.graph.step import as_step
from memory_bandit.graph.user_nodes import run_user_node
from memory_bandit.nodes.approve import approve
from memory_bandit.nodes.begin_turn import begin_turn
from memory_bandit.nodes.call_model import call_model
from memory_bandit.nodes.check_rules import check_rules
from memory_bandit.nodes.confirm import confirm
from memory_bandit.nodes.end_turn import end_turn
from memory_bandit.nodes.enforce import enforce
from memory_bandit.nodes.instruct import instruct
from memory_bandit.nodes.pop_workflow import pop_workflow
from memory_bandit.nodes.push_workflow import push_workflow
from memory_bandit.nodes.run_tool import run_tool
from memory_bandit.nodes.sample_bandit import sample_bandit
from memory_bandit.nodes.summarize import summarize
from memory_bandit.rules.guard import Stage
from memory_bandit.settings import settings_form
from memory_bandit.state import NODE_NAMES, Admitted, Output, State

NODES = (
    begin_turn,
    push_workflow,
    sample_bandit,
    instruct,
    summarize,
    call_model,
    check_rules,
    confirm,
    approve,
    run_tool,
    enforce,
    pop_workflow,
    end_turn,
)

Graph = StateGraph[Any, Any, Any, Any]


class Shape(NamedTuple):
    """Which of the optional nodes a graph has, and where the users' own stand."""

    check_rules: bool = True
    approve: bool = True
    confirm: bool = True
    chains: Chains = ()

    @classmethod
    def of(cls, agent: Definition, family: Definition) -> Self:
        """Return an agent's shape.

        It also has the nodes that `family`, the outermost agent, needs.
        """
        guards = (own for one in family.with_children for own in one.guards.values())
        stages = {guard.stage for own in guards for guard in own}
        named = {name for chain in agent.chains for name in chain}
        approve = Stage.PERSON in stages or "approve" in named
        confirm = Stage.CONFIRMATION in stages or "confirm" in named
        check_rules = bool(stages - {Stage.OFFER}) or approve or confirm or "check_rules" in named
        return cls(check_rules, approve, confirm, agent.chains)

    @property
    def user_nodes(self) -> list[str]:
        return [name for chain in self.chains for name in chain if name not in NODE_NAMES]

    def with_every_node(self, stored_chains: Sequence[Sequence[str]] = ()) -> "Shape":
        """Add the nodes that a thread may be paused at, though its agent has lost them."""
        chains, own = {_built_in(chain): chain for chain in self.chains}, self.user_nodes
        for stored in stored_chains:
            name = _built_in(stored)
            lost = [one for one in stored if one not in own]
            before, after = lost[: lost.index(name)], lost[lost.index(name) + 1 :]
            chain = chains.get(name, (name,))
            at = chain.index(name) + 1
            chains[name] = (*before, *chain[:at], *after, *chain[at:])
        return Shape(chains=tuple(chains.values()))


def _built_in(chain: Sequence[str]) -> str:
    return next(name for name in chain if name in NODE_NAMES)


class Branch(NamedTuple):
    router: Callable[[State], str]
    targets: Mapping[str, tuple[str, str]]  # by the router's answer: the next node, and the reason


def edges(shape: Shape) -> dict[str, str | Branch]:
    """Return what follows each node. The main line reads from top to bottom."""
    to_call = "check_rules" if shape.check_rules else "run_tool"
    new_turn = "push_workflow"
    asks = {"approve": "a person decides"} if shape.approve else {}
    asks |= {"confirm": "the user decides"} if shape.confirm else {}
    found: dict[str, str | Branch] = {
        START: "begin_turn",
        "begin_turn": _branch(
            routers.after_begin_turn,
            push_workflow=(new_turn, "a new turn"),
            check_rules="a yes, or staff decide",
        )
        if asks
        else new_turn,
        "push_workflow": "sample_bandit",
        "sample_bandit": _branch(
            routers.after_sample_bandit,
            instruct="the model owes it",
            run_tool=(to_call, "the harness calls"),
            pop_workflow="no entry is left",
        ),
        "instruct": _branch(routers.after_instruct, call_model="it fits", summarize="too long"),
        "summarize": "call_model",
        "call_model": "check_rules"
        if shape.check_rules
        else _branch(routers.to_next_call, run_tool="calls", enforce="no call"),
        "check_rules": _branch(
            routers.after_check_rules, run_tool="a call", enforce="no call", **asks
        ),
        "confirm": END,
        "approve": "check_rules",
        "run_tool": _branch(
            routers.to_next_check, check_rules="more to check", enforce="all have run"
        )
        if shape.check_rules
        else _branch(routers.to_next_call, run_tool="another call", enforce="all have run"),
        "enforce": _branch(
            routers.after_enforce,
            instruct="still owed",
            call_model="the model is working",
            sample_bandit="next entry",
            push_workflow="a child workflow",
            pop_workflow="that was the last",
        ),
        "pop_workflow": _branch(
            routers.after_pop_workflow, sample_bandit="the parent goes on", end_turn="all ended"
        ),
        "end_turn": _branch(
            routers.after_end_turn, begin_turn="the task goes on", **{END: "done, or waiting"}
        ),
    }
    present = {node: edge for node, edge in found.items() if getattr(shape, node, True)}
    return _with_user_nodes(present, shape.chains)


def _with_user_nodes(table: dict[str, str | Branch], chains: Chains) -> dict[str, str | Branch]:
    """Lead the edges into a node to its chain's first, and those out of it from the last."""
    first = {_built_in(chain): chain[0] for chain in chains}

    def redirected(edge: str | Branch) -> str | Branch:
        if isinstance(edge, str):
            return first.get(edge, edge)
        targets = {key: (first.get(to, to), why) for key, (to, why) in edge.targets.items()}
        return Branch(edge.router, targets)

    table = {node: redirected(edge) for node, edge in table.items()}
    for chain in chains:
        table |= {chain[-1]: table[_built_in(chain)], **dict(pairwise(chain))}
    return table


def _branch(router: Callable[[State], str], **reasons: str | tuple[str, str]) -> Branch:
    """Map each answer of the router to its reason, or to another node and the reason."""
    targets = {key: (key, one) if isinstance(one, str) else one for key, one in reasons.items()}
    return Branch(router, targets)


def next_node(shape: Shape, node: str, state: State) -> str:
    edge = edges(shape)[node]
    return edge if isinstance(edge, str) else edge.targets[edge.router(state)][0]


def state_machine(shape: Shape) -> Graph:
    graph: Graph = StateGraph(State, settings_form(), input_schema=Admitted, output_schema=Output)
    table = edges(shape)
    for node in NODES:
        if node.__name__ in table:
            module = inspect.getmodule(node)
            described = {"description": ((module and module.__doc__) or "").partition("\n")[0]}
            graph.add_node(node.__name__, as_step(node, node.__name__), metadata=described)
    for name in shape.user_nodes:
        own = {"description": "One of this agent's own nodes."}
        graph.add_node(name, as_step(partial(run_user_node, name), name), metadata=own)
    for source, edge in table.items():
        if isinstance(edge, str):
            graph.add_edge(source, edge)
        else:
            by_reason: dict[Any, str] = {reason: node for node, reason in edge.targets.values()}
            graph.add_conditional_edges(source, _giving_reasons(edge), by_reason)
    return graph


def _giving_reasons(branch: Branch) -> Any:
    """Make a router give its reason, since LangGraph labels an edge with what the router gives."""

    def reason(state: State) -> str:
        return branch.targets[branch.router(state)][1]

    async def areason(state: State) -> str:
        return reason(state)

    return untraced(reason, areason, branch.router.__name__)
