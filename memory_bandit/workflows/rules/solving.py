"""Finds the earlier calls that a rule wants, and that the thread has not made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memory_bandit.state import Json
from memory_bandit.workflows.rules.call_log import CallLog
from memory_bandit.workflows.rules.rule import Rule


@dataclass(frozen=True)
class Lack:
    tools: tuple[str, ...]  # a call of any of these would do
    args: Json  # the arguments that it must have
    since: str | None  # the tool whose success made earlier calls stale
    this_turn: bool


def lacks(rules: Sequence[Rule], args: Json, log: CallLog) -> Iterator[Lack]:
    for rule in rules:
        earliest = log.turn_began if rule.within == "turn" else 0
        since = None
        if rule.since:
            changed = max(map(log.latest, rule.since))
            if changed < earliest:
                continue
            earliest, since = changed + 1, log.calls[changed].name
        agreeing = {theirs: args.get(ours) for ours, theirs in rule.same}
        for tools in rule.after:
            if all(log.latest(tool, agreeing) < earliest for tool in tools):
                yield Lack(tools, agreeing, since, rule.within == "turn" and not since)
