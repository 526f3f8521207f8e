"""Finds what a call or an answer would break."""

import json
import logging
from dataclasses import dataclass
from functools import partial

from memory_bandit.background import Job, Overdue, Raised, value_within
from memory_bandit.errors import StorageError
from memory_bandit.history.sources import made_up
from memory_bandit.history.trimming import last_reply
from memory_bandit.redaction import redact
from memory_bandit.runtime.context import Context, instructions_of, view_of, wording
from memory_bandit.state import Call, Json, State
from memory_bandit.storable import storable
from memory_bandit.tools.adapters.limits import described
from memory_bandit.tools.toolbox import declared_name
from memory_bandit.waiting import Waiting
from memory_bandit.workflows.rules.rule import Rule
from memory_bandit.workflows.rules.solving import Lack, lacks

_LONGEST_REASON = 2000
_MOST_TOOLS_SUGGESTED = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Breach:
    reason: str  # for the model
    missing: str | None = None  # the tool, or alternatives, whose call would mend it


def breaches(name: str, args: Json, state: State, context: Context) -> Waiting[list[Breach]]:
    """A `check` runs only once every `after` is met, so it can count on those calls."""
    rules = context.agent.rules.get(name, ())
    with context.call_log(state["ledger"] if any(rule.after for rule in rules) else None) as calls:
        lacking = list(lacks(rules, args, calls))
    if lacking:
        return [_worded(lack, state) for lack in lacking]
    found = []
    for rule in rules:
        if rule.check and (reason := (yield from _checked(rule, name, args, state, context))):
            found.append(Breach(reason))
    return found


def _worded(lack: Lack, state: State) -> Breach:
    args = [f"{k}={json.dumps(v, ensure_ascii=False)[:200]}" for k, v in lack.args.items()]
    reason = wording(state)(
        "rules.lack",
        tools=[declared_name(tool) for tool in lack.tools],
        args=args,
        since=lack.since and declared_name(lack.since),
        this_turn=lack.this_turn,
    )
    return Breach(reason, " OR ".join(lack.tools))


def _checked(
    rule: Rule, name: str, args: Json, state: State, context: Context
) -> Waiting[str | None]:
    """Anything but None refuses."""
    assert rule.check is not None
    say, check = wording(state), partial(rule.check, storable(args), view_of(state, context))
    try:
        reason = yield from value_within(context.agent.check_timeout, Job.of(check))
    except Overdue:
        reason = say("rules.check_overdue")
    except Raised as raised:
        if isinstance(raised.error, StorageError):
            raise raised.error from None
        log.warning("A check of %s raised %s", name, redact(described(raised.error)))
        reason = say("rules.check_raised", error=described(raised.error))
    if reason is None:
        return None
    if not isinstance(reason, str) or not reason.strip():
        log.warning("A check of %s must return None to allow, or its reason as text.", name)
        return say("rules.no_reason")
    return str(storable(redact(reason.strip())[:_LONGEST_REASON]))


def made_up_values(call: Call, state: State, context: Context) -> list[Breach]:
    """The `grounded` check. Values that the author or an approver gave need no source."""
    agent, say = context.agent, wording(state)
    checked = agent.grounded_arguments.get(call["name"])
    if not checked or call["id"] is None or call["approval"] == "edited":
        return []
    seen = state["history"][: last_reply(state["history"])]  # not the results of its own batch
    names = made_up(call["args"], checked, seen, instructions_of(state, context))
    others = [declared_name(tool.name) for tool in agent.tools if tool.name != call["name"]]
    suggested = others if len(others) <= _MOST_TOOLS_SUGGESTED else []
    return [Breach(say("rules.made_up", names=names, tools=suggested))] if names else []
