"""An agent's rules by themselves, with no graph, database or model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from memory_bandit.agents.bound_rules import BoundRules, CallSpec, Requires, Tools
from memory_bandit.common.tool_names import REPLY, known_tool
from memory_bandit.common.validation import validated
from memory_bandit.common.waiting import run_sync
from memory_bandit.definition.forms import PastCall
from memory_bandit.errors import InputError, Refusal
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.rules.guard import Stage
from memory_bandit.rules.record import Attempt
from memory_bandit.tools.calling import unknown_tool

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware


class Policy:
    """What `Agent` takes as `requires`, for use in any program.

    Args:
        requires: The rules.
        tools: With them, misspelt names and wrong types are refused, and arguments are validated
            and get their defaults. Without them, arguments are taken as you give them.
        lang: The language of the reasons.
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
        approved: bool = False,
    ) -> list[str]:
        """Return the reasons to stop a call. An empty list allows it.

        Args:
            name: The tool. For an answer it is `reply`, with the argument `text`.
            args: The call's arguments.
            calls: The earlier calls, oldest first. Each has `name` and `args`, and may have `data`
                (or `result`, its text), an `outcome`, which defaults to `ok`, and `turn`.
            context: What rules read as `context`.
            now: What rules read as `now`.
            turn: This turn's number. Without it, `within: turn` counts all of `calls`.
            confirmed: Whether you have asked the user. If not, a `confirm` rule gives a reason,
                which holds its question.
            approved: Whether a person has allowed the call. If not, an `approve` rule whose
                condition holds gives a reason.
        """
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
        passed = [*[Stage.CONFIRMATION] * confirmed, *[Stage.PERSON] * approved]
        judgement = run_sync(rules.judge(action, record, passed))
        return judgement.reasons if judgement else []

    def middleware(self) -> "AgentMiddleware[Any, Any]":
        """Return a middleware that enforces these rules in LangChain's `create_agent`.

        Raises:
            InputError: If a rule is on `reply`, or has `confirm`, `approve` or `within: bank`.
        """
        from memory_bandit.agents.middleware import PolicyMiddleware

        return PolicyMiddleware(self._rules)
