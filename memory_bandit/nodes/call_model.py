"""Asks the model, with as much pressure as the obligation's rung calls for."""

from collections.abc import Callable
from functools import partial

from memory_bandit.history.items import joined, tokens
from memory_bandit.history.window import after_answer, capacity
from memory_bandit.models.chat import ATTEMPTS, Answer, ask
from memory_bandit.models.failures import ProviderError
from memory_bandit.models.protocols.protocol import Protocol
from memory_bandit.models.sending import OnText
from memory_bandit.models.spending import BudgetUsedUp
from memory_bandit.runtime.asking.answers import take_problem, take_reply
from memory_bandit.runtime.asking.needs import protocol_of
from memory_bandit.runtime.asking.refusals import SMALLEST_HISTORY, Refusals
from memory_bandit.runtime.asking.requests import plain_request, prepare
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.guarding import may_stream
from memory_bandit.runtime.schedule_sync import replace_lost_entry
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import HistoryItem, Obligation, State, Update
from memory_bandit.storable import storable
from memory_bandit.waiting import Waiting


def call_model(state: State, context: Context) -> Waiting[Update]:
    update = StateUpdate(state)
    if replace_lost_entry(update, context):
        return update.changes
    context.budget.pause_if_used_up()
    _pass_on_what_nodes_said(update)
    dialect, refusals = prepare(update, context), Refusals(update)
    while True:  # a request that the server refuses is made again without the likely cause
        state, protocol = update.state, protocol_of(update.state, context)
        plain = partial(plain_request, state, context, dialect, state["history"])
        request = protocol.request(plain, dialect)
        size = request.fixed_size + tokens(state["history"])
        if size > capacity(state["model_facts"]) and not _cannot_shrink(state):
            update.set(pressure={**state["pressure"], "overflow": True})
            return update.changes
        on_text, meter = _listener(protocol, state, context), context.budget.meter
        try:
            answer = yield from ask(
                dialect, request, attempts=_attempts(state), on_text=on_text, meter=meter
            )
            break
        except BudgetUsedUp:  # by a refused request, or by another child of the same parent
            context.budget.pause_if_used_up()
            raise
        except ProviderError as error:
            refusals.make_good(error, request, size)
            if update.state["pressure"]["overflow"]:
                return update.changes

    refusals.report()
    update.charge(answer, "act")
    obligation, facts = state["obligation"], state["model_facts"]
    assert obligation is not None and facts is not None
    counted = answer.usage["input_tokens"] // answer.usage["model_calls"]
    if (learned := after_answer(facts, size, counted)) != facts:
        update.set(model_facts=learned)
    update.set(obligation=_after_asking(obligation, answer, protocol))
    if answer.problem:
        take_problem(update, answer)
        if context.listeners.shown != obligation["answer_prefix"]:
            context.listeners.withdraw()
    elif answer.reading.message:
        take_reply(update, context, answer, request)
    return update.changes


def _pass_on_what_nodes_said(update: StateUpdate) -> None:
    """Add the texts of users' nodes to the history, ahead of an instruction that ends it."""
    history, round_ = update.state["history"], update.state["turn"]["round"]
    if texts := update.state.get("to_tell"):
        at = len(history) - (history[-1]["kind"] == "instruction" if history else 0)
        notices = [HistoryItem(kind="notice", round=round_, text=one, short="") for one in texts]
        update.set(history=[*history[:at], *notices, *history[at:]], to_tell=[])


def _after_asking(obligation: Obligation, answer: Answer, protocol: Protocol) -> Obligation:
    reading = answer.reading
    is_spent = protocol.instructs_every_step and reading.message is not None
    return {
        **obligation,
        # The requests that make one call count as one.
        "calls": obligation["calls"] + answer.usage["model_calls"] - bool(reading.unfinished),
        "draft": storable(reading.draft or {}),
        "instruction_current": obligation["instruction_current"] and not is_spent,
        "problem": None,
        "output_invalid": False,
    }


def _attempts(state: State) -> int:
    obligation = state["obligation"]
    assert obligation is not None
    limit = obligation["bandit"]["max_calls"]
    return min(ATTEMPTS, max(limit - obligation["calls"], 1)) if limit else ATTEMPTS


def _cannot_shrink(state: State) -> bool:
    """Tell whether the history is as short as it gets, so that only the server can tell."""
    return tokens(state["history"]) <= max(SMALLEST_HISTORY, state["pressure"]["fitted"])


def _listener(protocol: Protocol, state: State, context: Context) -> OnText | None:
    obligation = state["obligation"]
    if obligation and context.listeners and protocol.need.may_reply and may_stream(state, context):
        return partial(_show, context.listeners.show, obligation["answer_prefix"])
    return None


def _show(show: Callable[[str], None], prefix: str, so_far: str) -> None:
    show(joined(prefix, so_far))
