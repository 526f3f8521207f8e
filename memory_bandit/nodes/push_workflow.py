"""Push a workflow onto the stack, and suspend its parent's obligation."""

from memory_bandit.runtime.context import Context
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Frame, Receipt, State, Update
from memory_bandit.workflows.enforcement import matching_receipts


def push_workflow(state: State, context: Context) -> Update:
    """Add a frame for `entering` to `stack`, with its own copy of the workflow's entries."""
    workflow_id, suspended = state["entering"], state["obligation"]
    assert workflow_id is not None
    workflow = state["schedule"]["workflows"][workflow_id]
    started = Receipt(name="workflow_do", ok=True, target=workflow_id)
    frame = Frame(
        workflow_id=workflow_id,
        title=workflow["title"],
        remaining=list(workflow["bandits"]),
        suspended=suspended,
        owed=bool(suspended and matching_receipts(suspended, [started])),
        failed=None,
    )
    update = UpdateBuilder(state)
    if state["stack"]:
        update.set_turn(children=state["turn"]["children"] + 1)
    update.set(stack=[*state["stack"], frame], entering=None, obligation=None)
    depth = len(update.state["stack"])
    update.add_event("workflow_push", workflow=workflow_id, title=workflow["title"], depth=depth)
    return update.changes
