"""Holds the receipts against the obligation: credits it, presses harder, or gives up."""

from langchain_core.messages import AIMessage

from memory_bandit.history.items import joined
from memory_bandit.runtime.context import Context, view_of
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.runtime.verdicts import credit, give_up
from memory_bandit.state import Obligation, Receipt, State, Update
from memory_bandit.storable import storable
from memory_bandit.workflows.enforcement import (
    after_no_progress,
    meeting,
    remembering_rung,
    still_owed,
)
from memory_bandit.workflows.entries import REPLY


def enforce(state: State, context: Context) -> Update:
    obligation, receipts = state["obligation"], state["receipts"]
    assert obligation is not None
    if state["pressure"]["overflow"]:  # the model was never asked
        return {}
    update = StateUpdate(state)
    update.set(receipts=[])
    obligation, receipts = _with_text_beside_calls(obligation, receipts)
    facts = state["model_facts"]
    if facts and (facts := remembering_rung(facts, obligation, receipts)) != state["model_facts"]:
        update.set(model_facts=facts)
    matching = meeting(obligation, receipts)
    # A child workflow meets its obligation by finishing, which `pop_workflow` sees.
    met = [r for r in matching if r["name"] != "workflow_do"][: still_owed(obligation)]
    if met:
        # Under `reply OR a_tool`, the call may meet it with the answer beside it.
        if text := met[0].get("text") or obligation["said"]:
            _deliver(update, text, context)
        credit(update, obligation, [receipt["name"] for receipt in met])
    elif matching:
        pass
    elif obligation["bandit"]["arg"]:
        give_up(update, obligation, "the scheduled call failed")
    elif any(r.get("vetoed") and r["name"] == obligation["bandit"]["tool_name"] for r in receipts):
        give_up(update, obligation, "the user refused it")
    elif pressed := after_no_progress(obligation, receipts, facts):
        update.set(obligation=pressed)
    else:
        tried = f"not met in {obligation['calls']} model calls"
        give_up(update, obligation, f"{tried}; {obligation['problem'] or _last(receipts)}")
    return update.changes


def _with_text_beside_calls(
    obligation: Obligation, receipts: list[Receipt]
) -> tuple[Obligation, list[Receipt]]:
    """Such text waits for the answer and opens it, unless a call that it spoke of has failed."""
    said = obligation["said"]
    if obligation["beside"] and all(receipt["ok"] for receipt in receipts):
        said = joined(said, obligation["beside"])
    whole: list[Receipt] = [
        {**receipt, "text": joined(said, receipt["text"])} if "text" in receipt else receipt
        for receipt in receipts
    ]
    return {**obligation, "said": said, "beside": ""}, whole


def _last(receipts: list[Receipt]) -> str:
    if not receipts:
        return "there was no reply"
    if receipts[-1]["name"] == REPLY:
        return "the last reply was only text"
    return "the last call " + ("was of another tool" if receipts[-1]["ok"] else "failed")


def _deliver(update: StateUpdate, text: str, context: Context) -> None:
    turn = update.state["turn"]
    update.set(world=storable(context.agent.task.take_reply(view_of(update.state), text)))
    update.record("reply", text=text)
    # An exchange that is no turn, and that the user did not start, is for the task alone.
    if turn["counts"] or turn["message"]:
        update.set(reply=text, messages=[AIMessage(text)])
