"""Closes a turn that a new message has cut short."""

from memory_bandit.history.entries import result_entry
from memory_bandit.nodes.context import Context, view_of, wording
from memory_bandit.nodes.draft import Draft
from memory_bandit.nodes.verdicts import credit, write_off
from memory_bandit.plain import plain
from memory_bandit.workflows.bandits import REPLY
from memory_bandit.workflows.enforcement import meeting, still_owed


def abandon_turn(draft: Draft, context: Context) -> None:
    _answer_open_calls(draft)
    _settle_obligations(draft)
    state, turn = draft.state, draft.state["turn"]
    draft.set(stack=[], calls=[], receipts=[], pressure={**state["pressure"], "overflow": False})
    if turn["privileged_used"] or REPLY in turn["met"]:  # its closing action was taken
        draft.set(world=plain(context.agent.task.end_turn(view_of(state))), turns=turn["number"])
    else:
        draft.set_turn(number=turn["number"] - turn["counts"])


def _answer_open_calls(draft: Draft) -> None:
    """Providers refuse a history with unanswered calls."""
    text = wording(draft.state)("harness.not_run")
    for call in draft.state["calls"]:
        if call["id"] is not None:
            draft.add(result_entry(call, text, False, draft.state["turn"]["round"]))
            draft.record(
                "tool", name=call["name"], args=call["args"], ok=False, result=text, by="model"
            )


def _settle_obligations(draft: Draft) -> None:
    """Calls that ran still count. An answer not yet delivered, or a child not yet run, does not."""
    if obligation := draft.state["obligation"]:
        names = [receipt["name"] for receipt in meeting(obligation, draft.state["receipts"])]
        if done := [name for name in names if name not in (REPLY, "workflow_do")]:
            credit(draft, obligation, done[: still_owed(obligation)])
    for depth, frame in reversed(list(enumerate(draft.state["stack"], 1))):
        if obligation := draft.state["obligation"]:
            write_off(draft, obligation, "a new message arrived")
        draft.record("workflow_pop", workflow=frame["workflow_id"], depth=depth, ok=False)
        draft.set(obligation=frame["suspended"])
