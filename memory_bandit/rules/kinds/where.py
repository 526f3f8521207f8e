"""`where`: an expression must be true."""

from collections.abc import Sequence

from pydantic import Field

from memory_bandit.common.redaction import redact
from memory_bandit.common.tool_names import declared_name
from memory_bandit.errors import DefinitionError
from memory_bandit.prompts import Wording
from memory_bandit.rules.expressions import MAX_LENGTH, Expression, ExpressionError, Variables
from memory_bandit.rules.guard import MissingCall, Objections, Proposal, Stop
from memory_bandit.rules.kinds.after import After
from memory_bandit.rules.record import Record
from memory_bandit.rules.rule_kind import RuleKind, RuleSite

_LONGEST_CAUSE = 300


class Condition:
    """An expression under a key of a rule. Its `result` is that of the rule's `after`."""

    def __init__(self, text: str, site: RuleSite, key: str) -> None:
        self.after = next((one for one in site.guards if isinstance(one, After)), None)
        self.variables, place = Variables(text, site), (*site.place, key)
        if self.variables.reads("result") and not (self.after and len(self.after.after) == 1):
            problem = "`result` needs just one `after` in the same rule; or use last.TOOL.data"
            raise DefinitionError(place, problem)
        if self.after and self.variables.reads("result") and not self.after.same:
            self.after.tie_by_shared_arguments(site)
        try:
            self._expression = Expression(text, self.variables.types)
        except ExpressionError as error:
            raise DefinitionError(place, str(error)) from None

    def holds(self, action: Proposal, record: Record) -> bool:
        """Return the expression's value, or raise `ExpressionError`."""
        found = self.after.latest_call(action, record) if self.after else None
        if self.variables.reads("result") and (not found or found.erased):
            raise NoResult("the result that it reads is missing")
        return self._expression.holds(self.variables.values(action, record, found))


class NoResult(ExpressionError):
    """There is no call whose result the expression could read."""


class Where(RuleKind):
    where: str = Field(min_length=1, max_length=MAX_LENGTH)

    _condition: Condition

    def bind(self, site: RuleSite) -> None:
        self._condition = Condition(self.where, site, "where")

    @property
    def prerequisites(self) -> Sequence[str]:
        return list(self._condition.variables.last.values())

    @property
    def watched(self) -> Sequence[str] | None:
        return None if self._condition.variables.reads("calls") else self.prerequisites

    def judge(self, action: Proposal, record: Record) -> Objections:
        after = self._condition.after
        if after and after.needs(action, record):  # which says what is missing
            return []
        try:
            if self._condition.holds(action, record) or (after and after.excuses(action)):
                return []
        except ExpressionError as error:
            if after and isinstance(error, NoResult):
                return [after.need_of_a_call(action)]
            return [self._failure(error, action, record)]
        return [Stop(action.say("rules.not_true", expression=self._one_line), restates_rule=True)]

    def _failure(self, error: ExpressionError, action: Proposal, record: Record) -> Stop:
        if tool := self._condition.variables.uncalled(error.missing_key, record):
            details = {"args": (), "since": None, "this_turn": False, "tried": False}
            return MissingCall(
                action.say("rules.lack", tools=[declared_name(tool)], **details), tool
            )
        cause = redact(self._condition.variables.explained(error))[:_LONGEST_CAUSE]
        return Stop(action.say("rules.expression_failed", name=self.label.name, cause=cause))

    @property
    def _one_line(self) -> str:
        return " ".join(self.where.split())

    def describe(self, tool: str | None, say: Wording) -> str:
        return say("rules.where", tool=tool, expression=self._one_line)
