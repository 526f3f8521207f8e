"""Replaces the older part of the history with a summary."""

import logging

from langchain_core.messages import HumanMessage

from memory_bandit.errors import ModelError
from memory_bandit.history.items import tokens, written_out
from memory_bandit.history.trimming import Cut, choose_cut, halved
from memory_bandit.models.chat import ATTEMPTS, Answer, ask
from memory_bandit.models.request import Request
from memory_bandit.models.retry import ContextFullError, FatalModelError
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import HistoryItem, State, Update, Usage
from memory_bandit.storable import storable

# Words asked for, per token of the threshold.
_WORDS_PER_TOKEN = 1 / 20

log = logging.getLogger(__name__)


def summarize(state: State, context: Context) -> Update:
    history, overflow = state["history"], state["pressure"]["overflow"]
    threshold = state["settings"]["summary_threshold"]
    attempts = min(ATTEMPTS, context.budget.before_request(state))
    cut = choose_cut(history, state["turn"]["round"], 0 if overflow else threshold)
    try:
        cut, answer = _summary_of(cut, state, context, attempts)
    except ModelError as error:
        if overflow or isinstance(error, FatalModelError):
            raise
        log.warning("No summary this time; the history is kept. %s", error)
        answer = Answer(None, Usage(model_calls=0, input_tokens=0, output_tokens=0), "failed")
    text = storable(answer.message.text.strip()) if answer.message else ""
    summary = HistoryItem(
        kind="summary", round=0, text=wording(state)("harness.summary", text=text)
    )
    ok = bool(text) and tokens([summary]) < tokens(cut.older)
    if overflow and not ok:
        raise ModelError("The conversation is too long for the model, and no summary shortened it.")

    update = StateUpdate(state)
    update.charge(answer, "summary", text)
    if ok:
        update.set(history=[summary, *cut.kept])
    before, after = tokens(history), tokens(update.state["history"])
    # After a failure, wait until there is more to gain.
    update.set(pressure={"overflow": False, "retry_above": 0 if ok else after + threshold // 2})
    update.record("summary", ok=ok, tokens_before=before, tokens_after=after)
    return update.changes


def _summary_of(cut: Cut, state: State, context: Context, attempts: int) -> tuple[Cut, Answer]:
    """The cut shrinks until the model can read it."""
    say, settings = wording(state), state["settings"]
    entries = [(e["kind"], written_out(e)) for e in cut.older if e["kind"] != "instruction"]
    words = int(min(settings["summary_threshold"], tokens(cut.older)) * _WORDS_PER_TOKEN)
    prompt = say("harness.summary_request", entries=entries, words=min(max(words, 30), 1000))
    try:
        request = Request([HumanMessage(prompt)], say)
        return cut, ask(context.model(settings), request, attempts=attempts)
    except ContextFullError:
        smaller = halved(state["history"], cut, state["turn"]["round"])
        if not smaller.gain:
            raise
        return _summary_of(smaller, state, context, attempts)
