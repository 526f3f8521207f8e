"""End the turn by asking the user to confirm the pending calls."""

from collections.abc import Iterator

from langchain_core.messages import AIMessage

from memory_bandit.common.storable import storable
from memory_bandit.common.waiting import Waiting
from memory_bandit.rules.consent import is_plain_yes
from memory_bandit.runtime.calls.children import unanswered
from memory_bandit.runtime.confirming import (
    Asked,
    calls_to_confirm,
    question_about,
    tests_for_a_yes,
)
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.family import earlier_outcome
from memory_bandit.runtime.notice import in_words, set_notice
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Json, State, Update
from memory_bandit.workflows.enforcement import without_text_beside_calls


def confirm(state: State, context: Context) -> Waiting[Update]:
    """Leave the workflows and the calls as they stand, so that a yes can go on from here."""
    update, turn = UpdateBuilder(state), state["turn"]
    if asks := unanswered(state["calls"][0]):
        asked, question = list[Asked](), asks["shown"]
    else:
        asked = yield from calls_to_confirm(update, context)
        tests = tests_for_a_yes([one.call["name"] for one in asked], context.agents)
        again = context.record(state["ledger"]).question_was_dropped and tests == [is_plain_yes]
        question = storable(question_about(asked, wording(state), again))
    # The question comes last, so that it is what the user answers.
    background = [line for one in asked for line in _background(one, state, context)]
    notice = "\n".join(set_notice(update, context, *background))
    text = f"{notice}\n\n{question}".strip()
    more: Json = context.journal.place | context.notes_met.take()
    more |= {"notice": notice} if notice else {}
    update.add_event("reply", text=text, confirms=[one.for_event() for one in asked], **more)
    update.set(reply=text, messages=[AIMessage(text, id=context.listeners.finish(text))])
    update.set(status="waiting", turns=turn["number"])
    update.set_turn(question=question)
    update.set(obligation=without_text_beside_calls(state["obligation"]))
    picture = context.agent.task.progress(storable(state["world"])).picture
    standing = {"status": "waiting", "score": state["score"], "reward": None, "picture": picture}
    update.add_event("turn_end", counts=turn["counts"], missed=None, **standing)
    return update.changes


def _background(asked: Asked, state: State, context: Context) -> Iterator[str]:
    """Word what the user must know before a yes: staff changed the call, or it was made before."""
    say, call, args = wording(state), asked.call, asked.arguments.shown
    words = in_words({"name": call["name"], "args": args, "description": call.get("described")})
    if "changed_from" in call and call.get("approver") == "staff":
        yield say("notice.changed", asked=call["changed_from"], call=words)
    if earlier_outcome(call["name"], args, state, context) == "ok":
        yield say("notice.done_before", call=words)
