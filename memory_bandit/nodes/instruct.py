"""Tell the model which call it owes."""

from memory_bandit.history.trimming import without_failed_tries
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.needs import protocol_of
from memory_bandit.runtime.requests import declare_tools
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import HistoryItem, State, Update
from memory_bandit.workflows.enforcement import owed_list


def instruct(state: State, context: Context) -> Update:
    """Add an instruction to the history, unless the latest one still says what is owed."""
    obligation = state["obligation"]
    assert obligation is not None
    if obligation["instruction_current"]:  # it is only on its way to a summary
        return {}
    update = UpdateBuilder(state)
    declare_tools(update, context)
    protocol = protocol_of(update.state, context)
    history = state["history"]
    if protocol.drops_failed_tries:
        update.set(history=without_failed_tries(history))
    elif protocol.instructs_every_step and history and history[-1]["kind"] == "instruction":
        update.set(history=history[:-1])
    if text := protocol.instruction():
        round_ = state["turn"]["round"]
        update.add_history(HistoryItem(kind="instruction", round=round_, text=text, short=""))
    update.set(obligation={**obligation, "instruction_current": True})
    update.add_event("instruction", owed=owed_list(obligation), rung=obligation["rung"], text=text)
    return update.changes
