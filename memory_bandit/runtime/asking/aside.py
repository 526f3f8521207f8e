"""Makes a request that is no part of the conversation, at the thread's cost."""

from memory_bandit.models.chat import Answer, ask
from memory_bandit.models.request import Request
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.waiting import Waiting


def ask_aside(
    update: StateUpdate, context: Context, request: Request, purpose: str
) -> Waiting[Answer]:
    """A budget that is used up fails the request, and does not pause the run."""
    dialect = context.dialect(update.state["settings"])
    answer = yield from ask(dialect, request, attempts=1, meter=context.budget.meter)
    update.charge(answer, purpose)
    return answer
