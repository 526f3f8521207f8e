"""The built-in reflection, and how a turn comes to start with it."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from memory_bandit.state import Schedule
from memory_bandit.workflows.editing import with_bandits
from memory_bandit.workflows.entries import EntrySpec, as_stored, same_entry

# Certain but unpinned, so a model that fails to reflect does not miss the turn as well.
_TRIGGER = as_stored(
    EntrySpec(
        tool_name="workflow_do",
        arg="workflow:reflect",
        exec_mode="once",
        aux_prompt="reflection_threshold",  # tells it from an entry of the model's own
        tools_name="default_tools",
    )
)


@cache
def reflection_workflows() -> dict[str, Any]:
    text = (files("memory_bandit.workflows") / "reflection.yaml").read_text(encoding="utf-8")
    workflows: dict[str, Any] = yaml.safe_load(text)
    return workflows


def reflecting_first(schedule: Schedule, workflow_id: str) -> Schedule:
    bandits = schedule["workflows"][workflow_id]["bandits"]
    return with_bandits(schedule, workflow_id, [_TRIGGER.copy(), *bandits])


def without_trigger(schedule: Schedule) -> Schedule:
    """Remove the trigger. A `once` entry that was given up would be owed in every turn."""
    for name, workflow in schedule["workflows"].items():
        kept = [bandit for bandit in workflow["bandits"] if not same_entry(bandit, _TRIGGER)]
        schedule = with_bandits(schedule, name, kept)
    return schedule
