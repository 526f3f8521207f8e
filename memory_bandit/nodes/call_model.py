"""Send one request to the model, and store its reply."""

from collections.abc import Callable
from functools import partial
from uuid import uuid4

from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import REPLY
from memory_bandit.common.waiting import Waiting
from memory_bandit.history.items import calls_of, joined, model_item, tokens
from memory_bandit.history.window import after_answer, capacity
from memory_bandit.models.chat import ATTEMPTS, Answer, ask
from memory_bandit.models.failures import ProviderError
from memory_bandit.models.protocols.protocol import OwedRequest, Protocol
from memory_bandit.models.request import Request
from memory_bandit.models.sending import OnText
from memory_bandit.models.spending import BudgetUsedUp
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.guarding import is_premature, may_stream
from memory_bandit.runtime.needs import is_last_answer, protocol_of
from memory_bandit.runtime.new_messages import held_items
from memory_bandit.runtime.notice import calls_so_far, in_words, left_undone
from memory_bandit.runtime.rejected_requests import SMALLEST_HISTORY, RejectedRequests
from memory_bandit.runtime.requests import plain_request, prepare
from memory_bandit.runtime.schedule_sync import replace_lost_entry
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.runtime.verdicts import give_up
from memory_bandit.state import Call, HistoryItem, Json, Obligation, Receipt, State, Update
from memory_bandit.tools.calling import resolve_call
from memory_bandit.workflows.enforcement import is_an_answer_to_come, requests_left
from memory_bandit.workflows.entries import is_mandatory, owes


def call_model(state: State, context: Context) -> Waiting[Update]:
    """Add the reply to the history. Its calls go to `calls`, and an answer to `receipts`.

    The obligation's `rung` decides how strongly the request asks for the owed call. If the request
    is too long, this sets `compaction.overflow`, and `enforce` and `instruct` lead on to
    `summarize`.
    """
    update = UpdateBuilder(state)
    if replace_lost_entry(update, context) or _skip_to_the_answer(update, context):
        return update.changes
    context.budget.pause_if_used_up()
    _add_news(update, context)
    dialect, rejected = prepare(update, context), RejectedRequests(update)
    while True:  # a request that the server refuses is made again without the likely cause
        state, protocol = update.state, protocol_of(update.state, context)
        plain = partial(plain_request, state, context, dialect, state["history"])
        request = protocol.request(plain, dialect)
        size = request.fixed_size + tokens(state["history"])
        if size > capacity(state["model_facts"]) and not _cannot_shrink(state):
            update.set(compaction={**state["compaction"], "overflow": True})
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
            rejected.adjust_rejected_request(error, request, size)
            if update.state["compaction"]["overflow"]:
                return update.changes

    rejected.report()
    update.charge(answer, "act")
    obligation, facts = state["obligation"], state["model_facts"]
    assert obligation is not None and facts is not None
    counted = answer.usage["input_tokens"] // answer.usage["model_calls"]
    if (learned := after_answer(facts, size, counted)) != facts:
        update.set(model_facts=learned)
    update.set(obligation=_after_asking(obligation, answer, protocol))
    if answer.problem:
        _handle_unusable_reply(update, answer)
        if context.listeners.shown != obligation["answer_prefix"]:
            context.listeners.withdraw()
    elif answer.reading.message:
        _add_reply(update, context, answer, request)
        _stop_calls_not_offered(update, context, protocol.need)
    return update.changes


def _skip_to_the_answer(update: UpdateBuilder, context: Context) -> bool:
    """Give an entry up if a child's own budget has one call left, since it cannot be resumed."""
    obligation, meter = update.state["obligation"], context.budget.meter
    if not (obligation and meter.parent and meter.is_nearly_used_up(own=True)):
        return False
    is_in_the_way = not owes(obligation["bandit"], REPLY) and is_an_answer_to_come(update.state)
    if skips := is_in_the_way and not is_mandatory(obligation["bandit"]):
        give_up(update, obligation, "the last call of the budget is kept for the answer")
    return skips


def _add_news(update: UpdateBuilder, context: Context) -> None:
    """Add held messages, the texts of users' nodes, and before an answer what is not done.

    They go ahead of an instruction that ends the history.
    """
    state, obligation = update.state, update.state["obligation"]
    history, round_, texts = state["history"], state["turn"]["round"], [*state.get("to_tell", ())]
    if texts:
        update.set(to_tell=[])
    if items := held_items(state, context):
        update.set(held=[])
    if state["news"] == "new" and obligation and owes(obligation["bandit"], REPLY):
        update.set(news="told")
        calls = left_undone(calls_so_far(state, context))
        if undone := [one for one in calls if "earlier" not in one]:
            texts.append(wording(state)("notice.to_model", calls=map(in_words, undone)))
    items += [HistoryItem(kind="notice", round=round_, text=one, short="") for one in texts]
    if items:
        at = len(history) - (history[-1]["kind"] == "instruction" if history else 0)
        update.set(history=[*history[:at], *items, *history[at:]])
        # The node runs again after a summary, so its text must not call for yet another.
        if tokens(history) <= (compaction := update.state["compaction"])["fitted"]:
            update.set(compaction={**compaction, "fitted": tokens(update.state["history"])})


