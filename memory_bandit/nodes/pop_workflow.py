"""Ends a run of a workflow, and lets its parent go on where it was."""

from memory_bandit.nodes.context import Context, wording
from memory_bandit.nodes.draft import Draft
from memory_bandit.nodes.verdicts import credit, give_up
from memory_bandit.state import State, Update


def pop_workflow(state: State, context: Context) -> Update:
    *outer, frame = state["stack"]
    workflow, suspended, ok = frame["workflow_id"], frame["suspended"], frame["failed"] is None
    draft = Draft(state)
    draft.set(stack=outer)
    draft.record("workflow_pop", workflow=workflow, depth=len(state["stack"]), ok=ok)
    if outer:
        parent = outer[-1]["workflow_id"]
        draft.notify(wording(state)("harness.child_ended", workflow=workflow, parent=parent, ok=ok))
    if suspended and not frame["owed"]:
        draft.set(obligation={**suspended, "told": False})
    elif suspended and ok:
        credit(draft, suspended, ["workflow_do"])
    elif suspended:
        give_up(draft, suspended, f"{workflow} gave up on {frame['failed']}")
    return draft.update
