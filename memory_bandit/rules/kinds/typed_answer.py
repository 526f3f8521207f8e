"""`output`: the answer must fit a type."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Json
from memory_bandit.rules.guard import Action, Guard, Stage, Stop, Verdicts
from memory_bandit.rules.record import Record


@dataclass(frozen=True)
class TypedAnswer(Guard):
    stage = Stage.FORM
    keyword = "output"

    schema: Json
    problems_with: Callable[[str], list[str]]

    def judge(self, action: Action, record: Record) -> Verdicts:
        problems = self.problems_with(action.args["text"])
        return [Stop(action.say("rules.output_invalid", problems=problems))] if problems else []

    def describe(self, tool: str | None, say: Wording) -> str:
        return say("rules.output", schema=json.dumps(self.schema, ensure_ascii=False))
