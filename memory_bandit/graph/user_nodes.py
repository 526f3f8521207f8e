"""Runs a user's `Node`. It gets a `View`, and only the fields of a `NodeResult` reach the state."""

import json
from dataclasses import replace
from functools import partial

from langgraph.errors import GraphBubbleUp

from memory_bandit.common.background import Job, Overdue, Raised, value_within
from memory_bandit.common.redaction import redact
from memory_bandit.common.storable import storable
from memory_bandit.common.validation import validated
from memory_bandit.common.waiting import Waiting
from memory_bandit.definition.nodes import Chains, Node, NodeResult
from memory_bandit.definition.task import reporting_user_errors, user_code_error
from memory_bandit.errors import MemoryBanditError
from memory_bandit.runtime.context import Context, view_of
from memory_bandit.runtime.new_thread import initial_state
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import State, Update
from memory_bandit.tools.view import View


def run_user_node(name: str, state: State, context: Context) -> Waiting[Update]:
    """Run the agent's node of that name. One that the agent no longer has does nothing."""
    if (node := next((one for one in context.agent.nodes if one.name == name), None)) is None:
        return {}
    if "format" not in state:  # `begin_turn` has yet to start the thread
        fresh = initial_state(context.agent, state["settings"], state["options"], context.caller)
        state = fresh | state
    result, update = (
        (yield from _result_of(node, _view(state, context), context)),
        UpdateBuilder(state),
    )
    with reporting_user_errors(f"The node {name}"):
        if result.world is not None and (world := storable(result.world)) != state["world"]:
            validated(
                context.agent.task.world_type or dict,
                world,
                (f"the node {name}'s world",),
                strict=True,
            )
            update.set(world=world, allowed=None)  # the guards judged the old world
        if result.event is not None:
            json.dumps(data := _redacted(storable(result.event)), allow_nan=False)
            update.add_event("custom", name=name, data=data)
        if result.tell:
            update.set(to_tell=[*state.get("to_tell", ()), text := storable(redact(result.tell))])
            update.add_event("tell", name=name, text=text)
        if result.stop:
            update.set(stop=(reason := storable(redact(result.stop))), reason=reason)
            update.add_event("stop", name=name, reason=reason)
    return update.changes


def ends_a_turn(name: str, chains: Chains) -> bool:
    """Return whether a node is the last of a turn, counting the users' nodes after it."""
    chain = next((one for one in chains if name in one), (name,))
    return name == chain[-1] and not {"end_turn", "confirm"}.isdisjoint(chain)


def _redacted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _redacted(one) for key, one in value.items()}
    if isinstance(value, list):
        return [*map(_redacted, value)]
    return redact(value) if isinstance(value, str) else value


def _view(state: State, context: Context) -> View:
    """Make the node's `View`. Before `begin_turn`, the message is still among the input."""
    view, last = view_of(state, context), state.get("messages", [])[-1:]
    new = [one.text for one in last if one.type == "human" and one.id != state["heard"]]
    return replace(view, message=new[0]) if new else view


def _result_of(node: Node, view: View, context: Context) -> Waiting[NodeResult]:
    seconds = context.agent.check_timeout
    try:
        result = yield from value_within(seconds, Job.of(partial(node.function, view)))
    except Overdue:
        raise MemoryBanditError(
            f"The node {node.name} took more than {seconds:g} s (`tool_timeout`)."
        ) from None
    except Raised as raised:
        if isinstance(raised.error, GraphBubbleUp):
            raise raised.error from None
        raise user_code_error(f"The node {node.name}", raised.error) from None
    if not isinstance(result, NodeResult | None):
        raise MemoryBanditError(
            f"The node {node.name} must return a NodeResult or None, not {type(result).__name__}."
        )
    return result or NodeResult()
