"""Tells the model what it owes."""

from memory_bandit.history.trimming import without_failed_tries
from memory_bandit.nodes.context import Context, wording
from memory_bandit.nodes.draft import Draft
from memory_bandit.state import Entry, State, Update
from memory_bandit.tools.toolbox import declared_name
from memory_bandit.workflows.bandits import REPLY, alternatives
from memory_bandit.workflows.enforcement import owed_list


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
    draft = Draft(state)
    if obligation["rung"] == "json":  # a small model would copy its failures, not the request
        draft.set(history=without_failed_tries(state["history"]))
    draft.add(Entry(kind="instruction", round=state["turn"]["round"], text=text, short=""))
    draft.set(obligation={**obligation, "told": True})
    draft.record("instruction", owed=owed, rung=obligation["rung"], text=text)
    return draft.update
