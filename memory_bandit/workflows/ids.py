"""Workflow ids."""

import unicodedata

from memory_bandit.errors import Refusal
from memory_bandit.state import Schedule

MAIN = "workflow:main"
CURRENT = "workflow:current"
FIRST_NUMBER = 1000


def workflow_id(name: object) -> str:
    """`main`, `1000`, `[workflow:1000]` and the like, as the full id."""
    bare = unicodedata.normalize("NFKC", str(name)).casefold().strip("[] \t\n")
    return f"workflow:{bare.removeprefix('workflow:').strip()}"


def existing_workflow(schedule: Schedule, name: object, current: str | None = None) -> str:
    found = workflow_id(name)
    if found == CURRENT and current:
        return current
    if found not in schedule["workflows"]:
        raise Refusal("errors.unknown_workflow", name=name, known=list(schedule["workflows"]))
    return found
