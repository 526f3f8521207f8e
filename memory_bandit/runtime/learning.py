"""Set a learning entry's odds before its draw, and update them when a turn ends."""

import logging

from memory_bandit.common.storable import storable
from memory_bandit.definition.task import Progress
from memory_bandit.errors import InputError
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Bandit, Json, Learning, State
from memory_bandit.storage.lessons import Pupil, add_lesson, read_lessons
from memory_bandit.workflows.learning import (
    after_draw,
    after_turn,
    learner,
    merged,
    still_scheduled,
)
from memory_bandit.workflows.sampling import draw

MAX_REWARD = 1e15

log = logging.getLogger(__name__)


def draw_entry(
    update: UpdateBuilder, context: Context, workflow_id: str, bandit: Bandit
) -> tuple[int, Json]:
    """Return how many of the entry's draws come up, and their odds for the ledger."""
    state, times = update.state, bandit["times"]
    seed, counter = state["settings"]["seed"], state["counters"]["draws"]
    if learner(state, workflow_id, bandit) is None:
        return draw(bandit["prob"], times, seed, counter), {"prob": bandit["prob"]}
    learning = state["learning"] or _starting_point(state, context)
    found = learner({**state, "learning": learning}, workflow_id, bandit)
    assert found is not None
    hits = draw(found.prob, times, seed, counter)
    update.set(learning=after_draw(learning, found.key, hits, times * found.prob))
    return hits, {"prob": found.prob, "learning": found.figures(), "entry": found.key}


def learn_from_turn(update: UpdateBuilder, context: Context, progress: Progress) -> None:
    state = update.state
    if not (before := state["learning"]):
        return
    notes = context.record(state["ledger"]).notes
    calls = state["usage"]["model_calls"] - state["turn"]["calls_before"]
    learning, lesson = after_turn(before, _reward(progress), calls, notes.wrote, notes.read)
    update.set(learning={**learning, "evidence": still_scheduled(learning["evidence"], state)})
    if lesson and (bank := state["settings"]["bank"]):
        pupil = Pupil(bank, context.agent.name, context.thread_id)
        # The ledger's head names this step: it is the same if the step runs again after a kill.
        add_lesson(context.db, pupil, state["ledger"] or "", lambda own: merged(own, lesson))


def _starting_point(state: State, context: Context) -> Learning:
    """Read what the bank has learned. A thread does that only once."""
    reward = _reward(context.agent.task.progress(storable(state["world"])))
    if reward is None:
        log.warning(
            "The task reports no reward. Until it does, learning sees only what calls cost."
        )
    bank = state["settings"]["bank"]
    lessons = read_lessons(context.db, bank, context.agent.name) if bank else []
    return Learning(
        reward=reward or 0.0, luck={}, evidence=still_scheduled(merged(*lessons), state)
    )


def _reward(progress: Progress) -> float | None:
    reward = storable(progress.score if progress.reward is None else progress.reward)
    if reward is None:
        return None
    # One NaN would spoil the evidence for good, a whole bank's too.
    if not (isinstance(reward, int | float) and abs(reward) <= MAX_REWARD):
        raise InputError(
            f"The task's reward must be a number within ±{MAX_REWARD:g}: {reward!r:.50}"
        )
    return float(reward)
