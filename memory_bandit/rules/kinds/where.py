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


class Where(RuleKind):
    where: str = Field(min_length=1, max_length=MAX_LENGTH)

    _after: After | None
    _variables: Variables
    _expression: Expression

    def bind(self, site: RuleSite) -> None:
        self._after = next((one for one in site.guards if isinstance(one, After)), None)
        self._variables = variables = Variables(self.where, site)
        place = (*site.place, "where")
        if variables.reads("result") and not (self._after and len(self._after.after) == 1):
            problem = "`result` needs just one `after` in the same rule; or use last.TOOL.data"
            raise DefinitionError(place, problem)
        if self._after and variables.reads("result") and not self._after.same:
            self._after.tie_by_shared_arguments(site)
        try:
            self._expression = Expression(self.where, variables.types)
        except ExpressionError as error:
            raise DefinitionError(place, str(error)) from None

    @property
    def prerequisites(self) -> Sequence[str]:
        return list(self._variables.last.values())

    @property
    def watched(self) -> Sequence[str] | None:
        return None if self._variables.reads("calls") else self.prerequisites

    def judge(self, action: Proposal, record: Record) -> Objections:
        if self._after and self._after.judge(action, record):  # which says what is missing
            return []
        found = self._after.latest_call(action, record) if self._after else None
        if self._after and self._variables.reads("result") and (not found or found.erased):
            return [self._after.need_of_a_call(action)]
        try:
            if self._expression.holds(self._variables.values(action, record, found)):
                return []
        except ExpressionError as error:
            return [self._failure(error, action, record)]
        return [Stop(action.say("rules.not_true", expression=self._one_line), restates_rule=True)]

    def _failure(self, error: ExpressionError, action: Proposal, record: Record) -> Stop:
        if tool := self._variables.uncalled(error.missing_key, record):
            details = {"args": (), "since": None, "this_turn": False, "tried": False}
            return MissingCall(
                action.say("rules.lack", tools=[declared_name(tool)], **details), tool
            )
        cause = redact(self._variables.explained(error))[:_LONGEST_CAUSE]
        return Stop(action.say("rules.expression_failed", name=self.label.name, cause=cause))

    @property
    def _one_line(self) -> str:
        return " ".join(self.where.split())

    def describe(self, tool: str | None, say: Wording) -> str:
        return say("rules.where", tool=tool, expression=self._one_line)
