"""A call of another agent, which works in a thread of its own and at its parent's expense."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol, cast

from memory_bandit.definition.agent import Definition
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, Delegation, Json, Relayed, Usage, added_usage, no_usage
from memory_bandit.storage.children import children_of, register_child
from memory_bandit.storage.database import Database
from memory_bandit.storage.ledger import read_events
from memory_bandit.storage.threads import thread_id
from memory_bandit.tool_names import declared_name
from memory_bandit.tools.tool import ToolContext, ToolResult
from memory_bandit.waiting import Waiting


class Child(Protocol):
    """What runs the agent. That takes a graph, which is built of the nodes that use this."""

    @property
    def agent(self) -> Definition: ...

    def on_its_own_model(self, parent: Context) -> Context | None:
        """Give the child's context, if it does not use its parent's model."""

    def run(self, call: Call, ctx: ToolContext, context: Context) -> Waiting[ToolResult]: ...


@dataclass(frozen=True, kw_only=True)
class Unfinished(ToolResult):
    """The child waits: for a person, or else for more budget."""

    asks: Relayed | None = None


def with_child(call: Call, child: Child, number: int, beside: list[str], context: Context) -> Call:
    """Give a call its thread, unless it has one."""
    if "child" in call:
        overlapped = sorted({*beside, *call["child"]["overlapped"]})
        return {**call, "child": {**call["child"], "overlapped": overlapped}}
    stem, agent = f"{declared_name(call['name'])}-{number + 1}", child.agent
    name = register_child(context.db, context.thread_id, stem, agent.name, agent.source)
    return {**call, "child": Delegation(thread=name, charged=no_usage(), overlapped=beside)}


def charge_child(update: StateUpdate, context: Context, call: Call) -> Json:
    """Add what a call's child has spent since it was last charged. Gives the keys for its event."""
    if not (child := call.get("child")):
        return {}
    spent = _spent_by(context.db, thread_id(child["thread"]))
    more = added_usage(spent, child["charged"], -1)
    if more["model_calls"] > 0:
        update.set(usage=added_usage(update.state["usage"], more))
    return {"thread": child["thread"], "usage": spent}


def events_of(db: Database, thread: str) -> list[Json]:
    latest = db.checkpointer().get_tuple({"configurable": {"thread_id": thread}})
    return read_events(db, thread, latest and latest.checkpoint["channel_values"].get("ledger"))


def _spent_by(db: Database, thread: str) -> Usage:
    """A thread's own count would lack the children that it was running when it was stopped."""
    requests = [cast(Any, one) for one in events_of(db, thread) if one["type"] == "model"]
    below = [_spent_by(db, child) for child in children_of(db, thread)]
    return reduce(added_usage, [*requests, *below], no_usage())
