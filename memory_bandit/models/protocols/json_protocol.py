"""Asks for a call's arguments as schema-constrained JSON: the last rung before a give-up."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, UsageMetadata
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from memory_bandit.models.protocols.text_protocol import as_plain_text, read_text_reply
from memory_bandit.models.protocols.written_arguments import first_json_object
from memory_bandit.models.protocols.written_calls import written_calls
from memory_bandit.models.request import Exchange, Request, from_user, media_in
from memory_bandit.state import Json

_NO_CALL = "no_call"


def json_exchange(model: BaseChatModel, request: Request) -> Exchange:
    """With no tools, an answer is owed."""
    if not request.tools:
        told = as_plain_text([*map(_narrated, request.messages)], request.say)
        if request.answer_schema:
            return _typed_answer(model, told, request.answer_schema, request)
        return Exchange(model, told, partial(read_text_reply, tools=()))
    *earlier, last = as_plain_text(request.messages, request.say)
    nothing = {
        "name": _NO_CALL,
        "description": request.say("protocols.no_call"),
        "parameters": _object(),
    }
    tools = [*request.tools, *[nothing] * request.may_decline]
    schema = _schema(tools)
    written = json.dumps(schema, ensure_ascii=False)
    demand = request.say("protocols.json", tools=tools, schema=written)
    # The demand goes first: a small model fills the arguments with whatever it read last.
    text = f"{demand}\n\n{last.text}"
    read = partial(_read, tools=tools)
    return Exchange(
        _constrained(model, schema) if request.forced else model,
        [*earlier, from_user(text, media_in(last))],
        read,
    )


def _typed_answer(
    model: BaseChatModel, messages: Sequence[BaseMessage], schema: Json, request: Request
) -> Exchange:
    def read(reply: AIMessage) -> AIMessage:
        calls = reply.tool_calls  # some providers deliver structured output as a call
        return AIMessage(json.dumps(calls[0]["args"], ensure_ascii=False) if calls else reply.text)

    *earlier, last = messages
    demand = request.say("protocols.answer_as_json", schema=json.dumps(schema, ensure_ascii=False))
    runnable = _constrained(model, schema) if request.forced else model
    return Exchange(
        runnable, [*earlier, from_user(f"{last.text}\n\n{demand}", media_in(last))], read
    )


def _narrated(message: BaseMessage) -> BaseMessage:
    """Calls are told beside their results: shown as its own words, a small model repeats them."""
    if not (isinstance(message, AIMessage) and message.tool_calls):
        return message
    calls = (
        f"{c['name']}({json.dumps(c['args'], ensure_ascii=False)})" for c in message.tool_calls
    )
    return HumanMessage("\n".join([message.text, *calls]).strip())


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
    return RunnableLambda(partial(_raw_reply, structured), partial(_araw_reply, structured))


def _raw_reply(structured: Runnable[Any, Any], messages: Any, config: RunnableConfig) -> Any:
    try:
        return structured.invoke(messages, config)["raw"]
    except Exception as error:
        return _as_reply(error)


async def _araw_reply(structured: Runnable[Any, Any], messages: Any, config: RunnableConfig) -> Any:
    try:
        return (await structured.ainvoke(messages, config))["raw"]
    except Exception as error:
        return _as_reply(error)


def _as_reply(error: Exception) -> AIMessage:
    """OpenAI's client raises when the token limit cuts the JSON off. That is a cut-off reply."""
    if type(error).__name__ == "ContentFilterFinishReasonError":
        return AIMessage("", response_metadata={"finish_reason": "content_filter"})
    if type(error).__name__ != "LengthFinishReasonError":
        raise error
    spent = cast(Any, error).completion.usage
    usage = spent and UsageMetadata(
        input_tokens=spent.prompt_tokens,
        output_tokens=spent.completion_tokens,
        total_tokens=spent.total_tokens,
    )
    return AIMessage("", usage_metadata=usage, response_metadata={"finish_reason": "length"})


def _read(reply: AIMessage, tools: Sequence[Json]) -> AIMessage:
    if written := written_calls(reply.text, [tool["name"] for tool in tools]):
        return written
    # Some providers deliver structured output as a call.
    found: Any = reply.tool_calls[0]["args"] if reply.tool_calls else first_json_object(reply.text)
    name = tools[0]["name"]
    if len(tools) > 1 and found is not None:
        choice = found["call"] if isinstance(found.get("call"), dict) else found
        name, found = choice.get("tool"), choice.get("arguments")
    if name == _NO_CALL or not isinstance(name, str) or not isinstance(found, dict):
        return AIMessage(reply.text)
    return AIMessage("", tool_calls=[{"name": name, "args": found, "id": None}])
