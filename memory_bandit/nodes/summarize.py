"""Compacts the history: the one step at which the start of a request may change.

The older part becomes a summary, the rest is shortened, and a long turn's old results are set
aside, as is whatever still does not fit.
"""

import logging
from collections.abc import Iterator, Sequence
from functools import partial

from langchain_core.messages import HumanMessage

from memory_bandit.common.waiting import Waiting
from memory_bandit.definition.declaring import to_declare
from memory_bandit.errors import ModelError
from memory_bandit.history.items import media_tokens, tokens, transcript
from memory_bandit.history.trimming import choose_cut, first_bytes, fitted, old_results, shortened
from memory_bandit.history.window import capacity, summary_threshold
from memory_bandit.models.chat import ask
from memory_bandit.models.dialects import Dialect
from memory_bandit.models.failures import ContextFullError, FatalModelError, ProviderError
from memory_bandit.models.protocols.written_calls import written_calls
from memory_bandit.models.request import Request, media_in
from memory_bandit.models.spending import BudgetUsedUp
from memory_bandit.runtime.attachments import is_older, without_attachments
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.needs import is_last_answer
from memory_bandit.runtime.pad import pad_items
from memory_bandit.runtime.requests import plain_request, prepare
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import HistoryItem, State, Update

# Of the room, the share that a history may fill after it was made to fit; the rest is for growth.
_FILL = 0.75
_LEAST_ROOM = 300
_OPENING = 60  # bytes of an old result that stay in view


def summarize(state: State, context: Context) -> Waiting[Update]:
    """Replace the older part of `history` with a summary, and reset `compaction`."""
    history, round_ = state["history"], state["turn"]["round"]
    must_fit = state["compaction"]["overflow"]
    if not must_fit and is_last_answer(state["obligation"], context):
        return {}
    update, say = UpdateBuilder(state), wording(state)
    dialect = prepare(update, context)
    threshold = summary_threshold(update.state)
    fixed_size = plain_request(update.state, context, dialect, []).fixed_size
    room = max(int((capacity(update.state["model_facts"]) - fixed_size) * _FILL), _LEAST_ROOM)
    cut = choose_cut(history, round_, threshold, room if must_fit else None)

    # An earlier summary that is all there is to summarize is kept as it is.
    opening = [item for item in cut.older if item["kind"] == "summary"]
    text = ""
    if cut.gain:
        text = yield from _summary_of(cut.older, min(threshold, room), update, context, dialect)
    if cut.gain and (text or must_fit):
        told = text or _set_aside(update, transcript(cut.older), room // 2)
        opening = [HistoryItem(kind="summary", round=0, text=say("harness.summary", text=told))]
    compacted = history
    if text or must_fit:
        kept = shortened([item for item in cut.kept if item["kind"] != "pad"], round_)
        compacted = [*opening, *pad_items(state, [], context), *kept]
    if tokens(compacted) > threshold // 2:
        compacted = _without_old_results(update, compacted, threshold)
    if must_fit:
        for goes in (is_older(compacted), bool):
            if media_tokens(compacted) > room * _FILL:
                compacted = without_attachments(compacted, say, goes)
        compacted = fitted(compacted, room, partial(_set_aside, update))
    if ok := bool(text) or must_fit or compacted != history:
        update.set(history=compacted)
        update.set(declared=to_declare(context.agent, update.state))

    before, after = tokens(history), tokens(update.state["history"])
    # After a failure, wait until there is more to gain.
    retry_above = 0 if text or must_fit or (ok and not cut.gain) else after + threshold // 2
    update.set(
        compaction={"overflow": False, "retry_above": retry_above, "fitted": after * must_fit}
    )
    update.add_event(
        "summary", ok=ok, tokens_before=before, tokens_after=after, **context.notes_met.take()
    )
    return update.changes


def _without_old_results(
    update: UpdateBuilder, history: list[HistoryItem], threshold: int
) -> list[HistoryItem]:
    """Thin a long turn out. The calls stay, so the model still knows what it has done."""
    thinned = list(history)
    for index in old_results(history, update.state["turn"]["round"], threshold):
        item = thinned[index] = history[index].copy()
        # A short form says how to get the text again.
        item["text"] = item.get("short") or _set_aside(update, item["text"], _OPENING, "old_result")
    return thinned


def _set_aside(update: UpdateBuilder, text: str, shown: int, why: str = "set_aside") -> str:
    """Move a text to the ledger, so that forks have it and checkpoints do not."""
    counters = update.state["counters"]
    number, start = counters["set_aside"] + 1, first_bytes(text, shown)
    update.set(counters={**counters, "set_aside": number})
    update.add_event("set_aside", id=number, text=text)
    values = {"id": number, "start": start, "offset": len(start), "total": len(text)}
    return wording(update.state)(f"harness.{why}", **values)


# Words asked for, per token that the history may hold.
_WORDS_PER_TOKEN = 1 / 12
_FEWEST_WORDS, _MOST_WORDS = 30, 1000

log = logging.getLogger(__name__)


def _summary_of(
    older: Sequence[HistoryItem],
    limit: int,
    update: UpdateBuilder,
    context: Context,
    dialect: Dialect,
) -> Waiting[str]:
    """Ask the model for a summary. Return an empty text if none is whole and shorter."""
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
    """Yield the requests for a summary.

    The first continues the conversation, which the provider has cached.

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
