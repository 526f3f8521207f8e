"""Counts what each rule did."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memory_bandit.report.rounds import Round

_UNNAMED = "not named in the ledger"


@dataclass
class RuleRecord:
    tool: str
    name: str
    reason: str = ""
    shadow: bool = False
    # A step, which is a place in the list of rounds, for each time.
    stopped_in: list[int] = field(default_factory=list)
    asked_in: list[int] = field(default_factory=list)
    shadowed_in: list[int] = field(default_factory=list)


def rule_records(rounds: Sequence[Round]) -> list[RuleRecord]:
    """List every rule that the thread has run under, also those that stopped nothing."""
    records: dict[tuple[str, str], RuleRecord] = {}

    def record_of(tool: str, name: str) -> RuleRecord:
        return records.setdefault((tool, name), RuleRecord(tool, name))

    for step, round_ in enumerate(rounds):
        for event in round_:
            for rule in event.get("policy", ()):
                record = record_of(rule["tool"], rule["name"])
                record.reason, record.shadow = rule["reason"], rule["shadow"]
            for call in event.get("confirms", ()):
                for name in call["rules"]:
                    record_of(call["name"], name).asked_in.append(step)
            for name in event.get("rules", [_UNNAMED]) if event["type"] == "rule" else ():
                record = record_of(event["name"], name)
                (record.shadowed_in if event.get("shadow") else record.stopped_in).append(step)
    return list(records.values())
