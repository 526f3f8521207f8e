"""Tell the model which call it owes."""

from memory_bandit.history.trimming import without_failed_tries
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.needs import protocol_of
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import HistoryItem, State, Update
from memory_bandit.workflows.enforcement import owed_list


def instruct(state: State, context: Context) -> Update:
    """Add an instruction to the history, unless the latest one still says what is owed."""
    obligation = state["obligation"]
    assert obligation is not None
    if obligation["instruction_current"]:  # it is only on its way to a summary
        return {}
    update, protocol = UpdateBuilder(state), protocol_of(state, context)
    if protocol.drops_failed_tries:
        update.set(history=without_failed_tries(state["history"]))
    if text := protocol.instruction():
        round_ = state["turn"]["round"]
        update.add_history(HistoryItem(kind="instruction", round=round_, text=text, short=""))
    update.set(obligation={**obligation, "instruction_current": True})
    update.add_event("instruction", owed=owed_list(obligation), rung=obligation["rung"], text=text)
    return update.changes
