"""A step as chat messages, for a client that reads the `messages` stream."""

from collections.abc import Iterator
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from memory_bandit.common.text import score_text
from memory_bandit.history.items import calls_of, items_of_round
from memory_bandit.runtime.new_messages import FROM_TASK
from memory_bandit.state import Call, HistoryItem, Json, State

_LONGEST_RESULT = 2000


def as_messages(
    before: State, after: State, earlier: list[Json], events: list[Json]
) -> Iterator[AnyMessage]:
    """Return calls, results, and what a task says when no user does; never the model's text.

    `earlier` are the events of a lost step, which may have ended calls.
    """
    left = {call["id"] for call in after["calls"]}
    ended = [call for call in before.get("calls", ()) if call["id"] not in left]
    attempts = [one for one in (*earlier, *events) if one["type"] == "tool"]
    results: list[AnyMessage] = []
    for call in reversed(ended):
        own = [
            one for one in attempts if (one["name"], one["args"]) == (call["name"], call["args"])
        ]
        if own:
            attempts = [one for one in attempts if one is not own[-1]]
            results[:0] = _result(call, own[-1], before)
    yield from results
    for event in events:
        if event["type"] == "turn_start" and not event["message"]:
            yield from _from_task(_briefing(after) if event["counts"] else event["briefing"])
        elif (
            event["type"] == "turn_end" and event["status"] == "done" and event["score"] is not None
        ):
            if not after["reply"]:  # an answer stays the last message
                yield from _from_task(f"Score: {score_text(event['score'])}")
        elif event["type"] == "model" and after["calls"] and not event["problem"]:
            calls = [_call(call["id"], call, after) for call in calls_of(after["history"][-1])]
            yield AIMessage("", tool_calls=calls, id=str(uuid4()))


def _briefing(state: State) -> str:
    """Return the briefing in its short form, since a game has many."""
    this_round = items_of_round(state["history"], state["turn"]["round"])
    item: HistoryItem | None = next((one for one in this_round if one["kind"] == "briefing"), None)
    return item.get("short") or item["text"] if item else ""


def _from_task(text: str) -> Iterator[AnyMessage]:
    if text:
        yield HumanMessage(text, name="task", id=str(uuid4()), additional_kwargs={FROM_TASK: True})


def _call(call_id: str | None, call: Json, state: State) -> Json:
    """Give a call an id of its own, as the model's are unique only between two summaries."""
    key = f"{state['turn']['round']}-{call_id or state['counters']['tool_calls']}"
    args = call["args"] if isinstance(call["args"], dict) else {}
    return {"name": call["name"], "args": args, "id": key}


def _result(made: Call, event: Json, before: State) -> Iterator[AnyMessage]:
    call = _call(made["id"], event, before)
    if made["id"] is None:
        yield AIMessage("", tool_calls=[call], id=str(uuid4()))
    text = event["result"]
    yield ToolMessage(
        text if len(text) <= _LONGEST_RESULT else f"{text[:_LONGEST_RESULT]}…",
        tool_call_id=call["id"],
        name=made["called"],
        status="success" if event["ok"] else "error",
        id=str(uuid4()),
    )
