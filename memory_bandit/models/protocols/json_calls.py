"""Asks for the owed call, or for a typed answer, as JSON that fits a schema: the last rung."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from memory_bandit.models.dialects import Dialect
from memory_bandit.models.protocols.plain_text import in_plain_text
from memory_bandit.models.protocols.protocol import Plain
from memory_bandit.models.protocols.text import TextProtocol, with_labels
from memory_bandit.models.protocols.written_calls import first_json_object, written_calls
from memory_bandit.models.replies import without_reasoning
from memory_bandit.models.request import Reading, Request, from_user, media_in
from memory_bandit.state import Json


class JsonProtocol(TextProtocol):
    drops_failed_tries = True  # a small model would copy its failures, not the request

    def request(self, plain: Plain, dialect: Dialect) -> Request:
        say, tools = self.need.say, self.need.to_call
        if self.need.may_reply:  # with no tools to call, text is all that a model can give
            return replace(self._for_an_answer(plain), read=self.read_labelled)
        request = in_plain_text(plain(tools), partial(with_labels, say))
        schema = _schema({t["name"]: dialect.held_to(t["parameters"], t["name"]) for t in tools})
        demand = say("protocols.json", tools=tools, schema=json.dumps(schema, ensure_ascii=False))
        # The demand goes first: a small model fills the arguments with whatever it read last.
        text = f"{demand}\n\n{request.messages[-1].text}"
        return replace(self._demanding(request, text, schema), read=partial(_read, tools=tools))

    def _for_an_answer(self, plain: Plain) -> Request:
        request = plain([])
        narrated = replace(request, messages=[*map(_narrated, request.messages)])
        return in_plain_text(narrated, partial(with_labels, self.need.say))

    def _demanding(self, request: Request, text: str, schema: Json) -> Request:
        *earlier, last = request.messages
        return replace(
            request,
            messages=[*earlier, from_user(text, media_in(last))],
            schema=None if "json" in self.need.refused else schema,
        )


class TypedAnswerProtocol(JsonProtocol):
    def request(self, plain: Plain, dialect: Dialect) -> Request:
        request = self._for_an_answer(plain)
        schema = dialect.held_to(self.need.answer_schema or {}, "output")
        written = json.dumps(schema, ensure_ascii=False)
        demand = self.need.say("protocols.answer_as_json", schema=written)
        text = f"{request.messages[-1].text}\n\n{demand}"
        return replace(self._demanding(request, text, schema), read=_read_typed_answer)


def _read_typed_answer(reply: AIMessage) -> Reading:
    calls = reply.tool_calls  # some providers deliver structured output as a call
    text = json.dumps(calls[0]["args"], ensure_ascii=False) if calls else reply.text
    return Reading(AIMessage(text))


def _narrated(message: BaseMessage) -> BaseMessage:
    """Turn the model's calls into the user's text.

    Shown as its own words, a small model repeats them.
    """
    if not (isinstance(message, AIMessage) and message.tool_calls):
        return message
    calls = (
        f"{c['name']}({json.dumps(c['args'], ensure_ascii=False)})" for c in message.tool_calls
    )
    return HumanMessage("\n".join([message.text, *calls]).strip())


def _schema(parameters: dict[str, Json]) -> Json:
    if len(parameters) == 1:
        return dict(*parameters.values())
    choices = [
        _object(tool={"type": "string", "enum": [name]}, arguments=schema)
        for name, schema in parameters.items()
    ]
    return _object(call={"anyOf": choices})


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _read(reply: AIMessage, tools: Sequence[Json]) -> Reading:
    text = without_reasoning(reply.text)
    if written := written_calls(text, [tool["name"] for tool in tools]):
        return Reading(written)
    found: Any = reply.tool_calls[0]["args"] if reply.tool_calls else first_json_object(text)
    name = tools[0]["name"]
    if len(tools) > 1 and found is not None:
        choice = found["call"] if isinstance(found.get("call"), dict) else found
        name, found = choice.get("tool"), choice.get("arguments")
    if not isinstance(name, str) or not isinstance(found, dict):
        return Reading(AIMessage(text))
    return Reading(AIMessage("", tool_calls=[{"name": name, "args": found, "id": None}]))
