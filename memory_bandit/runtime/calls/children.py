"""A call of another agent, which works in a thread of its own and at its parent's expense."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, Protocol, cast

from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import declared_name
from memory_bandit.common.waiting import Waiting
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.describing import description_by
from memory_bandit.runtime.context import Context, Member
from memory_bandit.runtime.journal import step_key
from memory_bandit.runtime.notice import is_news, reason_of
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, Delegation, Json, Relayed, State, Usage, added_usage, no_usage
from memory_bandit.storage.children import children_of, register_child
from memory_bandit.storage.database import Database
from memory_bandit.storage.ledger import read_events
from memory_bandit.storage.threads import latest_state, thread_id, thread_record
from memory_bandit.storage.unsaved_events import read_unsaved
from memory_bandit.tools.calling import recorded_arguments
from memory_bandit.tools.tool import ToolContext
from memory_bandit.tools.view import ToolResult, View

_MARKS: dict[str, Literal["needed", "unconfirmed"]] = {
    "approval": "needed",
    "confirmation": "unconfirmed",
}


def unanswered(call: Call) -> Relayed | None:
    asks = call["child"].get("asks") if "child" in call else None
    return None if asks is None or "answer" in asks else asks


def with_request(call: Call, asks: Relayed | None) -> Call:
    """Mark the call as one of the parent's own would be, so that the same node asks."""
    child = call["child"].copy()
    child.pop("asks", None)
    if asks:
        child["asks"] = asks
    return {**call, "child": child, "approval": _MARKS.get(asks["kind"]) if asks else None}


def with_answer(call: Call, answer: Any) -> Call:
    asks: Relayed = {**call["child"]["asks"], "answer": answer}
    return {**call, "child": {**call["child"], "asks": asks}, "approval": None}


def line_to_asker(call: Call, agent: Definition) -> list[Definition]:
    """List the agents from this one to the one whose call waits, as far as they still exist."""
    asks, line = unanswered(call), [agent]
    for name in asks["path"] if asks else ():
        if (tool := line[-1].toolbox.tools.get(name)) and tool.child:
            line.append(tool.child.agent)
    return line


_LONGEST_REASON = 500
_OF_A_DELEGATED_CALL = (
    *("args", "validated", "digests", "erased_args", "outcome", "may_have_acted", "kind"),
    *("description", "watched", "invalid", "earlier", "refused_by", "changed_by", "changed_from"),
)


class Child(Protocol):
    """What runs the agent. That takes a graph, which is built of the nodes that use this."""

    @property
    def agent(self) -> Definition: ...

    def on_its_own_model(self, parent: Member) -> Context | None:
        """Return the child's context, if it does not use its parent's model."""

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


def charge_child(update: UpdateBuilder, context: Context, call: Call) -> Json:
    """Add what a child has spent since it was last charged, and return its event's keys."""
    if not (child := call.get("child")):
        return {}
    spent = _spent_by(context.db, thread_id(child["thread"]))
    more = added_usage(spent, child["charged"], -1)
    if more["model_calls"] > 0:
        update.set(usage=added_usage(update.state["usage"], more))
    return {"thread": child["thread"], "usage": spent}


def delegated_calls(call: Call, context: Context) -> list[Json]:
    """List the calls of a child, and of those below it, that the parent must count or tell of."""
    limited = context.agents[0].limited
    names = context.agents[0].names_in(context.agent)
    return [
        {key: one[key] for key in _OF_A_DELEGATED_CALL if key in one}
        | {"name": names.get(one["name"], one["name"]), "thread": thread}
        | ({} if one["outcome"] == "ok" else {"reason": reason_of(one)[:_LONGEST_REASON]})
        for thread, one in _calls_below(context, call["child"]["thread"])
        if one.get("kind", "read_only") != "read_only" or one["name"] in limited or is_news(one)
    ]


def _calls_below(context: Context, name: str) -> Iterator[tuple[str, Json]]:
    """Yield the calls of a child and its children, with those that are unsaved or never ran."""
    db, thread = context.db, thread_id(name)
    state = cast(State, latest_state(db, thread))
    unsaved = read_unsaved(db, thread).get(step_key(state), {}).values()
    events = (*read_events(db, thread, state.get("ledger")), *unsaved)
    yield from ((name, one) for one in events if one["type"] == "tool")
    begun = [(one.get("name"), one.get("args")) for one in unsaved]
    for call in state.get("calls", ()):
        if "child" not in call and (call["name"], call["args"]) not in begun:
            yield name, _as_dropped(call, state, context)
    records = (thread_record(db, one) for one in children_of(db, thread))
    for child in sorted(one.name for one in records if one):
        yield from _calls_below(context, child)


def _as_dropped(call: Call, state: State, context: Context) -> Json:
    """Make the event of a call that a child will never get to."""
    name, agents = call["name"], context.agents[0].with_children
    view = View(
        world=storable(state["world"]), lang=state["settings"]["lang"], context=context.caller
    )
    description = call.get("described")
    for agent in (one for one in agents if name in one.describers and not description):
        arguments = recorded_arguments(agent.toolbox, name, call["args"])
        description = description_by(agent.describers[name], name, arguments.shown, view)
    known = {
        "description": description,
        "watched": bool(description)
        or any(name in one.rules or name in one.needs_approval for one in agents),
        "changed_from": call.get("changed_from"),
        "changed_by": "changed_from" in call and call.get("approver"),
    }
    event = {"name": name, "args": call["args"], "outcome": "stopped", "result": "It never ran."}
    return event | {key: value for key, value in known.items() if value}


def events_of(db: Database, thread: str) -> list[Json]:
    return read_events(db, thread, latest_state(db, thread).get("ledger"))


def _spent_by(db: Database, thread: str) -> Usage:
    """Add up the usage of a thread and its children, even those that it had not charged."""
    requests = [cast(Any, one) for one in events_of(db, thread) if one["type"] == "model"]
    below = [_spent_by(db, child) for child in children_of(db, thread)]
    return reduce(added_usage, [*requests, *below], no_usage())
