"""Gathers what a report shows, from the database alone."""

from collections import deque

from memory_bandit.common.text import dollars, score_text
from memory_bandit.hosting.stored_threads import snapshot_of, thread_events, thread_result
from memory_bandit.memory.store import Memory
from memory_bandit.state import Json
from memory_bandit.storage.children import children_of
from memory_bandit.storage.database import Database
from memory_bandit.storage.ledger import read_events
from memory_bandit.storage.requests import requests_in
from memory_bandit.storage.threads import ThreadRecord, thread_record
from memory_bandit.views.report.notes import notes_data
from memory_bandit.views.report.rounds import (
    replay_data,
    requests_data,
    split_rounds,
    without_place,
)
from memory_bandit.views.report.tallies import entry_records, rule_records


def thread_contents(db: Database, record: ThreadRecord) -> Json:
    # A thread that failed in its first step has settings at most.
    state = snapshot_of(db, record.id).values
    settings = state.get("settings", {})
    result = thread_result(db, record)
    header = result.summary() | {
        "agent": record.agent,
        "created": record.created,
        "lang": settings.get("lang", "en"),
        "bank": settings.get("bank"),
        "score_text": score_text(result.score),
        "cost_text": None if (cost := result.usage["cost"]) is None else dollars(cost),
    }
    events = read_events(db, record.id, state.get("ledger"))
    # Opened without the bank, so that nothing of it can reach the page but through the ledger.
    own = Memory(db, thread=record.id, head=state.get("notes")).notes()
    turn = state.get("turn", {}).get("number", 0)
    notes = notes_data(own, split_rounds(events), turn, has_bank=header["bank"] is not None)
    children = children_data(db, record, events)
    return {"header": header, "notes": notes, "children": children, **ledger_contents(events)}


def ledger_contents(events: list[Json]) -> Json:
    rounds = split_rounds(events)
    tables: Json = {"entries": entry_records(rounds), "rules": rule_records(rounds)}
    tallies = {name: list(map(vars, rows)) for name, rows in tables.items()}
    return replay_data(rounds) | requests_data(requests_in(events)) | tallies


MAX_CHILDREN = 200
_SHOWN = (
    "turn_start",
    "rule",
    "approval",
    "tool",
    "verdict",
    "reply",
    "notice",
    "failure",
    "turn_end",
)


def children_data(db: Database, parent: ThreadRecord, events: list[Json]) -> Json:
    """Gather a thread's children for its report, nearest first, up to the limit."""
    found, waiting = list[ThreadRecord](), deque([parent])
    while waiting:
        records = filter(
            None, (thread_record(db, id) for id in children_of(db, waiting.popleft().id))
        )
        own = sorted(records, key=lambda record: record.created)
        found += own
        waiting += own
    shown = [_child(db, one) for one in found[:MAX_CHILDREN]]
    # A child whose call has ended waits for nothing any more, and nor do its own children.
    ended = _children_that_ended(events)
    for child, record in zip(shown, found, strict=False):
        ended |= _children_that_ended(child["events"])
        if record.name in ended:
            below = children_of(db, record.id)
            ended |= {one.name for one in found if one.id in below}
            child["status"] = "left unfinished" if child["status"] == "waiting" else child["status"]
    return {"total": len(found), "shown": shown}


def _children_that_ended(events: list[Json]) -> set[str]:
    return {one["thread"] for one in events if one["type"] == "tool" and "thread" in one}


def _child(db: Database, record: ThreadRecord) -> Json:
    result, events = thread_result(db, record), thread_events(db, record)
    asks = result.approval or result.confirmation or result.interrupt is not None
    return {
        "thread": record.name,
        "agent": record.agent,
        "status": "done" if result.status == "waiting" and not asks else result.status,
        "usage": result.usage,
        "cost_text": None if (cost := result.usage["cost"]) is None else dollars(cost),
        "events": [without_place(event) for event in events if event["type"] in _SHOWN],
    }
