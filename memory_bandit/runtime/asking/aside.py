"""Makes a request that is no part of the conversation, at the thread's cost."""

from memory_bandit.errors import ModelError
from memory_bandit.models.chat import Answer, ask
from memory_bandit.models.dialects import dialect_of
from memory_bandit.models.request import Request
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.waiting import Waiting


def ask_aside(
    update: StateUpdate, context: Context, request: Request, purpose: str
) -> Waiting[Answer]:
    """A budget that is used up fails the request, and does not pause the run."""
    settings = update.state["settings"]
    if reason := context.budget.refusal(update.state):
        raise ModelError(reason)
    dialect = dialect_of(context.model(settings), settings.get("context_window"))
    answer = yield from ask(dialect, request, attempts=1)
    update.charge(answer, purpose)
    return answer
