"""What leaves the graph, where LangGraph alone would hand on too much."""

from typing import Any

from langchain_core.messages import BaseMessage

# What the `debug` and `tasks` streams show of the state that a node was given.
_SHOWN_INPUT = ("obligation", "calls", "receipts", "entering")
# The `debug` stream shows these only in the checkpoints before those nodes, and in the last.
_BULKY = ("history", "schedule", "messages")
_RESTING_PLACES = {"begin_turn", "call_model", "approve"}


def for_parent(output: Any, given: Any) -> Any:
    """Shape the output for a parent graph, whose messages and `step` stay as they were."""
    if not isinstance(output, dict):
        return output
    sent = given.get("messages") if isinstance(given, dict) else getattr(given, "messages", None)
    theirs = {
        m.id: m for m in (sent if isinstance(sent, list) else []) if isinstance(m, BaseMessage)
    }
    kept = {key: value for key, value in output.items() if key != "step"}
    if "messages" in kept:
        kept["messages"] = [theirs.get(message.id, message) for message in kept["messages"]]
    return kept


def lighter(chunk: Any) -> Any:
    """Cut the state out of a debug event, which would repeat it at every step."""
    data = chunk[-1] if isinstance(chunk, tuple) else chunk
    event = data.get("data", data) if isinstance(data, dict) else None
    body = event.get("payload", event) if isinstance(event, dict) else None
    if not (isinstance(event, dict) and isinstance(body, dict)):
        return chunk
    if "triggers" in body and isinstance(body.get("input"), dict):
        body["input"] = {key: body["input"][key] for key in _SHOWN_INPUT if key in body["input"]}
    elif event.get("type") == "checkpoint" and set(body.get("next", ())) - _RESTING_PLACES:
        body["values"] = {k: v for k, v in body["values"].items() if k not in _BULKY}
    return chunk
