"""Closes a turn that a new message has cut short."""

from memory_bandit.history.items import result_item
from memory_bandit.runtime.context import Context, view_of, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.runtime.verdicts import credit, write_off
from memory_bandit.storable import storable
from memory_bandit.workflows.enforcement import matching_receipts, still_owed
from memory_bandit.workflows.entries import REPLY


def close_unfinished_turn(update: StateUpdate, context: Context) -> None:
    _answer_open_calls(update)
    _settle_obligations(update)
    state, turn = update.state, update.state["turn"]
    if state["calls"] and state["calls"][0]["approval"] == "needed":
        update.set(undecided=True)
    update.set(rule_check=None)
    update.set(stack=[], calls=[], receipts=[], pressure={**state["pressure"], "overflow": False})
    if turn["privileged_used"] or REPLY in turn["met"]:  # its closing action was taken
        update.set(
            world=storable(context.agent.task.end_turn(view_of(state, context))),
            turns=turn["number"],
        )
    else:
        update.set_turn(number=turn["number"] - turn["counts"])


def _answer_open_calls(update: StateUpdate) -> None:
    """Providers refuse a history with unanswered calls."""
    say = wording(update.state)
    for place, call in enumerate(update.state["calls"]):
        # Calls run one a step, so only the first can have been under way.
        cleared = update.state["rule_check"] != "due" and "stopped" not in call
        begun = place == 0 and cleared and call["approval"] in (None, "edited")
        text = say("harness.may_have_run" if begun else "harness.not_run")
        if call["id"] is not None:
            update.add(result_item(call, text, False, update.state["turn"]["round"]))
        by = "model" if call["id"] else "harness"
        update.record("tool", name=call["name"], args=call["args"], ok=False, result=text, by=by)


def _settle_obligations(update: StateUpdate) -> None:
    """Calls that ran still count. An answer not yet delivered, or a child not yet run, does not."""
    if obligation := update.state["obligation"]:
        names = [
            receipt["name"] for receipt in matching_receipts(obligation, update.state["receipts"])
        ]
        if done := [name for name in names if name not in (REPLY, "workflow_do")]:
            credit(update, obligation, done[: still_owed(obligation)])
    for depth, frame in reversed(list(enumerate(update.state["stack"], 1))):
        while obligation := update.state["obligation"]:
            write_off(update, obligation, "a new message arrived")
        update.record("workflow_pop", workflow=frame["workflow_id"], depth=depth, ok=False)
        update.set(obligation=frame["suspended"])
