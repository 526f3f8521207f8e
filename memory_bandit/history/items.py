"""The items of the history, and the messages that they stand for."""

import json
from collections.abc import Sequence
from itertools import chain, count, groupby

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from memory_bandit.state import Call, HistoryItem, Json
from memory_bandit.storable import storable

# What a provider needs in order to recognise its own reply.
_ORIGIN = ("model_provider", "model_name", "output_version")
# Copies of `tool_calls`, and of a structured answer.
_REDUNDANT = ("function_call", "tool_calls", "parsed")


def model_item(reply: AIMessage, round_: int, earlier: Sequence[HistoryItem]) -> HistoryItem:
    """Keeps the reply whole, signatures included, and gives every call an id of its own."""
    taken = {call["id"] for item in earlier for call in calls_of(item)}
    calls = []
    for call in reply.tool_calls:
        candidates = chain([call["id"]], (f"call_{round_}_{n}" for n in count(len(taken))))
        call_id = next(found for found in candidates if found and found not in taken)
        taken.add(call_id)
        calls.append({"name": call["name"], "args": _storable(call["args"]), "id": call_id})
    message = {
        "content": reply.content if reply.content != reply.text else None,
        "tool_calls": calls,
        "additional_kwargs": {
            key: value for key, value in reply.additional_kwargs.items() if key not in _REDUNDANT
        },
        "response_metadata": {
            key: value for key, value in reply.response_metadata.items() if key in _ORIGIN
        },
    }
    kept = {key: value for key, value in message.items() if value}
    return HistoryItem(
        kind="model", round=round_, text=storable(reply.text), message=storable(kept)
    )


def _storable(args: Json) -> Json:
    """Absurd arguments are dropped; the tool then answers that they are missing."""
    try:
        return dict(storable(args, depth=8))
    except ValueError:  # also what JSON has no form for
        return {}


def result_item(call: Call, text: str, ok: bool, round_: int) -> HistoryItem:
    status = "success" if ok else "error"
    message = {"tool_call_id": call["id"], "name": call["called"], "status": status}
    return HistoryItem(kind="result", round=round_, text=text, message=message)


def calls_of(item: HistoryItem) -> list[Json]:
    calls: list[Json] = item.get("message", {}).get("tool_calls", [])
    return calls


def to_messages(history: Sequence[HistoryItem], filler: str) -> list[BaseMessage]:
    """Messages in an order that strict providers accept: `filler` parts two model turns."""
    messages: list[BaseMessage] = []
    for spoken, run in groupby(history, lambda item: "message" not in item):
        if spoken:
            messages.append(HumanMessage("\n\n".join(item["text"] for item in run)))
            continue
        for item in run:
            if item["kind"] == "result":
                messages.append(ToolMessage(item["text"], **item["message"]))
                continue
            if not messages or isinstance(messages[-1], AIMessage):
                messages.append(HumanMessage(filler))
            messages.append(AIMessage(**{"content": item["text"], **item["message"]}))
    return messages


def written_out(item: HistoryItem) -> str:
    """The item's text and calls as one string."""
    calls = (f"{c['name']}({json.dumps(c['args'], ensure_ascii=False)})" for c in calls_of(item))
    return "\n".join(filter(None, [item["text"], *calls]))


def tokens(history: Sequence[HistoryItem]) -> int:
    """An estimate that needs no tokenizer: four bytes a token, and a little for each message."""
    parts = [item["text"] for item in history]
    parts += [str(calls) for calls in map(calls_of, history) if calls]
    return len("".join(parts).encode()) // 4 + 12 * len(history)
