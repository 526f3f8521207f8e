"""Merge the model's edits of a thread's schedule with the author's changed workflows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from memory_bandit.state import Bandit, Json, Schedule, Workflow
from memory_bandit.workflows.entries import identity, is_mandatory

AUTHOR = "author"

Identity = tuple[Any, ...]


@dataclass
class Edits:
    """What the ledger shows of the model's edits. The schedule has their present values."""

    created: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)
    added: dict[str, set[Identity]] = field(default_factory=lambda: defaultdict(set))
    touched: dict[str, set[Identity]] = field(default_factory=lambda: defaultdict(set))
    drawn: dict[str, set[Identity]] = field(default_factory=lambda: defaultdict(set))


def edits_in(events: Iterable[Json]) -> Edits:
    edits = Edits()
    for event in events:
        if event["type"] == "draw":
            edits.drawn[event["workflow"]].add(identity({**event, "exec_mode": "once"}))
        elif event["type"] == "schedule":
            _take(event, edits)
    return edits


def _take(event: Json, edits: Edits) -> None:
    name, change = event["workflow"], event["change"]
    if event.get("by") == AUTHOR:
        if was := event.get("was"):  # a workflow of the model's was given a new id
            edits.created ^= {was, name}
            for keys in edits.added.values():
                keys |= {tuple(name if part == was else part for part in key) for key in keys}
    elif change == "created":
        edits.created.add(name)
    elif change == "deleted":
        edits.deleted.add(name)
    else:
        edits.touched[name].add(identity(event["bandit"]))
        if change == "added":
            edits.added[name].add(identity(event["bandit"]))


def merged(own: Schedule, authored: Schedule, edits: Edits) -> tuple[Schedule, dict[str, str]]:
    """Return the new schedule, and new ids for the model's workflows whose ids the author took."""
    made = {name: one for name, one in own["workflows"].items() if name in edits.created}
    first = max(own["next_id"], authored["next_id"])
    taken = [name for name in made if name in authored["workflows"]]
    moved = {name: f"workflow:{number}" for number, name in enumerate(taken, first)}

    def retargeted(bandit: Bandit) -> Bandit:
        return {**bandit, "arg": moved.get(bandit["arg"] or "", bandit["arg"])}

    required = {
        bandit["arg"]
        for workflow in authored["workflows"].values()
        for bandit in filter(is_mandatory, workflow["bandits"])
    }
    workflows: dict[str, Workflow] = {}
    for name, workflow in authored["workflows"].items():
        if name in own["workflows"] and name not in made and "w" not in workflow["pin"]:
            entries = _entries(name, own["workflows"][name], workflow, edits, retargeted)
            workflows[name] = {**workflow, "bandits": list(entries)}
        elif (
            name not in edits.deleted - edits.created or "d" in workflow["pin"] or name in required
        ):
            workflows[name] = {**workflow, "bandits": list(_unspent(name, workflow, own, edits))}
    for name, workflow in made.items():
        bandits = [retargeted(bandit) for bandit in workflow["bandits"]]
        workflows[moved.get(name, name)] = {**workflow, "bandits": bandits}
    return Schedule(workflows=workflows, next_id=first + len(moved)), moved


def _entries(
    name: str, own: Workflow, authored: Workflow, edits: Edits, retarget: Callable[[Bandit], Bandit]
) -> Iterator[Bandit]:
    present = {identity(bandit): bandit for bandit in own["bandits"]}
    added = edits.added[name] - {identity(bandit) for bandit in authored["bandits"]}
    yield from (retarget(bandit) for key, bandit in present.items() if key in added)
    for bandit in _unspent(name, authored, {"workflows": {name: own}, "next_id": 0}, edits):
        key = identity(bandit)
        if key not in edits.touched[name] or bandit["pin"] == "write":
            yield bandit
        elif key in present:
            yield {**bandit, "prob": present[key]["prob"], "times": present[key]["times"]}
        elif bandit["pin"]:  # the model removed it while it could
            yield bandit


def _unspent(name: str, authored: Workflow, own: Schedule, edits: Edits) -> Iterator[Bandit]:
    """Keep a `once` entry as far used up as it was."""
    before = own["workflows"][name]["bandits"] if name in own["workflows"] else []
    left = {identity(bandit): bandit["times"] for bandit in before}
    for bandit in authored["bandits"]:
        key = identity(bandit)
        if key not in edits.drawn[name]:
            yield bandit
        elif key in left or bandit["pin"]:
            yield {**bandit, "times": min(left.get(key, 0), bandit["times"])}


def differences(old: Schedule, new: Schedule) -> Iterator[Json]:
    """Return the fields of a `schedule` event for each difference."""
    for name, workflow in old["workflows"].items():
        if name not in new["workflows"]:
            yield {"workflow": name, "change": "deleted", "title": workflow["title"]}
    for name, workflow in new["workflows"].items():
        if name not in old["workflows"]:
            yield {"workflow": name, "change": "created", "title": workflow["title"]}
        elif workflow != old["workflows"][name]:
            found = list(_entry_changes(old["workflows"][name], workflow))
            for change in found or [{"change": "changed", "title": workflow["title"]}]:
                yield {"workflow": name, **change}


def _entry_changes(old: Workflow, new: Workflow) -> Iterator[Json]:
    before, after = ({identity(one): one for one in w["bandits"]} for w in (old, new))
    yield from ({"change": "removed", "bandit": one} for k, one in before.items() if k not in after)
    for key, bandit in after.items():
        if bandit != before.get(key):
            yield {"change": "changed" if key in before else "added", "bandit": bandit}
