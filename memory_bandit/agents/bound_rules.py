"""Rules outside a graph, for `Policy` and its middleware."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json

from memory_bandit.common.tool_names import REPLY
from memory_bandit.common.waiting import Waiting
from memory_bandit.definition.forms import Rule
from memory_bandit.errors import Refusal
from memory_bandit.events import Outcome
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments, Json
from memory_bandit.rules.guard import Guards, Judgement, Proposal, Stage, in_mode, judged
from memory_bandit.rules.parsing import parsed_rules
from memory_bandit.rules.record import Attempt, Record
from memory_bandit.runtime.record_cache import view_on
from memory_bandit.tools.adapters.functions import user_tool
from memory_bandit.tools.adapters.limits import TIMEOUT
from memory_bandit.tools.calling import validated_arguments
from memory_bandit.tools.tool import Toolbox

Requires = Mapping[str, Rule | Sequence[Rule]]
Tools = Sequence[Callable[..., Any] | BaseTool]


class CallSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True)

    name: str
    args: Json = {}
    data: Any = None
    result: str | None = None
    outcome: Outcome = "ok"
    may_have_acted: bool = False
    turn: int = 0


class BoundRules:
    """Rules, with what is known of their tools."""

    def __init__(
        self, requires: Requires, tools: Tools, say: Wording, *, every_tool_known: bool
    ) -> None:
        self.requires, self.say = requires, say
        self.toolbox = Toolbox((user_tool(tool, to_run=False) for tool in tools), [])
        self.rules: Guards = parsed_rules(
            requires, self.toolbox, TIMEOUT, every_tool_known=every_tool_known
        )
        self.enforced = in_mode(self.rules, shadow=False)
        self.shadow = in_mode(self.rules, shadow=True)

    def arguments(self, name: str, given: Json) -> Arguments:
        """Validate arguments if the tool is known, or raise `Refusal`."""
        tool = self.toolbox.tools.get(name)
        return validated_arguments(tool, given, self.say) if tool else Arguments.of(given)

    def record_of(self, calls: Iterable[CallSpec], turn: int | None) -> Record:
        """Make a record. With no `turn`, every call counts as one of this turn."""
        record = Record()
        for call in calls:
            arguments = Arguments.of(call.args)
            with suppress(Refusal):
                arguments = self.arguments(call.name, call.args)
            text = call.result or ""
            if call.data is not None:
                text = to_json(call.data, fallback=str).decode()
            details = text, call.turn, call.outcome, call.may_have_acted
            record.add(Attempt(call.name, arguments.shown, *details), arguments)
            if turn is not None and call.turn < turn:
                record.begin_turn()
        return record

    def action(
        self, name: str, given: Json, record: Record, context: Any, turn: int | None
    ) -> Proposal:
        said = [one.text for one in record.messages if one.role == "user"]
        view = partial(
            view_on,
            lambda: record,
            turn=turn or 0,
            lang=self.say.lang,
            message=said[-1] if said else None,
            context=context,
        )
        name = REPLY if name.casefold() == REPLY else name
        arguments = self.arguments(name, given)
        return Proposal(name=name, arguments=arguments, given=given, say=self.say, view=view)

    def judge(
        self, action: Proposal, record: Record, passed: Container[Stage] = ()
    ) -> Waiting[Judgement | None]:
        guards = [one for one in self.enforced.get(action.name, ()) if one.stage not in passed]
        return judged(guards, action, record)
