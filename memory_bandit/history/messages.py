"""Turns the history into messages that strict providers accept."""

import json
from collections.abc import Sequence
from hashlib import sha256

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from memory_bandit.history.items import calls_of
from memory_bandit.state import HistoryItem
from memory_bandit.storable import legal_name


def to_messages(
    history: Sequence[HistoryItem], filler: str, origin: str | None = None, whole_from: int = 0
) -> list[BaseMessage]:
    """`filler` parts two model turns.

    Reasoning and signatures go back only to the model `origin`, and only from the index
    `whole_from` on. Of any other reply, the text and the calls are sent.
    """
    messages: list[BaseMessage] = []
    calls_were_text = False
    for index, item in enumerate(history):
        if item["kind"] == "model":
            if not messages or isinstance(messages[-1], AIMessage):
                messages.append(HumanMessage(filler))
            whole = index >= whole_from and origin is not None and item.get("origin") == origin
            messages.append(_reply(item, whole))
            calls_were_text = "written" in item
        elif item["kind"] != "result":
            _say(messages, item["text"])
        elif calls_were_text:
            _say(messages, f"<tool_response>\n{item['text']}\n</tool_response>")
        else:
            fields = {**item["message"], "name": legal_name(item["message"]["name"])}
            messages.append(ToolMessage(item["text"], **fields))
    return messages


def _say(messages: list[BaseMessage], text: str) -> None:
    if messages and isinstance(messages[-1], HumanMessage):
        text = f"{messages.pop().content}\n\n{text}"
    messages.append(HumanMessage(text))


def _reply(item: HistoryItem, whole: bool) -> AIMessage:
    if "written" in item:  # a server that cannot read calls is unlikely to write them out
        return AIMessage(item["written"])
    calls = [{**call, "name": legal_name(call["name"])} for call in calls_of(item)]
    whole = whole and calls == calls_of(item)
    own = item.get("message", {}) if whole else {}
    return AIMessage(**{"content": item["text"], **own, "tool_calls": calls})


def bound_prefix(history: Sequence[HistoryItem], opening: str) -> tuple[int, str]:
    """Where the replies begin that were written under this very prefix, and its digest.

    Claude refuses reasoning from under any other system prompt, tools or earlier messages.
    Reasoning may be dropped from the front only, so one stale reply takes the earlier ones along.
    """
    running, whole_from = sha256(opening.encode()), 0
    for index, item in enumerate(history):
        if item.get("prefix", "") not in ("", running.hexdigest()[:16]):
            whole_from = index + 1
        running.update(json.dumps([item["kind"], item["text"], calls_of(item)]).encode())
    return whole_from, running.hexdigest()[:16]
