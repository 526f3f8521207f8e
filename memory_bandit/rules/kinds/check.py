"""`check`: a function of the author's must allow it."""

import inspect
import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from memory_bandit.common.background import Job, Overdue, Raised, described, value_within
from memory_bandit.common.redaction import redact
from memory_bandit.common.storable import ERASED, storable
from memory_bandit.common.validation import check_parameters
from memory_bandit.common.waiting import Waiting
from memory_bandit.errors import StorageError
from memory_bandit.prompts import Wording
from memory_bandit.rules.guard import Objections, Proposal, Stage, Stop
from memory_bandit.rules.record import Attempt, Message, Record
from memory_bandit.rules.rule_kind import RuleKind, RuleSite

_LONGEST_REASON = 2000

log = logging.getLogger(__name__)


class Check(RuleKind):
    stage = Stage.AUTHOR

    check: Callable[..., Any]

    _timeout: float

    def bind(self, site: RuleSite) -> None:
        check_parameters(self.check, ("args", "view"), (*site.place, "check"))
        self._timeout = site.timeout

    def judge(self, action: Proposal, record: Record) -> Waiting[Objections]:
        """Allow only if the function returns None, and in time."""
        erased_reads: list[str] = []
        view = noting_erased_reads(action.view(), erased_reads)
        job = Job.of(partial(self.check, storable(action.args), view))
        try:
            reason = yield from value_within(self._timeout, job)
        except Overdue:
            reason = action.say("rules.check_overdue")
        except Raised as raised:
            if isinstance(raised.error, StorageError):
                raise raised.error from None
            log.warning("A check of %s raised %s", action.name, redact(described(raised.error)))
            reason = action.say("rules.check_raised", error=described(raised.error))
        if erased_reads:
            reason = action.say("rules.erased")
        if reason is None:
            return []
        if not isinstance(reason, str) or not reason.strip():
            log.warning(
                "A check of %s must return None to allow, or its reason as text.", action.name
            )
            reason = action.say("rules.no_reason")
        return [Stop(storable(redact(reason.strip())[:_LONGEST_REASON]))]

    def describe(self, tool: str | None, say: Wording) -> str:
        """Return the first paragraph of the function's docstring."""
        function = self.check
        while isinstance(function, partial):
            function = function.func
        policy = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
        return say("rules.check", tool=tool, policy=policy)


def noting_erased_reads(view: Any, reads: list[str]) -> Any:
    """Return a view that adds to `reads` whenever an erased part of the past is looked at."""

    def watched(entry: Any, names: Collection[str]) -> Any:
        def read(self: Any, name: str) -> Any:
            reads.extend([name] * (name in names))
            return object.__getattribute__(self, name)

        if names:
            spy = type(type(entry).__name__, (type(entry),), {"__getattribute__": read})
            object.__setattr__(entry, "__class__", spy)
        return entry

    def attempt(one: Attempt) -> Any:
        return watched(one, one.erased)

    def message(one: Message) -> Any:
        return watched(one, ["text"] * (ERASED in one.text))

    view = replace(
        view,
        attempts=view.attempts.through(attempt),
        calls=view.calls.through(attempt),
        messages=view.messages.through(message),
    )
    return watched(view, ["message"] * (ERASED in (view.message or "")))
