"""Puts the next call, or else the answer, before the agent's guards."""

from memory_bandit.runtime.context import Context
from memory_bandit.runtime.guarding import guard_answer, guard_call
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import State, Update
from memory_bandit.waiting import Waiting


def check_rules(state: State, context: Context) -> Waiting[Update]:
    update = StateUpdate(state)
    if state["calls"]:
        yield from guard_call(update, context)
    else:
        yield from guard_answer(update, context)
    return update.changes
