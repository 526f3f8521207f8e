"""The state of a new thread."""

import logging
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any

from memory_bandit.common.storable import storable
from memory_bandit.definition.agent import Definition
from memory_bandit.memory.note import StartingNote
from memory_bandit.memory.starting_notes import harness_notes
from memory_bandit.migrations.state import current_format
from memory_bandit.prompts import Wording
from memory_bandit.runtime.context import Context, view_of, wording
from memory_bandit.settings import chosen
from memory_bandit.state import Json, Perception, State, ThreadSettings, Turn, no_usage
from memory_bandit.storage.note_tables import warn_if_mistyped, why_no_notes
from memory_bandit.tools.view import View
from memory_bandit.workflows.entries import is_fixed

log = logging.getLogger(__name__)


def initial_state(
    agent: Definition, settings: ThreadSettings, options: Json, caller: Any = None
) -> State:
    """Return a new thread's state, without the starting notes, which need the database."""
    view = View(lang=settings["lang"], seed=settings["seed"], context=caller)
    view = replace(view, declare_subtools=chosen(settings, "declare_subtools"))
    world = agent.task.start(view, storable(options))
    unseen = Perception(places=[], seen={}, poignancy=0, unreflected=[])
    return State(
        format=current_format(),
        settings=settings,
        world=storable(world),
        heard=None,
        status="running",
        reason=None,
        reply=None,
        score=None,
        turns=0,
        usage=no_usage(),
        obligations={"drawn": 0, "met": 0, "given_up": 0},
        schedule=deepcopy(agent.schedule(Wording(settings["lang"]), options)),
        system="",
        authored=None,
        turn=Turn(
            number=0,
            round=0,
            counts=False,
            open=False,
            message=None,
            met=[],
            forced=[],
            privileged_used=[],
            children=0,
            calls_before=0,
            missed=None,
            missed_in_a_row=0,
            asides_in_a_row=0,
        ),
        stack=[],
        entering=None,
        obligation=None,
        calls=[],
        undecided=False,
        doubts=[],
        notice=None,
        news=None,
        held=[],
        receipts=[],
        counters={"draws": 0, "tool_calls": 0, "set_aside": 0},
        learning=None,
        history=[],
        pad={"core": "", "plan": "", "scratchpad": ""},
        compaction={"overflow": False, "retry_above": 0, "fitted": 0},
        model_facts=None,
        declared=None,
        perception=unseen if agent.is_associative(options) else None,
        notes=None,
        ledger=None,
    )


def warn_of_weak_recall(state: State, context: Context) -> None:
    """Warn of an empty bank or a missing embedder, which would only show in worse answers."""
    agent, settings = context.agent, state["settings"]
    if settings["bank"]:
        warn_if_mistyped(context.db, settings["bank"])
    for bank in agent.shared_banks:
        if bank != settings["bank"] and (remark := why_no_notes(context.db, bank)):
            log.warning("shared_banks: %s", remark)
    unchosen = not (context.settings.get("embeddings") or agent.defaults.get("embeddings"))
    entries = (one for flow in state["schedule"]["workflows"].values() for one in flow["bandits"])
    recalls = any(is_fixed(one) and one["tool_name"] == "memory_semantic_search" for one in entries)
    if recalls and settings["bank"] and unchosen and settings["embeddings"] == "none":
        _warn_of_no_embedder()


@cache  # once a process
def _warn_of_no_embedder() -> None:
    log.warning(
        "There is no embedder, so only notes that share a word with the message are recalled. "
        "Set embeddings to local (with the `local` extra), or to none to silence this."
    )


def write_starting_notes(state: State, context: Context) -> str | None:
    """Write the starting notes, and give the new head of the thread's notes."""
    agent, say = context.agent, wording(state)
    memory = context.memory(state)
    of_task = [
        note if isinstance(note, StartingNote) else _starting_note(note)
        for note in agent.task.notes(view_of(state, context))
    ]
    memory.seed(
        [*harness_notes(say), *of_task, *agent.notes], agent.task.keywords.get(say.lang, ())
    )
    return memory.head


def _starting_note(note: Mapping[str, Any]) -> StartingNote:
    return StartingNote(
        note["title"], note["text"], note.get("number"), note.get("read_only", True)
    )
