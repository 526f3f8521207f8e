"""Edits of the schedule. Each returns a new schedule, or raises the `Refusal` that a rule gives."""

from collections.abc import Sequence
from typing import Any, Literal

from memory_bandit.errors import Refusal
from memory_bandit.state import Bandit, Schedule, Workflow
from memory_bandit.workflows.entries import is_mandatory, same_entry

MAX_ENTRIES = 100
MAX_WORKFLOWS = 100

EntryChange = Literal["added", "changed", "removed"]


def schedule_entry(
    schedule: Schedule, workflow_id: str, wanted: Bandit, times: int | None, prob: float | None
) -> tuple[Schedule, EntryChange, Bandit]:
    """Add, change or remove the entry like `wanted`. A `times` or `prob` of None stays as is."""
    if "w" in schedule["workflows"][workflow_id]["pin"]:
        others = [name for name, one in schedule["workflows"].items() if "w" not in one["pin"]]
        raise Refusal("errors.workflow_frozen", workflow=workflow_id, others=others[:5])
    bandits = list(schedule["workflows"][workflow_id]["bandits"])
    place = find_entry(bandits, wanted)
    entry = (wanted if place is None else bandits[place]).copy()
    entry["times"] = entry["times"] if times is None else times
    entry["prob"] = entry["prob"] if prob is None else float(prob)
    if "every" in wanted:
        entry["every"] = wanted["every"]
    unwanted = times == 0 or prob == 0
    change: EntryChange
    if place is None:
        if unwanted:
            raise Refusal("errors.no_such_entry", workflow=workflow_id)
        if len(bandits) >= MAX_ENTRIES:
            raise Refusal("errors.too_many_entries", limit=MAX_ENTRIES)
        bandits.insert(0, entry)
        change = "added"
    elif entry["pin"] == "write":
        raise Refusal("errors.entry_frozen", tool=entry["tool_name"])
    elif unwanted and entry["pin"] is None:
        del bandits[place]
        change = "removed"
    else:
        bandits[place] = entry
        change = "changed"
    return with_bandits(schedule, workflow_id, bandits), change, entry


def use_up(schedule: Schedule, workflow_id: str, bandit: Bandit, met: int) -> Schedule:
    """Lower a `once` entry by the obligations met. An unpinned one goes at 0."""
    bandits = list(schedule["workflows"][workflow_id]["bandits"])
    place = find_entry(bandits, bandit)
    if place is None:
        return schedule
    entry: Bandit = {**bandits[place], "times": max(0, bandits[place]["times"] - met)}
    bandits[place : place + 1] = [entry] if entry["times"] or entry["pin"] else []
    return with_bandits(schedule, workflow_id, bandits)


def create_workflow(schedule: Schedule, workflow: Workflow) -> tuple[Schedule, str]:
    if len(schedule["workflows"]) >= MAX_WORKFLOWS:
        raise Refusal("errors.too_many_workflows", limit=MAX_WORKFLOWS)
    new_id = f"workflow:{schedule['next_id']}"
    workflows = {**schedule["workflows"], new_id: workflow}
    return Schedule(workflows=workflows, next_id=schedule["next_id"] + 1), new_id


def delete_workflow(schedule: Schedule, workflow_id: str, running: Sequence[str]) -> Schedule:
    if workflow_id in running:
        raise Refusal("errors.workflow_running", workflow=workflow_id)
    others = {key: value for key, value in schedule["workflows"].items() if key != workflow_id}
    # A draw whose target is gone is skipped, which would be a way around a mandatory entry.
    required = any(
        bandit["arg"] == workflow_id and is_mandatory(bandit)
        for workflow in others.values()
        for bandit in workflow["bandits"]
    )
    if required or "d" in schedule["workflows"][workflow_id]["pin"]:
        raise Refusal("errors.workflow_kept", workflow=workflow_id)
    return {**schedule, "workflows": others}


def find_entry(bandits: Sequence[Bandit], wanted: Bandit) -> int | None:
    """Find an entry by its identity. Of twins, one that still has draws comes first."""
    places = [place for place, bandit in enumerate(bandits) if same_entry(bandit, wanted)]
    # The model cannot write `args` or `when`, and need not repeat `every`.
    unsaid: Any = {"args": None, "when": None} | ({} if "every" in wanted else {"every": None})
    places = places or [
        place
        for place, bandit in enumerate(bandits)
        if bandit["pin"] != "write" and same_entry(bandit | unsaid, wanted)
    ]
    return min(places, key=lambda place: not bandits[place]["times"], default=None)


def with_bandits(schedule: Schedule, workflow_id: str, bandits: list[Bandit]) -> Schedule:
    workflow: Workflow = {**schedule["workflows"][workflow_id], "bandits": bandits}
    return {**schedule, "workflows": {**schedule["workflows"], workflow_id: workflow}}
