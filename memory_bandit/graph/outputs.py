"""What leaves the graph, where LangGraph alone would hand on too much."""

from typing import Any

from langchain_core.messages import BaseMessage

# What the `debug` and `tasks` streams show of the state that a node was given.
_SHOWN_INPUT = ("obligation", "calls", "receipts", "entering")


def for_parent(output: Any, given: Any) -> Any:
    """The parent's messages stay as they were, as does any `step` of its own."""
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
    """A task's event would repeat the whole state at every step; `get_state` has it."""
    data = chunk[-1] if isinstance(chunk, tuple) else chunk
    if isinstance(data, dict):
        task = data.get("data", data)
        task = task.get("payload", task) if isinstance(task, dict) else None
        if isinstance(task, dict) and "triggers" in task and isinstance(task.get("input"), dict):
            task["input"] = {
                key: task["input"][key] for key in _SHOWN_INPUT if key in task["input"]
            }
    return chunk
