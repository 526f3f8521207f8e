"""Closes a turn that a new message has cut short."""

from memory_bandit.events import Outcome
from memory_bandit.history.items import result_item, with_result
from memory_bandit.runtime.calls.attempts import attempt_event
from memory_bandit.runtime.calls.children import charge_child
from memory_bandit.runtime.calls.ending import record_attempt
from memory_bandit.runtime.context import Context, view_of, wording
from memory_bandit.runtime.screening import awaits_a_check, withhold_message
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.runtime.verdicts import credit, write_off
from memory_bandit.state import HistoryItem
from memory_bandit.storable import storable
from memory_bandit.tool_names import REPLY
from memory_bandit.workflows.enforcement import matching_receipts, still_owed


def close_unfinished_turn(update: StateUpdate, context: Context) -> None:
    unchecked = awaits_a_check(update.state, context) or update.state["turn"].get("check_failed")
    _answer_open_calls(update, context)
    left_over = {event["type"]: event for event in context.journal.left_over}
    if stopped := left_over.get("stopped_answer"):
        text = wording(update.state)("harness.stopped_answer", text=stopped["text"])
        update.add(HistoryItem(kind="notice", round=update.state["turn"]["round"], text=text))
    cause = "the model's provider failed" if "failure" in left_over else "a new message arrived"
    question = update.state["turn"].get("question")
    _settle_obligations(update, "the user did not confirm" if question else cause)
    if unchecked:
        withhold_message(update)
    state, turn = update.state, update.state["turn"]
    if state["calls"] and state["calls"][0]["approval"] == "needed":
        update.set(undecided=True)
    update.set(stack=[], calls=[], receipts=[], pressure={**state["pressure"], "overflow": False})
    if turn["privileged_used"] or REPLY in turn["met"]:  # its closing action was taken
        update.set(
            world=storable(context.agent.task.end_turn(view_of(state, context))),
            turns=turn["number"],
        )
    elif not question:  # with a question, it has counted as a turn
        update.set_turn(number=turn["number"] - turn["counts"])
    if question:
        update.set_turn(question=None)


def _answer_open_calls(update: StateUpdate, context: Context) -> None:
    """Give each call a result, since providers refuse a history without one."""
    state, say = update.state, wording(update.state)
    for call in state["calls"]:
        begun = "interruptions" in call or "child" in call or call.get("perhaps_started")
        text = say("harness.may_have_run" if begun else "harness.not_run")
        if (question := state["turn"].get("question")) and not begun:
            text = say("rules.not_confirmed", question=question)
        elif question and call["approval"] == "unconfirmed" and "child" in call:
            text = say("mounts.child_not_confirmed", question=question)
        if call["id"] is not None:
            item = result_item(call, text, False, state["turn"]["round"])
            update.set(history=with_result(state["history"], item))
        if "interruptions" not in call:  # those are on the record already
            outcome: Outcome = "unknown" if begun else "stopped"
            event = attempt_event(call, outcome, text, state, context)
            waited = {"waited": True} if call["approval"] in ("needed", "unconfirmed") else {}
            event |= waited | charge_child(update, context, call)
            record_attempt(update, context, call, event)


def _settle_obligations(update: StateUpdate, reason: str) -> None:
    """Credit the calls that ran, and give up the rest: an undelivered answer, or a child to run."""
    if obligation := update.state["obligation"]:
        names = [
            receipt["name"] for receipt in matching_receipts(obligation, update.state["receipts"])
        ]
        if done := [name for name in names if name not in (REPLY, "workflow_do")]:
            credit(update, obligation, done[: still_owed(obligation)])
    for depth, frame in reversed(list(enumerate(update.state["stack"], 1))):
        while obligation := update.state["obligation"]:
            write_off(update, obligation, reason)
        update.record("workflow_pop", workflow=frame["workflow_id"], depth=depth, ok=False)
        update.set(obligation=frame["suspended"])
