"""Check whether the required call succeeded. If not, ask more strongly or give up."""

import logging
from collections import Counter

from langchain_core.messages import AIMessage

from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import REPLY
from memory_bandit.common.waiting import Waiting
from memory_bandit.history.items import outcomes_of
from memory_bandit.rules.arguments import Arguments
from memory_bandit.runtime.context import Context, view_of
from memory_bandit.runtime.guarding import guard_answer, try_shadow_rules, use_up_permission
from memory_bandit.runtime.needs import is_last_answer
from memory_bandit.runtime.notice import set_notice
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.runtime.verdicts import credit, give_up, owe_first, record_given_up
from memory_bandit.state import ModelFacts, Obligation, Receipt, State, Update, is_small
from memory_bandit.workflows.enforcement import (
    CALLS_REMEMBERED,
    after_no_progress,
    after_reply,
    after_vetoes,
    answer_in,
    is_an_answer_to_come,
    is_in_doubt,
    keeps_needing_force,
    matching_receipts,
    needs_after,
    open_alternatives,
    real_calls,
    remembering_rung,
    still_owed,
    with_text_beside_calls,
)
from memory_bandit.workflows.entries import is_fixed, owes
from memory_bandit.workflows.interludes import after_calls

_REPEATS_TO_REPORT = 3

log = logging.getLogger(__name__)


def enforce(state: State, context: Context) -> Waiting[Update]:
    """Compare `receipts` with `obligation`, and clear them.

    A matching receipt meets the obligation, and a matching answer is delivered. Otherwise the
    obligation's `rung` rises, until the obligation is given up.
    """
    if state["obligation"] is None or state["compaction"]["overflow"]:  # the model was never asked
        return {}
    update = UpdateBuilder(state)
    yield from _judge(update, context)
    if (obligation := update.state["obligation"]) and is_last_answer(obligation, context):
        update.set(obligation={**obligation, "instruction_current": False})
    return update.changes


def _judge(update: UpdateBuilder, context: Context) -> Waiting[None]:
    state = update.state
    caveats = yield from guard_answer(update, context)
    use_up_permission(update, context)
    owed, given = update.state["obligation"], update.state["receipts"]
    assert owed is not None
    update.set(receipts=[])
    made = sum(receipt["name"] != REPLY for receipt in real_calls(given))
    if (counters := after_calls(state, made)) != state["counters"]:
        update.set(counters=counters)
    obligation, receipts = with_text_beside_calls(owed, given)
    facts = state["model_facts"]
    if facts and (facts := remembering_rung(facts, obligation, receipts)) != state["model_facts"]:
        update.set(model_facts=_with_steps_advice(facts, state))
    matching = matching_receipts(obligation, receipts)
    # A child workflow meets its obligation by finishing, which `pop_workflow` sees.
    if met := [r for r in matching if r["name"] != "workflow_do"][: still_owed(obligation)]:
        if text := answer_in(owed, given):
            answer = {"text": text}
            yield from try_shadow_rules(update, context, REPLY, answer, Arguments(answer))
            _deliver(update, text, list(dict.fromkeys(caveats or ())), context)
        credit(update, obligation, [receipt["name"] for receipt in met])
        if not is_fixed(obligation["bandit"]) and is_an_answer_to_come(state):
            seen = after_reply(obligation["effort"], receipts)[0]["seen"]
            update.set_turn(seen=[*state["turn"].get("seen", ()), *seen][-CALLS_REMEMBERED:])
    elif not matching:
        _escalate_or_give_up(update, after_vetoes(obligation, receipts), receipts, context)


def _with_steps_advice(facts: ModelFacts, state: State) -> ModelFacts:
    """Say once that there is a protocol for a model that keeps needing force."""
    is_news = not is_small(state) and not facts.get("advised")
    if not (is_news and keeps_needing_force(facts)):
        return facts
    log.warning(
        "This model calls tools only when forced. Small models do better with `protocol=steps`."
    )
    return {**facts, "advised": True}


def _escalate_or_give_up(
    update: UpdateBuilder, obligation: Obligation, receipts: list[Receipt], context: Context
) -> None:
    # An alternative that needs approval too would put the same question a second time.
    if obligation["vetoed"] and context.agent.needs_approval >= set(open_alternatives(obligation)):
        give_up(update, obligation, "a person refused it")
    elif _is_excused(obligation, receipts, context):
        record_given_up(update, obligation, "it failed, and the answer will say so")
    elif is_in_doubt(obligation, receipts):
        give_up(update, obligation, "a call may have taken effect, and is not made again")
    elif is_fixed(obligation["bandit"]):
        give_up(update, obligation, "the scheduled call failed")
    elif not (pressed := after_no_progress(obligation, receipts, update.state["model_facts"])):
        tried = (
            f"not met in {max(obligation['calls'], obligation['effort']['fruitless'])} model calls"
        )
        why = _repeated_call(update.state) or obligation["problem"] or _why_unmet(receipts)
        give_up(update, obligation, f"{tried}; {why}")
        update.set_turn(stalled=after_reply(obligation["effort"], receipts)[0])
    elif receipts and receipts[-1]["name"] == REPLY and "missing" in receipts[-1]:
        owe_first(update, pressed, receipts[-1]["missing"])
    else:
        update.set(obligation={**pressed, "needs": needs_after(obligation, receipts)})


def _is_excused(obligation: Obligation, receipts: list[Receipt], context: Context) -> bool:
    """Return whether a call that a rule with `or_say` has made owed was tried, and has failed."""
    rules = [one for one in context.agent.guards.get(REPLY, ()) if getattr(one, "or_say", "")]
    tried = {one["name"] for one in real_calls(receipts) if owes(obligation["bandit"], one["name"])}
    is_for_a_rule = bool(obligation["postponed"]) and "depth" not in obligation
    return is_for_a_rule and any(tried.intersection(rule.prerequisites) for rule in rules)


def _repeated_call(state: State) -> str | None:
    """Name a call that kept succeeding to no end. How the forced last try went is then no news."""
    outcomes = outcomes_of(state["history"], state["turn"]["round"])
    made = Counter((call["name"], repr(call["args"])) for call, ok in outcomes if ok)
    for (name, _), times in made.most_common(1):
        if times >= _REPEATS_TO_REPORT:
            return f"the model repeated one call of {name} {times} times"
    return None


def _why_unmet(receipts: list[Receipt]) -> str:
    if not receipts:
        return "the last reply brought neither an answer nor a new call"
    if receipts[-1]["name"] == REPLY:
        return "the last reply was only text"
    return "the last call " + ("was of another tool" if receipts[-1]["ok"] else "failed")


def _deliver(update: UpdateBuilder, text: str, caveats: list[str], context: Context) -> None:
    """Pass the answer to the task and to the user, with the harness's notice if there is one."""
    turn, task = update.state["turn"], context.agent.task
    update.set(world=storable(task.take_reply(view_of(update.state, context), text)))
    # A typed answer must stay JSON, so its caveats go into the notice.
    opening, in_notice = ([], caveats) if context.agent.output else (caveats, [])
    notice = "\n".join(set_notice(update, context, *in_notice))
    text = "\n\n".join(filter(None, [*opening, text, notice]))
    update.add_event("reply", text=text, **({"notice": notice} if notice else {}))
    message = AIMessage(text, id=context.listeners.finish(text))
    # An exchange that is no turn, and that the user did not start, is for the task alone.
    if turn["counts"] or turn["message"]:
        update.set(reply=text, messages=[message])
    elif context.watched:
        update.set(messages=[message])
