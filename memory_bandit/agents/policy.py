"""An agent's rules by themselves, with no graph, database or model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from memory_bandit.agents.bound_rules import BoundRules, CallSpec, Requires, Tools
from memory_bandit.definition.forms import PastCall
from memory_bandit.errors import InputError, Refusal
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.rules.guard import Stage
from memory_bandit.rules.record import Attempt
from memory_bandit.tool_names import REPLY, known_tool
from memory_bandit.tools.calling import unknown_tool
from memory_bandit.validation import validated
from memory_bandit.waiting import run_sync

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware


class Policy:
    """What `Agent` takes as `requires`, for use in any program. See docs/policy.md.

    With `tools`, names and types are checked here, and arguments get their defaults.
    """

    def __init__(self, requires: Requires, tools: Tools = (), *, lang: str = "en") -> None:
        if lang not in LANGUAGES:
            raise InputError(f"lang is one of {', '.join(LANGUAGES)}, not {lang!r}.")
        self._rules = BoundRules(requires, tools, Wording(lang), every_tool_known=bool(tools))
        self._knows_every_tool = bool(tools)

    def check(
        self,
        name: str,
        args: Mapping[str, Any],
        calls: Iterable[PastCall | Mapping[str, Any] | Attempt] = (),
        *,
        context: Any = None,
        now: datetime | None = None,
        turn: int | None = None,
        confirmed: bool = False,
    ) -> list[str]:
        """Give the reasons to stop a call that follows `calls`. An empty list allows it."""
        rules = self._rules
        past = validated(list[CallSpec], list(calls), ("calls",))
        given = validated(dict[str, Any], args, ("args",))
        now = validated(datetime, now, ("now",)) if now else None
        if self._knows_every_tool:
            for place, call in enumerate(past):
                if call.outcome != "stopped":
                    call.name = known_tool(call.name, rules.toolbox, ("calls", place, "name"))
            if name not in (*rules.toolbox.tools, REPLY):
                unknown = unknown_tool(name, rules.toolbox, rules.say)
                return [rules.say(unknown.key, **unknown.values)]
        if now is not None and now.tzinfo is None:
            now = now.replace(tzinfo=UTC)
        try:
            action = rules.action(name, given, record := rules.record_of(past, turn), context, turn)
        except Refusal as refusal:
            return [rules.say(refusal.key, **refusal.values)]
        if now is not None:
            action = replace(action, now=lambda: now)
        judgement = run_sync(rules.judge(action, record))
        if judgement is None or (confirmed and judgement.stage == Stage.CONFIRMATION):
            return []
        return judgement.reasons

    def middleware(self) -> "AgentMiddleware[Any, Any]":
        """Give a middleware that keeps these rules in LangChain's `create_agent`."""
        from memory_bandit.agents.middleware import PolicyMiddleware

        return PolicyMiddleware(self._rules)
