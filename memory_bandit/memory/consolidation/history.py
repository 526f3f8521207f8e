"""Works through every message of a bank that the profile has not seen."""

from functools import partial
from typing import NamedTuple

from memory_bandit.errors import ModelError
from memory_bandit.memory.consolidation.batch import next_batch, unseen_count, write_choices
from memory_bandit.memory.consolidation.choosing import choices_of
from memory_bandit.memory.progress import OnProgress
from memory_bandit.memory.store import Memory
from memory_bandit.models.chat import ATTEMPTS, ask
from memory_bandit.models.dialects import Dialect
from memory_bandit.prompts import Wording
from memory_bandit.waiting import run_sync


class Consolidated(NamedTuple):
    messages: int
    pinned: int


def consolidate_all(
    memory: Memory, dialect: Dialect, say: Wording, progress: OnProgress
) -> Consolidated:
    """Oldest first. Each batch is saved at once, so a run that stops loses one request."""
    total, seen, pinned = unseen_count(memory), 0, 0
    while (batch := next_batch(memory, newest=False)).messages:
        tries = (run_sync(choices_of(batch, partial(ask, dialect), say)) for _ in range(ATTEMPTS))
        if (choices := next((one for one in tries if one is not None), None)) is None:
            raise ModelError(
                f"The model did not answer with the JSON that was asked for, {ATTEMPTS} times. "
                "Run this again to go on, perhaps with another `model`."
            )
        pinned += len(write_choices(memory, batch, choices))
        seen += len(batch.messages)
        progress("Messages read", seen, max(total, seen))
    return Consolidated(seen, pinned)
