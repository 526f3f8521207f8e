"""Asks the model, with as much pressure as the obligation's rung calls for."""

import logging

from memory_bandit.errors import ModelError
from memory_bandit.history.items import joined, media_tokens, tokens
from memory_bandit.history.window import after_answer, after_overflow, capacity
from memory_bandit.models.chat import ATTEMPTS, ask
from memory_bandit.models.failures import ContextFullError, RejectedRequestError
from memory_bandit.models.sending import OnText
from memory_bandit.runtime.asking.answers import announced, take_problem, take_reply
from memory_bandit.runtime.asking.cues import answer_without_cues, before_any_cue, cues_for
from memory_bandit.runtime.asking.requests import prepare, request_for
from memory_bandit.runtime.attachments import without_attachments
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.guarding import may_stream
from memory_bandit.runtime.schedule_sync import replace_lost_entry
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Compaction, Obligation, Rung, State, Update
from memory_bandit.tool_names import REPLY
from memory_bandit.waiting import Waiting
from memory_bandit.workflows.entries import owes

# Estimated tokens of history below which there is nothing left to take out.
_SMALLEST_HISTORY = 400

log = logging.getLogger(__name__)


def call_model(state: State, context: Context) -> Waiting[Update]:
    update = StateUpdate(state)
    if replace_lost_entry(update, context):
        return update.changes
    affordable = context.budget.before_request(state)
    dialect = prepare(update, context)
    obligation, facts = update.state["obligation"], update.state["model_facts"]
    assert obligation is not None and facts is not None
    request = request_for(obligation, update.state, context, dialect)
    size = request.fixed_size + tokens(state["history"])
    overflow: Compaction = {**update.state["pressure"], "overflow": True}
    if size > capacity(facts) and not _cannot_shrink(update.state):
        update.set(pressure=overflow)
        return update.changes
    bandit, message = obligation["bandit"], state["turn"]["message"] or ""
    may_reply = owes(bandit, REPLY)
    cues = cues_for(message, bandit["aux_prompt"], wording(state)) if may_reply else []
    on_text = None
    if context.listeners and may_reply and may_stream(state, context):
        on_text = _showing(obligation["answer_prefix"], cues, context.listeners.show)
    try:
        attempts = _attempts(obligation, affordable)
        answer = yield from ask(dialect, request, attempts=attempts, on_text=on_text)
    except RejectedRequestError as error:
        if not media_tokens(state["history"]):
            raise
        log.warning("Going on without the attached files, which may be the cause. %s", error)
        update.set(history=without_attachments(state["history"], wording(state)))
        update.apply((yield from call_model(update.state, context)))
        return update.changes
    except ContextFullError as error:
        if min(size, facts["ceiling"] or size) <= request.fixed_size + _SMALLEST_HISTORY:
            cure = "Shorten the instructions, declare fewer tools, or choose another --model."
            raise ModelError(f"{error} The history is not the cause. {cure}") from error
        update.set(model_facts=after_overflow(facts, size, error.window), pressure=overflow)
        return update.changes

    answer = answer_without_cues(answer, cues)
    update.charge(answer, "act")
    if answer.problem == "rejected":  # no fault of the model's, so it is asked again, unforced
        refused: Rung = "json" if request.protocol == "json" else "forced"
        update.set(model_facts={**facts, "refused": [*facts["refused"], refused]})
        update.apply((yield from call_model(update.state, context)))
        return update.changes
    counted = answer.usage["input_tokens"] // answer.usage["model_calls"]
    if (learned := after_answer(facts, size, counted)) != facts:
        update.set(model_facts=learned)
    calls = obligation["calls"] + answer.usage["model_calls"]
    spoken_of = announced(answer, obligation, update.state, context)
    asked: Obligation = {**obligation, "calls": calls, "problem": None, "output_invalid": False}
    update.set(obligation={**asked, "announced": spoken_of})
    if answer.message:
        take_reply(update, context, answer, request)
    else:
        take_problem(update, answer)
        if context.listeners.shown != obligation["answer_prefix"]:
            context.listeners.withdraw()
    return update.changes


def _attempts(obligation: Obligation, affordable: int) -> int:
    limit = obligation["bandit"]["max_calls"]
    return min(ATTEMPTS, affordable, max(limit - obligation["calls"], 1) if limit else ATTEMPTS)


def _cannot_shrink(state: State) -> bool:
    """Tell whether the history is as short as it gets, so that only the server can tell."""
    return tokens(state["history"]) <= max(_SMALLEST_HISTORY, state["pressure"]["fitted"])


def _showing(prefix: str, cues: list[str], on_text: OnText) -> OnText:
    def show(so_far: str) -> None:
        if text := before_any_cue(so_far, cues):
            on_text(joined(prefix, text))

    return show
