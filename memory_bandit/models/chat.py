"""Asks a chat model, and reads what is usable in its reply."""

from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple

from langchain_core.exceptions import IncompleteStreamError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, UsageMetadata
from langchain_core.runnables import RunnableConfig, RunnableLambda

from memory_bandit.common.sent import Sent
from memory_bandit.common.storable import storable
from memory_bandit.common.upstream import model_is_async
from memory_bandit.common.waiting import Waiting, wait
from memory_bandit.models.dialects import AnyRunnable, Dialect, around, dialect_of, models_in
from memory_bandit.models.failures import NO_FUNCTION_CALLING, FatalModelError, with_retries
from memory_bandit.models.replies import EXPLANATIONS, Problem, problem_of, without_reasoning
from memory_bandit.models.request import SCHEMA_NAME, Reading, Request
from memory_bandit.models.sending import OnText, Sending
from memory_bandit.models.specs import cached_tokens
from memory_bandit.models.spending import BudgetUsedUp, Meter
from memory_bandit.state import Json, Usage, added_usage, no_usage

ATTEMPTS = 3
LONG_ANSWER = 16_000  # tokens


@dataclass(frozen=True)
class Answer:
    usage: Usage
    reading: Reading = field(default_factory=lambda: Reading(None))
    text: str = ""  # what of the message is fit for the user
    problem: Problem | None = None  # why no attempt gave a usable reply
    detail: str = ""
    origin: str = ""  # the model that wrote it, which may be a fallback
    sent: Sent | None = None

    @property
    def explanation(self) -> str | None:
        return self.problem and ": ".join(filter(None, [EXPLANATIONS[self.problem], self.detail]))


class Reply(NamedTuple):
    raw: AIMessage
    by: Dialect  # which may be a fallback's
    sent: Sent


def ask(
    dialect: Dialect,
    request: Request,
    *,
    attempts: int = ATTEMPTS,
    on_text: OnText | None = None,
    meter: Meter | None = None,
) -> Waiting[Answer]:
    """Make the request, and make it again only after a reply that chance may have spoiled.

    Raises `BudgetUsedUp` if the meter allows not even one.
    """
    usage, streaming, meter = no_usage(), True, meter or Meter()

    def attempt() -> Waiting[Reply]:
        nonlocal streaming
        try:
            return (yield from reply_to(request, dialect, streaming, on_text))
        except IncompleteStreamError:
            streaming = False  # some servers end every stream without a reason
            raise

    def counted() -> Waiting[tuple[Reply, Usage]]:
        reply = yield from with_retries(attempt, what="model")
        meter.count_reply(spent := _usage_of(reply, dialect))
        return reply, spent

    most, answer = cache(partial(_most_used_by, request, dialect)), None
    while True:
        try:
            reply, spent = yield from meter.metered(counted(), most)
        except BudgetUsedUp:
            if answer is None:
                raise
            return answer
        raw, usage = reply.raw, added_usage(usage, spent)
        answer = replace(_read(raw, request, usage), origin=reply.by.origin, sent=reply.sent)
        by_chance = answer.problem in ("blocked", "unfinished") or (
            answer.problem == "empty" and not without_reasoning(raw.text)
        )
        if not by_chance or usage["model_calls"] >= attempts:
            return answer


def _most_used_by(request: Request, dialect: Dialect) -> Usage:
    """Estimate generously: a token for every two bytes, and a long answer."""
    sent = sum(len(repr(one).encode()) for one in [*request.messages, *request.tools]) // 2
    tokens = UsageMetadata(input_tokens=sent, output_tokens=LONG_ANSWER, total_tokens=0)
    cost = dialect.cost_of(dialect.model, tokens)
    return {**no_usage(), "input_tokens": sent, "output_tokens": LONG_ANSWER, "cost": cost}


def _usage_of(reply: Reply, dialect: Dialect) -> Usage:
    raw = reply.raw
    if not (spent := raw.usage_metadata):  # a blocked request has none, and is not billed
        return {**no_usage(), "model_calls": 1, "cost": None if raw.text or raw.tool_calls else 0.0}
    return Usage(
        model_calls=1,
        input_tokens=spent["input_tokens"],
        output_tokens=spent["output_tokens"],
        cached_tokens=cached_tokens(spent),
        cost=dialect.cost_of(reply.by.model, spent),
    )


def _read(raw: AIMessage, request: Request, usage: Usage) -> Answer:
    reading = Reading(raw)
    if not (problem := problem_of(raw)):
        reading = request.read(raw)
        problem = problem_of(reading.message) if reading.message else None
    if problem:
        return Answer(usage, problem=problem[0], detail=storable(problem[1][:500]))
    message = reading.message
    text = storable(without_reasoning(message.text)) if message else ""
    if message and not text and not message.tool_calls:
        return Answer(usage, problem="empty")
    return Answer(usage, reading, text, detail=reading.unfinished)


def reply_to(
    request: Request, dialect: Dialect, streaming: bool, on_text: OnText | None
) -> Waiting[Reply]:
    if dialect.wrapped is None:
        sending = _sending(request, dialect, streaming, on_text, {})
        return Reply((yield from wait(sending.send, sending.asend)), dialect, sending.sent)

    def sender(own: Dialect) -> RunnableLambda[Any, Reply]:
        asked = request if own is dialect else _for_a_fallback(request, own)
        own.client()  # it may ask the server, which must not happen on an event loop

        def send(_: Any, config: RunnableConfig, **bound: Any) -> Reply:
            sending = _sending(asked, own, streaming, on_text, bound)
            return Reply(sending.send(config), own, sending.sent)

        async def asend(_: Any, config: RunnableConfig, **bound: Any) -> Reply:
            sending = _sending(asked, own, streaming, on_text, bound)
            return Reply(await sending.asend(config), own, sending.sent)

        return RunnableLambda(send, asend, name=own.origin)

    others = [dialect_of(model, dialect.given_window) for model in models_in(dialect.wrapped)[1:]]
    whole = around(dialect.wrapped, map(sender, [dialect, *others]))
    reply: Reply = yield from wait(lambda: whole.invoke({}), lambda: whole.ainvoke({}))
    return reply


def _for_a_fallback(request: Request, dialect: Dialect) -> Request:
    """Strip a request for another model, which gets only the text and calls of earlier replies."""
    messages = [
        AIMessage(one.text, tool_calls=one.tool_calls) if isinstance(one, AIMessage) else one
        for one in request.messages
    ]
    return replace(request, messages=messages, forced=request.forced and dialect.forces)


def _sending(
    request: Request, dialect: Dialect, streaming: bool, on_text: OnText | None, bound: Json
) -> Sending:
    """Prepare one try.

    `bound` is what the user's `bind` gave; its tools are declared beside ours.
    """
    model, options = dialect.client(), dialect.options(request) | bound
    if not streaming:
        model = model.model_copy(update={"disable_streaming": True})
    runnable: AnyRunnable = model
    tools, choice = list[Json](), None
    if request.schema is not None or request.tools:
        own_tools, own_choice = options.pop("tools", ()), options.pop("tool_choice", None)
        if request.schema is not None:
            runnable = _constrained(model, request.schema)
        else:
            declared = map(dialect.declared, request.tools)
            tools = [*({"type": "function", "function": one} for one in declared), *own_tools]
            choice = dialect.tool_choice(request) or own_choice
            runnable = _with_tools(model, tools, choice)
    if request.stop and dialect.takes_stop:
        options = {"stop": [request.stop], **options}
    return Sending(
        runnable.bind(**options) if options else runnable,
        Sent(dialect.messages(request), tools, choice, request.schema),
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
