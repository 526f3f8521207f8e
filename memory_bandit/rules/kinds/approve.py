"""`approve`: a person must decide on the call, always or on a condition."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from memory_bandit.common.background import Job, Overdue, Raised, described, value_within
from memory_bandit.common.redaction import redact
from memory_bandit.common.storable import storable
from memory_bandit.common.validation import check_parameters
from memory_bandit.common.waiting import Waiting
from memory_bandit.rules.expressions import MAX_LENGTH, ExpressionError
from memory_bandit.rules.guard import Objections, Proposal, Stage, Stop
from memory_bandit.rules.kinds.check import noting_erased_reads
from memory_bandit.rules.kinds.where import Condition
from memory_bandit.rules.record import Record
from memory_bandit.rules.rule_kind import RuleKind, RuleSite

log = logging.getLogger(__name__)


class Approve(RuleKind):
    stage = Stage.PERSON

    approve: (
        Literal[True]
        | Annotated[str, Field(min_length=1, max_length=MAX_LENGTH)]
        | Callable[..., Any]
    )

    _condition: Condition | None = None
    _timeout: float = 0

    def bind(self, site: RuleSite) -> None:
        site.refuse_for_the_reply("approve")
        self._timeout = site.timeout
        if isinstance(self.approve, str):
            self._condition = Condition(self.approve, site, "approve")
        elif callable(self.approve):
            check_parameters(self.approve, ("args", "view"), (*site.place, "approve"))

    def judge(self, action: Proposal, record: Record) -> Waiting[Objections]:
        """Ask a person if the condition holds, and also if it cannot be worked out."""
        if action.by == "arg":  # which only reads a note or a page, or starts a workflow
            return []
        try:
            is_needed = yield from self._is_needed(action, record)
        except (ExpressionError, Overdue, Raised) as error:
            cause = redact(described(getattr(error, "error", error)))
            log.warning(
                "A person is asked about %s, since `approve` failed: %s", action.name, cause
            )
            is_needed = True
        return [Stop(action.say("rules.unapproved"))] if is_needed else []

    def _is_needed(self, action: Proposal, record: Record) -> Waiting[bool]:
        if record.has_refusal(action.name):  # or what was refused could be done in small parts
            return True
        if self._condition:
            return self._condition.holds(action, record)
        if not callable(self.approve):
            return True
        erased_reads: list[str] = []
        view = noting_erased_reads(action.view(), erased_reads)
        job = Job.of(partial(self.approve, storable(action.args), view))
        return bool((yield from value_within(self._timeout, job)) or erased_reads)
