"""Count what each schedule entry and each rule did over a whole thread."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from memory_bandit.state import Json
from memory_bandit.views.report.rounds import Round, start_of
from memory_bandit.workflows.entries import identity

_NAMING = ("workflow", "tool_name", "arg", "aux_prompt", "args", "when", "every")


@dataclass
class EntryRecord:
    workflow: str
    tool_name: str
    arg: str | None
    aux_prompt: str
    args: Json | None = None
    when: str | None = None
    every: int | None = None
    prob: float = 0  # of the latest draw, as are `times` and `learning`
    times: int = 0
    learning: Json | None = None
    draws: int = 0
    hits: int = 0
    skipped: int = 0
    met: int = 0
    given_up: int = 0
    stopped: int = 0  # calls and replies that broke a rule
    model_calls: int = 0
    tokens: int = 0
    owed_in: list[int] = field(default_factory=list)  # steps: places in the list of rounds
    given_up_in: list[int] = field(default_factory=list)
    stopped_in: list[int] = field(default_factory=list)
    learned_probs: list[tuple[int, float]] = field(default_factory=list)  # by step

    def count_draw(self, event: Json, step: int) -> None:
        self.prob, self.times = event["prob"], event["times"]
        self.draws += event["times"] if event.get("holds", True) else 0
        self.hits += event["hits"]
        if event["skipped"]:
            self.skipped += event["hits"]
        elif event["hits"]:
            self.owed_in.append(step)
        if event.get("learning"):
            self.learning = event["learning"]
            self.learned_probs.append((step, event["prob"]))

    def count_outcome(self, event: Json, step: int) -> None:
        match event:
            case {"type": "verdict", "for_rule": True} | {"type": "rule", "shadow": True}:
                pass
            case {"type": "rule"}:
                self.stopped += 1
                self.stopped_in.append(step)
            case {"type": "verdict", "verdict": "met"}:
                self.met += event["count"]
            case {"type": "verdict", "verdict": "given_up"}:
                self.given_up += event["count"]
                self.given_up_in.append(step)
            case {"type": "model", "purpose": "act"}:
                self._charge(event)
            case {"type": "tool", "usage": usage}:  # a child's
                self._charge(usage)

    def _charge(self, usage: Json) -> None:
        self.model_calls += usage["model_calls"]
        self.tokens += usage["input_tokens"] + usage["output_tokens"]


def entry_records(rounds: Sequence[Round]) -> list[EntryRecord]:
    """Tally each entry, in the order of first draws.

    A child workflow's calls go to its own entries.
    """
    records: dict[tuple[Any, ...], EntryRecord] = {}
    latest: list[EntryRecord | None] = []  # the last one drawn, in each open workflow
    interrupted, owed = None, 0  # by an entry with `every`, and that one's open draws
    for step, round_ in enumerate(rounds):
        if not (latest and start_of(round_).get("confirmed")):  # a yes goes on where it was asked
            latest = [None]
        for event in round_:
            if event["type"] == "workflow_push":
                latest.append(None)
            elif event["type"] == "workflow_pop":
                del latest[event["depth"] :]
            elif event["type"] == "draw":
                new = EntryRecord(**{key: event[key] for key in _NAMING if key in event})
                record = records.setdefault((new.workflow, *identity(event)), new)
                record.count_draw(event, step)
                if "every" not in event:
                    latest[-1] = record
                elif event["hits"] and not event["skipped"]:
                    interrupted, latest[-1], owed = latest[-1], record, event["hits"]
            elif latest[-1]:
                latest[-1].count_outcome(event, step)
                if "every" in event and not (owed := owed - event["count"]):
                    latest[-1] = interrupted
    return list(records.values())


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
