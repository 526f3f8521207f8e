"""Runs one node on a state."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from langgraph.checkpoint.memory import InMemorySaver

from memory_bandit.agents.agent import Agent, definition_of
from memory_bandit.agents.running import make_context
from memory_bandit.common.waiting import as_waiting, run_sync
from memory_bandit.errors import InputError, closest
from memory_bandit.graph.machine import NODES
from memory_bandit.graph.user_nodes import run_user_node
from memory_bandit.hosting.hosted_graph import compile_graph
from memory_bandit.hosting.stored_threads import thread_config
from memory_bandit.state import Json, State
from memory_bandit.storage.requests import without_request
from memory_bandit.testing.models import ObedientModel

_THREAD = "test"
_NODES: dict[str, Any] = {node.__name__: node for node in NODES}


def state_before(
    agent: Agent,
    node: str,
    message: str | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    context: Any = None,
    **choices: Any,
) -> Json:
    """Run a new thread until it first reaches a node, and return its state.

    Args:
        agent: The agent.
        node: A built-in node, or one of yours.
        message: The user's first message.
        options: The task's options.
        context: What `view.context` gives.
        **choices: Those of `Agent.graph`. Default: an `ObedientModel`, no embeddings, seed 0 and a
            temporary database.

    Raises:
        InputError: If there is no such node, or the run never reaches it.
    """
    run = make_context(definition_of(agent), _with_defaults(choices))
    run.caller = context
    graph, config = compile_graph(run, InMemorySaver()), thread_config(_THREAD)
    given = {"messages": [message] if message else [], "options": dict(options or {})}
    graph.invoke(given, config, interrupt_before=[_known(node, agent)])
    snapshot = graph.get_state(config)
    if snapshot.next != (node,):
        raise InputError(f"The run never reached {node}.")
    return dict(snapshot.values)


def run_node(agent: Agent, node: str, state: Json, *, context: Any = None, **choices: Any) -> Json:
    """Run one node on a state, with its own seed. Other arguments are as for `state_before`.

    Returns:
        The keys that the node changes, and under `events` what it would add to the ledger.
    """
    own = {"seed": state["settings"]["seed"]} if "settings" in state else {}
    run = make_context(definition_of(agent), _with_defaults(own | choices))
    run.thread_id, run.caller = _THREAD, context
    given = cast(State, {**state, "settings": run.thread_settings(state.get("settings"))})
    function = _NODES.get(_known(node, agent), partial(run_user_node, node))
    update: Json = run_sync(as_waiting(function(given, run)))
    return update | {"events": [*map(without_request, update.get("events", ()))]}


def _known(node: str, agent: Agent) -> str:
    names = [*_NODES, *(one.name for one in definition_of(agent).nodes)]
    if node not in names:
        raise InputError(f"There is no node {node!r}; the nearest is {closest(node, names)!r}.")
    return node


def _with_defaults(choices: Json) -> Json:
    db = Path(_scratch().name, "mbw.db")
    return {"model": ObedientModel(), "embeddings": "none", "seed": 0, "db": db} | choices


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="mbw-testing-")
