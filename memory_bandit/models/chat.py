"""Asks a chat model, and reads what is usable in its reply."""

from dataclasses import dataclass, field, replace

from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import AIMessage

from memory_bandit.models.dialects import Dialect
from memory_bandit.models.exchanging import Reply, reply_to
from memory_bandit.models.replies import EXPLANATIONS, Problem, problem_of, without_reasoning
from memory_bandit.models.request import Reading, Request
from memory_bandit.models.retry import with_retries
from memory_bandit.models.sending import OnText
from memory_bandit.state import Usage, no_usage
from memory_bandit.storable import storable
from memory_bandit.waiting import Waiting

ATTEMPTS = 3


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
    dialect: Dialect, request: Request, *, attempts: int = ATTEMPTS, on_text: OnText | None = None
) -> Waiting[Answer]:
    """Make the request, and make it again only after a reply that chance may have spoiled."""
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
        raw, origin = yield from with_retries(attempt, what="model")
        if spent := raw.usage_metadata:
            usage["input_tokens"] += spent["input_tokens"]
            usage["output_tokens"] += spent["output_tokens"]
            usage["cached_tokens"] += spent.get("input_token_details", {}).get("cache_read") or 0
        answer = replace(_read(raw, request, usage), origin=origin)
        by_chance = answer.problem in ("blocked", "unfinished") or (
            answer.problem == "empty" and not without_reasoning(raw.text)
        )
        if not by_chance or usage["model_calls"] >= attempts:
            return answer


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
