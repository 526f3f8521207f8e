"""The format version of a thread's state, and the steps from each version to the next.

Old checkpoints are never rewritten. Readers migrate a copy, and a thread's next step saves it.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from memory_bandit.errors import StorageError

# Takes a state, and gives the top-level keys that change. It cannot remove or rename one:
# LangGraph drops the keys that `State` does not declare before a migration could see them.
Migration = Callable[[dict[str, Any]], dict[str, Any]]

# Step N takes a state from format N + 1 to N + 2. Released steps never change.
MIGRATIONS: list[Migration] = []


def current_format() -> int:
    return len(MIGRATIONS) + 1


def migration_of(state: Mapping[str, Any]) -> dict[str, Any]:
    """The keys to write so that the state has the current format; none if it has, or is new."""
    stored = state.get("format", current_format())
    if stored > current_format():
        raise StorageError(
            f"This thread has format {stored}, from a newer release; this one reads up to format "
            f"{current_format()}. Upgrade memory-bandit-workflow."
        )
    changes: dict[str, Any] = {}
    for version, step in enumerate(MIGRATIONS[stored - 1 :], stored + 1):
        changes |= step(deepcopy({**state, **changes})) | {"format": version}
    return changes
