"""Replaces the older part of the history with a summary."""

import logging

from langchain_core.messages import HumanMessage

from memory_bandit.errors import ModelError
from memory_bandit.history.entries import tokens, written_out
from memory_bandit.history.trimming import Cut, choose_cut, halved
from memory_bandit.models.chat import ATTEMPTS, Answer, ask
from memory_bandit.models.request import Request
from memory_bandit.models.retry import ContextFullError, FatalModelError
from memory_bandit.nodes.context import Context, wording
from memory_bandit.nodes.draft import Draft
from memory_bandit.plain import plain
from memory_bandit.state import Entry, State, Update, Usage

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
    text = plain(answer.message.text.strip()) if answer.message else ""
    summary = Entry(kind="summary", round=0, text=wording(state)("harness.summary", text=text))
    ok = bool(text) and tokens([summary]) < tokens(cut.older)
    if overflow and not ok:
        raise ModelError("The conversation is too long for the model, and no summary shortened it.")

    draft = Draft(state)
    draft.charge(answer, "summary", text)
    if ok:
        draft.set(history=[summary, *cut.kept])
    before, after = tokens(history), tokens(draft.state["history"])
    # After a failure, wait until there is more to gain.
    draft.set(pressure={"overflow": False, "retry_above": 0 if ok else after + threshold // 2})
    draft.record("summary", ok=ok, tokens_before=before, tokens_after=after)
    return draft.update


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
