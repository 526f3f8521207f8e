"""Associative memory's part in `begin_turn`: perceive, retrieve, and call for a reflection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from memory_bandit.common.validation import validated
from memory_bandit.definition.task import Briefing
from memory_bandit.errors import InputError
from memory_bandit.memory.associative.attention import (
    Associative,
    Sighting,
    attend,
    live_note,
    related,
    write_event,
)
from memory_bandit.memory.associative.spatial import Event, Tile, extended
from memory_bandit.memory.search.hits import Hit, snippet
from memory_bandit.memory.store import Memory
from memory_bandit.prompts import Wording
from memory_bandit.runtime.context import Context, view_of, wording
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Json, Perception
from memory_bandit.workflows.entries import workflow_id
from memory_bandit.workflows.reflection import reflecting_first, without_trigger

MAX_IN_VIEW = 10_000
UNREFLECTED_KEPT = 100
EVENTS_TO_REFLECT_ON, THOUGHTS_TO_REFLECT_ON = 8, 3


def perceive(
    update: UpdateBuilder, context: Context, briefing: Briefing
) -> tuple[Briefing, Json | None]:
    """Add what came to mind to the briefing, and give the ledger's event if anything was new."""
    state, options = update.state, context.agent.associative
    if not (before := state["perception"]):
        return briefing, None
    if (schedule := without_trigger(state["schedule"])) != state["schedule"]:
        update.set(schedule=schedule)
    if options is None or not briefing.counts:
        return briefing, None

    tiles, sightings = _checked(context.agent.task.perceive(view_of(state, context)))
    noticed, seen = attend(sightings, before["seen"], state["turn"]["number"], options)
    memory, say = context.memory(state), wording(state)
    new = {write_event(memory, sighting, options): sighting.event for sighting in noticed}
    retrieved = _within(options.retrieval_size, related(memory, new), memory, say)
    memory.count_hits(retrieved)
    after = Perception(
        places=extended(before["places"], tiles),
        seen=seen,
        poignancy=before["poignancy"] + sum(event.poignancy for event in new.values()),
        unreflected=[*before["unreflected"], *new][-UNREFLECTED_KEPT:],
    )
    update.set(perception=after, notes=memory.head)
    reflect = bool(new) and _is_past_threshold(after, options)
    if reflect:
        update.set(
            schedule=reflecting_first(schedule, workflow_id(briefing.workflow)),
            perception={**after, "poignancy": 0, "unreflected": []},
        )

    new_places = len(_addresses(after) - _addresses(before))
    if not (new or new_places):
        return briefing, None
    text = say(
        "associative.briefing",
        new_places=new_places,
        noticed=[_line(key, snippet(event.text)) for key, event in new.items()],
        retrieved=list(retrieved.values()),
        heading=say("associative.reflect_on"),
        material=_material(memory, after) if reflect else [],
    )
    return _with_text(briefing, text), {
        "noticed": list(new),
        "retrieved": list(retrieved),
        "new_places": new_places,
        "poignancy": after["poignancy"],
        "reflect": reflect,
    }


def _checked(in_view: object) -> tuple[list[Tile], list[Sighting]]:
    """Check the tiles and events that a task returned. Dicts do as well as the classes."""
    if isinstance(in_view, str | Mapping) or not isinstance(in_view, Iterable):
        kind = type(in_view).__name__
        raise InputError(f"Task.perceive must return a list of tiles and events, not {kind}.")
    tiles: list[Tile] = []
    sightings: list[Sighting] = []
    for index, item in enumerate(in_view):
        place = ("Task.perceive()", index)
        if isinstance(item, Tile) or (isinstance(item, Mapping) and "address" in item):
            tiles.append(tile := validated(Tile, item, place))
            sightings += [Sighting(event, tile.address, tile.distance) for event in tile.events]
        else:
            sightings.append(Sighting(validated(Event, item, place)))
        if max(len(tiles), len(sightings)) > MAX_IN_VIEW:
            raise InputError(f"Task.perceive gave more than {MAX_IN_VIEW:,} tiles or events.")
    return tiles, sightings


def _within(size: int, hits: Sequence[Hit], memory: Memory, say: Wording) -> dict[str, str]:
    """Return the lines of the best hits, by id, as far as they fit in `size` characters."""
    lines = {}
    for hit in hits:
        later = memory.get(hit.note.superseded_by) if hit.note.superseded_by else None
        line = say(
            "associative.recalled",
            line=_line(hit.note.id, hit.snippet),
            turn=hit.note.turn,
            later=later and _line(later.id, snippet(later.text)),
        )
        size -= len(line) + 1
        if size < 0:
            break
        lines[memory.shown(hit.note).id] = line
        if later:
            memory.shown(later)
    return lines


def _is_past_threshold(perception: Perception, options: Associative) -> bool:
    threshold = options.reflection_threshold
    return threshold is not None and perception["poignancy"] >= threshold


def _material(memory: Memory, perception: Perception) -> list[str]:
    """Pick the most poignant events since the last reflection, and the latest thoughts."""
    newest_first = filter(None, (live_note(memory, key) for key in perception["unreflected"][::-1]))
    holding = (note for note in newest_first if not note.superseded_by)
    events = sorted(holding, key=lambda note: -(note.poignancy or 1))
    notes = events[:EVENTS_TO_REFLECT_ON] + memory.recent(THOUGHTS_TO_REFLECT_ON, ["thought"])
    return [_line(note.id, snippet(note.text)) for note in map(memory.shown, notes)]


def _addresses(perception: Perception) -> set[str]:
    return {place["address"] for place in perception["places"]}


def _line(key: str, text: str) -> str:
    return f"[{key}] {text}"


def _with_text(briefing: Briefing, text: str) -> Briefing:
    """Add text to a briefing. Its short form does without it, since the notes have it."""
    short = briefing.text if briefing.short is None else briefing.short
    return replace(briefing, text=f"{briefing.text}\n{text}".strip(), short=short)