def _after_asking(obligation: Obligation, answer: Answer, protocol: Protocol) -> Obligation:
    reading, effort, made = answer.reading, obligation["effort"], answer.usage["model_calls"]
    is_spent = protocol.instructs_every_step or protocol.need.is_last_call
    return {
        **obligation,
        # They count as fruitless until `enforce` finds progress.
        "effort": {**effort, "fruitless": effort["fruitless"] + made},
        # The requests that make one call count as one.
        "calls": obligation["calls"] + made - bool(reading.unfinished),
        "draft": storable(reading.draft or {}),
        "instruction_current": obligation["instruction_current"] and not is_spent,
        "problem": None,
        "output_invalid": False,
    }


def _attempts(state: State) -> int:
    obligation = state["obligation"]
    assert obligation is not None
    return min(ATTEMPTS, max(requests_left(obligation), 1))


def _cannot_shrink(state: State) -> bool:
    """Return whether the history is as short as it gets, so that only the server can tell."""
    return tokens(state["history"]) <= max(SMALLEST_HISTORY, state["compaction"]["fitted"])


def _listener(protocol: Protocol, state: State, context: Context) -> OnText | None:
    obligation = state["obligation"]
    if obligation and context.listeners and protocol.need.may_reply and may_stream(state, context):
        return partial(_show, context.listeners.show, obligation["answer_prefix"])
    return None


def _show(show: Callable[[str], None], prefix: str, so_far: str) -> None:
    show(joined(prefix, so_far))


def _add_reply(update: UpdateBuilder, context: Context, answer: Answer, request: Request) -> None:
    """Store a usable reply as a history item, with its pending calls or its receipt."""
    obligation, reading = update.state["obligation"], answer.reading
    assert obligation is not None and reading.message is not None
    state, may_reply = update.state, owes(obligation["bandit"], REPLY)
    item = model_item(reading.message, state["turn"]["round"], state["history"])
    item["text"], item["origin"] = answer.text, answer.origin
    if request.prefix and "content" in item["message"]:
        item["prefix"] = request.prefix
    if reading.written:
        item["written"] = storable(reading.written)
    if calls := calls_of(item):
        # Where tools are not declared, what comes before a call is a thought.
        is_answer = may_reply and bool(request.tools) and not context.agent.output
        pending = [_pending(call, state, context) for call in calls]
        text = answer.text if is_answer and not is_premature(pending, state, context) else ""
        update.add_history(item)
        update.set(calls=pending, obligation={**obligation, "text_with_calls": text})
    elif reading.unfinished:
        update.add_history({**item, "short": ""})
    else:
        # Text that is not owed goes to nobody, so it is spent along with its instruction.
        update.add_history(item if may_reply else {**item, "short": ""})
        update.set(receipts=[Receipt(name=REPLY, ok=True, target=None, text=answer.text)])


def _stop_calls_not_offered(update: UpdateBuilder, context: Context, need: OwedRequest) -> None:
    """Stop the calls in a budget's last reply, and a child that would use that request up."""
    state, obligation = update.state, update.state["obligation"]
    if not (obligation and need.may_reply and state["calls"]):
        return
    is_next_the_last = is_last_answer(obligation, context)

    def checked(call: Call) -> Call:
        tool = context.agent.toolbox.tools.get(call["name"])
        is_late = need.is_last_call or (is_next_the_last and tool and tool.child)
        if not is_late or owes(obligation["bandit"], call["name"]):
            return call
        return {**call, "stopped": need.say("errors.only_an_answer", tool=call["name"])}

    update.set(calls=[*map(checked, state["calls"])])


def _handle_unusable_reply(update: UpdateBuilder, answer: Answer) -> None:
    """Tell the model what it can do better. Nothing of an unusable reply is kept."""
    obligation = update.state["obligation"]
    assert obligation is not None
    if answer.problem == "empty" and obligation["answer_prefix"]:  # it answered beside its calls
        update.set(receipts=[Receipt(name=REPLY, ok=True, target=None, text="")])
        return
    if answer.problem in ("cut_off", "malformed_function_call"):
        update.tell_model(wording(update.state)(f"harness.{answer.problem}", detail=answer.detail))
    update.set(obligation={**obligation, "problem": answer.explanation})


def _pending(call: Json, state: State, context: Context) -> Call:
    """Turn one of the model's tool calls into a `Call`, resolving `subtool_do` to its tool."""
    name, args = resolve_call(context.agent.toolbox_of(state), call["name"], call["args"])
    return Call(
        id=call["id"], called=call["name"], name=name, args=args, approval=None, key=uuid4().hex
    )
