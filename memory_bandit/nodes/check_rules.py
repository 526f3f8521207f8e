"""Check the next call, or else the answer, against the agent's guards."""

from memory_bandit.common.tool_names import REPLY
from memory_bandit.common.waiting import Waiting
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.decisions import waiting_call, waits_for_staff
from memory_bandit.runtime.guarding import guard_answer, guard_call
from memory_bandit.runtime.notice import set_notice, tell_user, waiting_line
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import State, Update


def check_rules(state: State, context: Context) -> Waiting[Update]:
    """Set `allowed`, or mark the call as stopped or as waiting for a person.

    A stopped call still goes to `run_tool`, which gives the model the reason as its result. If the
    call waits for staff, the user is told so.
    """
    update = UpdateBuilder(state)
    if state["calls"]:
        is_allowed = (yield from guard_call(update, context)) is not None
        allowed = state["calls"][0]["name"] if is_allowed else None
    else:
        allowed = None if (yield from guard_answer(update, context)) is None else REPLY
    if waits_for_staff(update.state):
        waiting = waiting_line(waiting_call(update.state), wording(state))
        tell_user(update, context, set_notice(update, context, waiting), **context.journal.place)
    if allowed != state.get("allowed"):
        update.set(allowed=allowed)
    return update.changes
