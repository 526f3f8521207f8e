"""Puts a request into a model's dialect, and has it sent."""

from dataclasses import replace
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda

from memory_bandit.models.dialects import Dialect, dialect_of
from memory_bandit.models.failures import NO_FUNCTION_CALLING, FatalModelError
from memory_bandit.models.request import SCHEMA_NAME, Request
from memory_bandit.models.sending import OnText, Sending
from memory_bandit.models.wrapped import AnyRunnable, around, models_in
from memory_bandit.state import Json
from memory_bandit.upstream import model_is_async
from memory_bandit.waiting import Waiting, wait


class Reply(NamedTuple):
    raw: AIMessage
    by: Dialect  # which may be a fallback's


def reply_to(
    request: Request, dialect: Dialect, streaming: bool, on_text: OnText | None
) -> Waiting[Reply]:
    if dialect.wrapped is None:
        sending = _sending(request, dialect, streaming, on_text, {})
        return Reply((yield from wait(sending.send, sending.asend)), dialect)

    def sender(own: Dialect) -> RunnableLambda[Any, Reply]:
        asked = request if own is dialect else _for_a_fallback(request, own)
        own.client()  # it may ask the server, which must not happen on an event loop

        def send(_: Any, config: RunnableConfig, **bound: Any) -> Reply:
            return Reply(_sending(asked, own, streaming, on_text, bound).send(config), own)

        async def asend(_: Any, config: RunnableConfig, **bound: Any) -> Reply:
            sending = _sending(asked, own, streaming, on_text, bound)
            return Reply(await sending.asend(config), own)

        return RunnableLambda(send, asend, name=own.origin)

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
    return replace(request, messages=messages, forced=request.forced and dialect.forces)


def _sending(
    request: Request, dialect: Dialect, streaming: bool, on_text: OnText | None, bound: Json
) -> Sending:
    """`bound` is what the user's `bind` gave. Tools among it are declared beside ours."""
    model, options = dialect.client(), dialect.options(request) | bound
    if not streaming:
        model = model.model_copy(update={"disable_streaming": True})
    runnable: AnyRunnable = model
    if request.schema is not None or request.tools:
        own_tools, own_choice = options.pop("tools", ()), options.pop("tool_choice", None)
        if request.schema is not None:
            runnable = _constrained(model, request.schema)
        else:
            tools = [{"type": "function", "function": tool} for tool in request.tools]
            choice = dialect.tool_choice(request) or own_choice
            runnable = _with_tools(model, [*tools, *own_tools], choice)
    if request.stop and dialect.takes_stop:
        options = {"stop": [request.stop], **options}
    return Sending(
        runnable.bind(**options) if options else runnable,
        dialect.messages(request),
        on_text if request.showable else None,
        request.showable or str,
        dialect.signals_finish,
        model_is_async(dialect.model),
    )


def _with_tools(model: BaseChatModel, tools: list[Json], choice: Any) -> AnyRunnable:
    try:
        return model.bind_tools(tools, **({"tool_choice": choice} if choice else {}))
    except NotImplementedError:
        raise FatalModelError(f"The request cannot be made: {NO_FUNCTION_CALLING}.") from None


def _constrained(model: BaseChatModel, schema: Json) -> AnyRunnable:
    """Bind the schema as the client does for structured output, without the client's parser."""
    named = {"title": SCHEMA_NAME, "description": "", **schema}
    try:
        return getattr(model.with_structured_output(named, method="json_schema"), "first", model)
    except NotImplementedError:
        return model
