"""Puts a request into a model's protocol and dialect, and has it sent."""

from dataclasses import replace
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda

from memory_bandit.errors import ModelError
from memory_bandit.models.dialects import Dialect, dialect_of
from memory_bandit.models.protocols.json_protocol import json_exchange
from memory_bandit.models.protocols.text_protocol import text_exchange
from memory_bandit.models.request import Exchange, Request
from memory_bandit.models.sending import OnText, Sending
from memory_bandit.models.wrapped import around, models_in
from memory_bandit.state import Json
from memory_bandit.upstream import model_is_async
from memory_bandit.waiting import Waiting, wait


class Reply(NamedTuple):
    raw: AIMessage
    exchange: Exchange
    origin: str


def reply_to(
    request: Request, dialect: Dialect, streaming: bool, on_text: OnText | None
) -> Waiting[Reply]:
    if dialect.wrapped is None:
        sending = _sending(request, dialect, streaming, on_text, {})
        return Reply(
            (yield from wait(sending.send, sending.asend)), sending.exchange, dialect.origin
        )

    def sender(own: Dialect) -> RunnableLambda[Any, Reply]:
        asked, origin = request if own is dialect else _for_a_fallback(request, own), own.origin
        _ = own.window  # it may ask the server, which must not happen on an event loop

        def send(_: Any, config: RunnableConfig, **bound: Any) -> Reply:
            sending = _sending(asked, own, streaming, on_text, bound)
            return Reply(sending.send(config), sending.exchange, origin)

        async def asend(_: Any, config: RunnableConfig, **bound: Any) -> Reply:
            sending = _sending(asked, own, streaming, on_text, bound)
            return Reply(await sending.asend(config), sending.exchange, origin)

        return RunnableLambda(send, asend, name=origin)

    others = [dialect_of(model, dialect.given_window) for model in models_in(dialect.wrapped)[1:]]
    whole = around(dialect.wrapped, map(sender, [dialect, *others]))
    reply: Reply = yield from wait(lambda: whole.invoke({}), lambda: whole.ainvoke({}))
    return reply


def _for_a_fallback(request: Request, dialect: Dialect) -> Request:
    """Only text and calls cross from one model to another."""
    messages = [
        AIMessage(one.text, tool_calls=one.tool_calls) if isinstance(one, AIMessage) else one
        for one in request.messages
    ]
    can_force = dialect.forces or request.protocol != "native"
    return replace(request, messages=messages, forced=request.forced and can_force)


def _sending(
    request: Request, dialect: Dialect, streaming: bool, on_text: OnText | None, bound: Json
) -> Sending:
    exchange = _exchange(dialect, request, streaming, bound)
    listener = on_text if exchange.streams else None
    return Sending(exchange, listener, dialect.signals_finish, model_is_async(dialect.model))


def _exchange(dialect: Dialect, request: Request, streaming: bool, bound: Json) -> Exchange:
    """`bound` is what the user's `bind` gave. Tools among it are declared beside ours."""
    model, options = dialect.client(), dialect.options(request) | bound
    if not streaming:
        model = model.model_copy(update={"disable_streaming": True})
    if request.protocol == "json":  # structured output takes no keywords
        fields = {key: value for key, value in bound.items() if key in type(model).model_fields}
        exchange, options = json_exchange(model.model_copy(update=fields), request), {}
    elif request.protocol == "text":
        exchange = text_exchange(model, request, dialect.takes_stop)
    elif not request.tools:
        exchange = Exchange(model, request.messages, streams=True)
    else:
        tools = [{"type": "function", "function": tool} for tool in request.tools]
        choice = dialect.tool_choice(request) or options.get("tool_choice")
        tools += options.get("tools", ())
        options = {k: v for k, v in options.items() if k not in ("tools", "tool_choice")}
        try:
            with_tools = model.bind_tools(tools, **({"tool_choice": choice} if choice else {}))
        except NotImplementedError:
            raise ModelError("This model has no function calling; use --protocol text.") from None
        names = [tool["name"] for tool in request.tools]
        exchange = Exchange(with_tools, request.messages, streams=True, on_offer=names)
    if options:
        exchange = replace(exchange, runnable=exchange.runnable.bind(**options))
    return replace(exchange, messages=dialect.messages(exchange.messages, request))
