"""`approve`: a person must have allowed this very call."""

from memory_bandit.rules.guard import Action, Ask, Guard, Stage, Verdicts
from memory_bandit.rules.record import Record


class Approval(Guard):
    stage = Stage.PERSON

    def judge(self, action: Action, record: Record) -> Verdicts:
        # An entry's `arg` only reads a note or a page, or starts a workflow.
        allowed = action.by == "arg" or record.is_approved(action.name, action.arguments)
        return [] if allowed else [Ask()]
