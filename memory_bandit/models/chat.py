"""Asks a chat model, and reads what is usable in its reply."""

from dataclasses import dataclass, field, replace
from functools import cache, partial

from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import AIMessage, UsageMetadata

from memory_bandit.models.dialects import Dialect
from memory_bandit.models.exchanging import Reply, reply_to
from memory_bandit.models.prices import cached_tokens
from memory_bandit.models.replies import EXPLANATIONS, Problem, problem_of, without_reasoning
from memory_bandit.models.request import Reading, Request
from memory_bandit.models.retry import with_retries
from memory_bandit.models.sending import OnText
from memory_bandit.models.spending import BudgetUsedUp, Meter
from memory_bandit.state import Usage, added_usage, no_usage
from memory_bandit.storable import storable
from memory_bandit.waiting import Waiting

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

    @property
    def explanation(self) -> str | None:
        return self.problem and ": ".join(filter(None, [EXPLANATIONS[self.problem], self.detail]))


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
        answer = replace(_read(raw, request, usage), origin=reply.by.origin)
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
