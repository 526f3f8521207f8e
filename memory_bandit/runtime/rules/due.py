"""When the rules have to be checked. What no rule guards passes `check_rules` by."""

from typing import Literal

from memory_bandit.definition.agent import Definition
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, State
from memory_bandit.workflows.answering import answer_in
from memory_bandit.workflows.entries import REPLY, owes
from memory_bandit.workflows.rules.solving import lacks


def mark_for_rules(update: StateUpdate, context: Context) -> None:
    """For a node that has changed the next call, or brought an answer."""
    due: Literal["due"] | None = "due" if _is_guarded(update.state, context.agent) else None
    if due != update.state["rule_check"]:
        update.set(rule_check=due)


def is_unchecked(state: State, context: Context) -> bool:
    """The agent may have gained a rule while the thread stood just before this step."""
    return state["rule_check"] != "done" and _is_guarded(state, context.agent)


def _is_guarded(state: State, agent: Definition) -> bool:
    if state["calls"]:
        call = state["calls"][0]
        return call["approval"] != "refused" and agent.has_rules_for(call["name"])
    obligation = state["obligation"]
    return bool(
        obligation and agent.has_rules_for(REPLY) and answer_in(obligation, state["receipts"])
    )


def is_premature(calls: list[Call], state: State, context: Context) -> bool:
    """Text beside these calls could claim what a rule has yet to see, so it opens no answer."""
    obligation = state["obligation"]
    if not any(rule.after for rule in context.agent.rules.get(REPLY, ())) or obligation is None:
        return False
    ends_here = any(owes(obligation["bandit"], call["name"]) for call in calls)
    return not ends_here and not may_stream(state, context)


def may_stream(state: State, context: Context) -> bool:
    """Only if it is certain, before the model writes, that no rule will stop its answer."""
    agent = context.agent
    rules = agent.rules.get(REPLY, ())
    if agent.output or not all(rule.stays_kept for rule in rules):
        return False
    with context.call_log(state["ledger"] if rules else None) as log:
        return not any(lacks(rules, {}, log))
