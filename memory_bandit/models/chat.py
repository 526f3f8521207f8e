"""Asks a chat model, in the chosen protocol, and reads what is usable in its reply."""

from dataclasses import dataclass, replace

from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import AIMessage

from memory_bandit.models.dialects import Dialect
from memory_bandit.models.exchanging import Reply, reply_to
from memory_bandit.models.failures import RejectedRequestError
from memory_bandit.models.protocols.written_calls import written_calls
from memory_bandit.models.replies import (
    EXPLANATIONS,
    Problem,
    as_answer,
    problem_of,
    without_reasoning,
)
from memory_bandit.models.request import Exchange, Request
from memory_bandit.models.retry import with_retries
from memory_bandit.models.sending import OnText
from memory_bandit.state import Usage, no_usage
from memory_bandit.storable import storable
from memory_bandit.waiting import Waiting

ATTEMPTS = 3


@dataclass(frozen=True)
class Answer:
    usage: Usage
    message: AIMessage | None = None  # None if no attempt gave a usable reply
    text: str = ""  # what of the message is fit for the user
    said: str = ""  # the whole text but for reasoning, usable or not
    calls_were_text: bool = False
    problem: Problem | None = None
    detail: str = ""
    origin: str = ""  # the model that wrote it, which may be a fallback

    @property
    def explanation(self) -> str | None:
        return self.problem and ": ".join(filter(None, [EXPLANATIONS[self.problem], self.detail]))


def ask(
    dialect: Dialect, request: Request, *, attempts: int = ATTEMPTS, on_text: OnText | None = None
) -> Waiting[Answer]:
    """The same request is made again only after a reply that chance may have spoiled."""
    usage, streaming = no_usage(), True

    def attempt() -> Waiting[Reply]:
        nonlocal streaming
        try:
            return (yield from reply_to(request, dialect, streaming, on_text))
        except IncompleteStreamError:
            streaming = False  # some servers end every stream without a reason
            raise

    while True:
        usage["model_calls"] += 1
        try:
            raw, exchange, origin = yield from with_retries(attempt, what="model")
        except RejectedRequestError as error:
            if request.protocol == "text" or not (request.forced or request.allowed is not None):
                raise
            return Answer(usage, problem="rejected", detail=error.said)  # not all can force
        if spent := raw.usage_metadata:
            usage["input_tokens"] += spent["input_tokens"]
            usage["output_tokens"] += spent["output_tokens"]
            usage["cached_tokens"] += spent.get("input_token_details", {}).get("cache_read") or 0
        answer = replace(_read(raw, exchange, usage), origin=origin)
        if not _spoiled_by_chance(answer) or usage["model_calls"] >= attempts:
            return answer


def _spoiled_by_chance(answer: Answer) -> bool:
    """Otherwise the model has to be told something before it can do better."""
    if answer.problem == "malformed_function_call":
        return not answer.detail
    return answer.problem == "blocked" or (answer.problem == "empty" and not answer.said)


def _as_meant(raw: AIMessage, said: str, exchange: Exchange) -> tuple[AIMessage, bool]:
    """The reply with its protocol undone, and whether its calls were written as text."""
    if not exchange.streams:
        read = exchange.read(raw.model_copy(update={"content": said}))
        tagged = None if read.tool_calls else written_calls(read.text, ())  # never an answer
        return tagged or read, False
    if not raw.tool_calls and (found := written_calls(said, exchange.on_offer)):
        return found, True
    if isinstance(raw.content, str):
        return raw.model_copy(update={"content": as_answer(said)}), False
    return raw, False


def _read(raw: AIMessage, exchange: Exchange, usage: Usage) -> Answer:
    said, calls_were_text = without_reasoning(raw.text).strip(), False
    if not (problem := problem_of(raw)):
        raw, calls_were_text = _as_meant(raw, said, exchange)
        problem = problem_of(raw)
    if problem:
        return Answer(usage, said=said, problem=problem[0], detail=storable(problem[1][:500]))
    text = storable(as_answer(raw.text))
    if not text and not raw.tool_calls:
        return Answer(usage, said=said, problem="empty")
    return Answer(usage, raw, text, said, calls_were_text)
