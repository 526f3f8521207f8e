"""Asks the model for a summary of the older history."""

import logging
from collections.abc import Iterator, Sequence

from langchain_core.messages import HumanMessage

from memory_bandit.errors import ModelError
from memory_bandit.history.fitting import first_bytes, fitted
from memory_bandit.history.items import tokens, transcript
from memory_bandit.history.window import capacity
from memory_bandit.models.chat import ask
from memory_bandit.models.dialects import Dialect
from memory_bandit.models.failures import ContextFullError, FatalModelError, ProviderError
from memory_bandit.models.protocols.written_calls import written_calls
from memory_bandit.models.request import Request, media_in
from memory_bandit.models.spending import BudgetUsedUp
from memory_bandit.runtime.asking.requests import plain_request
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import HistoryItem, State
from memory_bandit.waiting import Waiting

# Words asked for, per token that the history may hold.
_WORDS_PER_TOKEN = 1 / 12
_FEWEST_WORDS, _MOST_WORDS = 30, 1000

log = logging.getLogger(__name__)


def summary_of(
    older: Sequence[HistoryItem],
    limit: int,
    update: StateUpdate,
    context: Context,
    dialect: Dialect,
) -> Waiting[str]:
    """Empty if no request brought a whole summary that is shorter than what it replaces."""
    usual = min(max(int(min(limit, tokens(older)) * _WORDS_PER_TOKEN), _FEWEST_WORDS), _MOST_WORDS)
    words, brief = usual, max(usual // 4, _FEWEST_WORDS)
    context.budget.pause_if_used_up()
    requests = _requests(older, words, update.state, context, dialect)
    while request := next(requests, None):
        try:
            answer = yield from ask(dialect, request, attempts=1, meter=context.budget.meter)
        except BudgetUsedUp:
            break
        except ContextFullError:
            continue
        except ProviderError as error:
            has_files = error.may_be_a_file and media_in(*request.messages)
            if isinstance(error, FatalModelError) and not has_files:
                raise
            log.warning("No summary this way. %s", error)  # a transcript has no files
            continue
        except ModelError as error:
            log.warning("No summary this time. %s", error)
            break
        update.charge(answer, "summary")
        message = answer.reading.message
        is_text = message and not message.tool_calls and not written_calls(answer.text, ())
        if is_text and len(answer.text.encode()) // 4 < tokens(older):
            return answer.text
        if answer.problem == "cut_off" and words > brief:  # the output limit is lower than that
            words, requests = brief, _requests(older, brief, update.state, context, dialect)
    return ""


def _requests(
    older: Sequence[HistoryItem], words: int, state: State, context: Context, dialect: Dialect
) -> Iterator[Request]:
    """First as the next message of the conversation, which the provider has in its cache.

    Then, for a model that went on calling tools or cannot read it all, as a transcript.
    """
    say, most = wording(state), capacity(state["model_facts"])
    asking = HistoryItem(kind="notice", round=0, text=say("harness.summary_request", words=words))
    answered = list(older)
    while answered and answered[-1]["kind"] == "instruction":
        answered.pop()
    if state["settings"]["protocol"] == "native":
        request = plain_request(state, context, dialect, [*answered, asking])
        if request.fixed_size + tokens([*answered, asking]) <= most:
            yield request
    clipped = (
        fitted(older, room, lambda text, shown: f"{first_bytes(text, shown)} […]")
        for room in (most * 3 // 4, most // 3)
    )
    for text in dict.fromkeys(map(transcript, clipped)):  # a short one is the same both times
        yield Request([HumanMessage(f"{text}\n\n{asking['text']}")], say)
