"""The guards behind the `Agent` arguments `privileged`, `builtin_tools` and `output`."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from memory_bandit.common.tool_names import alternatives
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Json
from memory_bandit.rules.guard import Guard, Objections, Proposal, Stage, Stop
from memory_bandit.rules.record import Record


class Privileged(Guard):
    """Allows a tool while it is owed, and once a turn."""

    stage = Stage.OFFER

    def judge(self, action: Proposal, record: Record) -> Objections:
        made = (one for one in record.attempts[record.turn_began :] if not one.thread)
        if any(one.name == action.name and one.outcome in ("ok", "unknown") for one in made):
            return [Stop(action.say("errors.privileged_spent", tool=action.name))]
        return _unless_owed(action, "errors.privileged_not_owed")


class Unlisted(Guard):
    """Keeps a tool that edits the schedule from a model whose author has not listed it."""

    stage = Stage.OFFER

    def judge(self, action: Proposal, record: Record) -> Objections:
        return [] if action.by == "author" else _unless_owed(action, "errors.schedule_fixed")


def _unless_owed(action: Proposal, wording: str) -> Objections:
    if action.owed and action.name in alternatives(action.owed):
        return []
    return [Stop(action.say(wording, tool=action.name, owed=action.owed))]


@dataclass(frozen=True)
class TypedAnswer(Guard):
    stage = Stage.FORM
    keyword = "output"

    schema: Json
    problems_with: Callable[[str], list[str]]

    def judge(self, action: Proposal, record: Record) -> Objections:
        problems = self.problems_with(action.args["text"])
        return [Stop(action.say("rules.output_invalid", problems=problems))] if problems else []

    def describe(self, tool: str | None, say: Wording) -> str:
        return say("rules.output", schema=json.dumps(self.schema, ensure_ascii=False))
