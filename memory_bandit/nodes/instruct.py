"""Tells the model what it owes."""

from memory_bandit.history.trimming import without_failed_tries
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import HistoryItem, State, Update
from memory_bandit.tools.toolbox import declared_name
from memory_bandit.workflows.enforcement import owed_list
from memory_bandit.workflows.entries import REPLY, alternatives


def instruct(state: State, context: Context) -> Update:
    obligation = state["obligation"]
    assert obligation is not None
    names, owed = alternatives(obligation["bandit"]["tool_name"]), owed_list(obligation)
    body = wording(state)(
        "harness.instruction",
        rung=obligation["rung"],
        guidance=obligation["bandit"]["aux_prompt"],
        names=[declared_name(name) for name in names if name != REPLY],
        may_reply=REPLY in names,
        count=len(owed),
    )
    text = f"{body}\n[owed] {'; '.join(owed)}"
    update = StateUpdate(state)
    if obligation["rung"] == "json":  # a small model would copy its failures, not the request
        update.set(history=without_failed_tries(state["history"]))
    update.add(HistoryItem(kind="instruction", round=state["turn"]["round"], text=text, short=""))
    update.set(obligation={**obligation, "told": True})
    update.record("instruction", owed=owed, rung=obligation["rung"], text=text)
    return update.changes
