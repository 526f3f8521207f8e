"""Puts an attempt to call a tool on the record."""

from memory_bandit.events import Outcome, event
from memory_bandit.rules.arguments import Arguments
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, Json, State
from memory_bandit.tools.adapters.in_flight import Slot
from memory_bandit.tools.calling import recorded_arguments
from memory_bandit.workflows.effort import fingerprint


def attempt_event(
    call: Call,
    outcome: Outcome,
    shown: str,
    state: State,
    context: Context,
    arguments: Arguments | None = None,
) -> Json:
    """Make the `tool` event of a call, with the text that the model is `shown`."""
    name, args = call["name"], call["args"]
    arguments = arguments or recorded_arguments(context.agent.toolbox_of(state), name, args)
    kind = None if "child" in call else context.kind_of(name)
    return {
        "turn": state["turn"]["number"],
        **event("tool", name=name, args=args, ok=outcome == "ok", outcome=outcome, result=shown),
        "by": "author" if call.get("by_author") else "model" if call["id"] else "harness",
        **({"kind": kind} if kind else {}),
        **arguments.for_event(args),
    }


def slot_of(call: Call, state: State, context: Context) -> Slot:
    name, tool = call["name"], context.agent.toolbox.tools.get(call["name"])
    place = context.journal.visit, state["turn"]["round"], tool_call_id_of(call, state)
    work = fingerprint(name, call["args"], "") if tool and tool.parallel else name
    return Slot(context.thread_key, name, fingerprint(name, call["args"], repr(place)), work)


def tool_call_id_of(call: Call, state: State) -> str:
    return call["id"] or f"scheduled_{state['counters']['tool_calls']}"


def replace_call(update: StateUpdate, call: Call) -> None:
    """Put a call in place of the waiting one that has its id."""
    calls = update.state["calls"]
    update.set(calls=[call if one["id"] == call["id"] else one for one in calls])
