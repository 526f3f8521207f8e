"""Holds the receipts against the obligation: credits it, presses harder, or gives up."""

from langchain_core.messages import AIMessage

from memory_bandit.nodes.context import Context, view_of
from memory_bandit.nodes.draft import Draft
from memory_bandit.nodes.verdicts import credit, give_up
from memory_bandit.plain import plain
from memory_bandit.state import Receipt, State, Update
from memory_bandit.workflows.bandits import REPLY
from memory_bandit.workflows.enforcement import after_no_progress, meeting, still_owed


def enforce(state: State, context: Context) -> Update:
    obligation, receipts = state["obligation"], state["receipts"]
    assert obligation is not None
    if state["pressure"]["overflow"]:  # the model was never asked
        return {}
    draft = Draft(state)
    draft.set(receipts=[])
    matching = meeting(obligation, receipts)
    # A child workflow meets its obligation by finishing, which `pop_workflow` sees.
    met = [r for r in matching if r["name"] != "workflow_do"][: still_owed(obligation)]
    if met:
        for text in (receipt["text"] for receipt in met if "text" in receipt):
            _deliver(draft, text, context)
        credit(draft, obligation, [receipt["name"] for receipt in met])
    elif matching:
        pass
    elif obligation["bandit"]["arg"]:
        give_up(draft, obligation, "the scheduled call failed")
    elif any(r.get("vetoed") and r["name"] == obligation["bandit"]["tool_name"] for r in receipts):
        give_up(draft, obligation, "the user refused it")
    elif pressed := after_no_progress(obligation, receipts):
        draft.set(obligation=pressed)
    else:
        tried = f"not met in {obligation['calls']} model calls"
        give_up(draft, obligation, f"{tried}; {_last(receipts)}")
    return draft.update


def _last(receipts: list[Receipt]) -> str:
    if not receipts:
        return "the last reply was empty or unusable"
    if receipts[-1]["name"] == REPLY:
        return "the last reply was only text"
    return "the last call " + ("was of another tool" if receipts[-1]["ok"] else "failed")


def _deliver(draft: Draft, text: str, context: Context) -> None:
    turn = draft.state["turn"]
    draft.set(world=plain(context.agent.task.take_reply(view_of(draft.state), text)))
    draft.record("reply", text=text)
    # An exchange that is no turn, and that the user did not start, is for the task alone.
    if turn["counts"] or turn["message"]:
        draft.set(reply=text, messages=[AIMessage(text)])
