"""Asks for a call's arguments as schema-constrained JSON: the last rung before a give-up."""

import json
from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import Runnable

from memory_bandit.models.request import Exchange, Request
from memory_bandit.models.text_protocol import as_plain_text, first_json_object, read_text_reply
from memory_bandit.state import Json


def json_exchange(model: BaseChatModel, request: Request) -> Exchange:
    """With no tools, a text answer is owed, and that needs no schema."""
    *earlier, last = as_plain_text(request.messages, request.say)
    if not request.tools:
        return Exchange(model, [*earlier, last], partial(read_text_reply, tools=()))
    schema = _schema(request.tools)
    written = json.dumps(schema, ensure_ascii=False)
    demand = request.say("protocols.json", tools=request.tools, schema=written)
    # The demand goes before the last line, which is always what is owed.
    body, _, owed = last.text.rpartition("\n[owed] ")
    text = f"{body}\n{demand}\n[owed] {owed}" if body else f"{last.text}\n\n{demand}"
    read = partial(_read, tools=request.tools)
    return Exchange(_constrained(model, schema), [*earlier, HumanMessage(text)], read)


def _schema(tools: Sequence[Json]) -> Json:
    if len(tools) == 1:
        return dict(tools[0]["parameters"])
    choices = [
        _object(tool={"type": "string", "enum": [tool["name"]]}, arguments=tool["parameters"])
        for tool in tools
    ]
    return _object(call={"anyOf": choices})


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _constrained(model: BaseChatModel, schema: Json) -> Runnable[Any, Any]:
    named = {"title": "arguments", "description": "", **schema}
    try:
        structured = model.with_structured_output(named, method="json_schema", include_raw=True)
    except NotImplementedError:
        return model
    return structured | itemgetter("raw")


def _read(reply: AIMessage, tools: Sequence[Json]) -> AIMessage:
    # Some providers deliver structured output as a call.
    found: Any = reply.tool_calls[0]["args"] if reply.tool_calls else first_json_object(reply.text)
    name = tools[0]["name"]
    if len(tools) > 1 and found is not None:
        choice = found["call"] if isinstance(found.get("call"), dict) else found
        name, found = choice.get("tool"), choice.get("arguments")
    if not isinstance(name, str) or not isinstance(found, dict):
        return AIMessage(reply.text)
    return AIMessage("", tool_calls=[{"name": name, "args": found, "id": None}])
