"""Keeps a message from the model when the author's mandatory checks have not let it through."""

from memory_bandit.common.tool_names import REPLY
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import State
from memory_bandit.workflows.entries import is_a_check, is_fixed


def awaits_a_check(state: State, context: Context) -> bool:
    """Return whether the turn has not got to the model yet, and may have a check to pass first."""
    obligation, tools = state["obligation"], context.agent.toolbox.tools
    replied_in = (item["round"] for item in state["history"] if item["kind"] == "model")
    was_asked = state["turn"]["round"] in replied_in
    if was_asked or (obligation and not is_fixed(obligation["bandit"])):
        return False
    entries = (one for flow in state["schedule"]["workflows"].values() for one in flow["bandits"])
    checks = (one["tool_name"] for one in entries if is_a_check(one))
    passed = state["turn"]["met"]
    return any(name in tools and tools[name].external and name not in passed for name in checks)


def withhold_message(update: StateUpdate) -> None:
    """Take this turn out of the history, since its results may quote the message too."""
    state, turn = update.state, update.state["turn"]
    if not turn["message"] or REPLY in turn["met"]:
        return
    kept = [
        one for one in state["history"] if one["round"] != turn["round"] or one["kind"] == "pad"
    ]
    update.set(history=kept)
    update.notify(wording(state)("harness.withheld"))
    update.record("withheld", text=turn["message"])
