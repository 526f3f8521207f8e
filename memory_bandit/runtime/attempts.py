"""Puts an attempt to call a tool on the record."""

from memory_bandit.events import Outcome, event
from memory_bandit.rules.arguments import Arguments
from memory_bandit.runtime.context import Context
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
    return {
        "turn": state["turn"]["number"],
        **event("tool", name=name, args=args, ok=outcome == "ok", outcome=outcome, result=shown),
        "by": "model" if call["id"] else "harness",
        **arguments.for_event(args),
    }


def slot_of_next_call(state: State, context: Context) -> Slot:
    call, place = state["calls"][0], [state["turn"]["round"], state["counters"]["tool_calls"]]
    step = fingerprint(call["name"], call["args"], f"{context.journal.visit} {place}")
    return Slot(context.thread_key, call["name"], step)
