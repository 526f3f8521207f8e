"""Gathers what a report shows, from the database alone."""

from memory_bandit.graph.stored_threads import snapshot_of, thread_result
from memory_bandit.memory.store import Memory
from memory_bandit.narration.phrasing import dollars, score_text
from memory_bandit.report.children import children_data
from memory_bandit.report.entry_records import entry_records
from memory_bandit.report.notes import notes_data
from memory_bandit.report.rounds import replay_data, split_rounds
from memory_bandit.report.rule_records import rule_records
from memory_bandit.state import Json
from memory_bandit.storage.database import Database
from memory_bandit.storage.ledger import read_events
from memory_bandit.storage.threads import ThreadRecord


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
    children = children_data(db, record)
    return {"header": header, "notes": notes, "children": children, **ledger_contents(events)}


def ledger_contents(events: list[Json]) -> Json:
    rounds = split_rounds(events)
    tables: Json = {"entries": entry_records(rounds), "rules": rule_records(rounds)}
    return replay_data(rounds) | {name: list(map(vars, rows)) for name, rows in tables.items()}
