"""`privileged` and `builtin_tools`: tools that the model may use only while they are owed."""

from memory_bandit.rules.guard import Action, Guard, Stage, Stop, Verdicts
from memory_bandit.rules.record import Record
from memory_bandit.tool_names import alternatives


class Privileged(Guard):
    """Allows a tool while it is owed, and once a turn."""

    stage = Stage.OFFER

    def judge(self, action: Action, record: Record) -> Verdicts:
        made = (one for one in record.attempts[record.turn_began :] if not one.thread)
        if any(one.name == action.name and one.outcome in ("ok", "unknown") for one in made):
            return [Stop(action.say("errors.privileged_spent", tool=action.name))]
        return _unless_owed(action, "errors.privileged_not_owed")


class Unlisted(Guard):
    """Keeps a tool that edits the schedule from a model whose author has not listed it."""

    stage = Stage.OFFER

    def judge(self, action: Action, record: Record) -> Verdicts:
        return [] if action.by == "author" else _unless_owed(action, "errors.schedule_fixed")


def _unless_owed(action: Action, wording: str) -> Verdicts:
    if action.owed and action.name in alternatives(action.owed):
        return []
    return [Stop(action.say(wording, tool=action.name, owed=action.owed))]
