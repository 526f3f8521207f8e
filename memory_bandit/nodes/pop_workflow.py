"""Pop the finished workflow off the stack, and resume its parent's obligation."""

from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.runtime.verdicts import credit, give_up
from memory_bandit.state import State, Update


def pop_workflow(state: State, context: Context) -> Update:
    """Remove the top frame. If the parent owed this workflow, mark that as met or given up."""
    *outer, frame = state["stack"]
    workflow, suspended, ok = frame["workflow_id"], frame["suspended"], frame["failed"] is None
    update = UpdateBuilder(state)
    update.set(stack=outer)
    update.add_event("workflow_pop", workflow=workflow, depth=len(state["stack"]), ok=ok)
    if outer:
        parent = outer[-1]["workflow_id"]
        update.tell_model(
            wording(state)("harness.child_ended", workflow=workflow, parent=parent, ok=ok)
        )
    if suspended and not frame["owed"]:
        update.set(obligation={**suspended, "instruction_current": False})
    elif suspended and ok:
        credit(update, suspended, ["workflow_do"])
    elif suspended:
        give_up(update, suspended, f"{workflow} gave up on {frame['failed']}")
    return update.changes
