"""What a thread's children did, and theirs in turn."""

from collections import deque

from memory_bandit.graph.stored_threads import thread_events, thread_result
from memory_bandit.narration.phrasing import dollars
from memory_bandit.report.rounds import without_place
from memory_bandit.state import Json
from memory_bandit.storage.children import children_of
from memory_bandit.storage.database import Database
from memory_bandit.storage.threads import ThreadRecord, thread_record

MAX_CHILDREN = 200
_SHOWN = ("turn_start", "rule", "approval", "tool", "verdict", "reply", "failure", "turn_end")


def children_data(db: Database, parent: ThreadRecord) -> Json:
    """The nearest come first, and are the ones that are kept past the limit."""
    found, waiting = list[ThreadRecord](), deque([parent])
    while waiting:
        records = filter(
            None, (thread_record(db, id) for id in children_of(db, waiting.popleft().id))
        )
        own = sorted(records, key=lambda record: record.created)
        found += own
        waiting += own
    return {"total": len(found), "shown": [_child(db, one) for one in found[:MAX_CHILDREN]]}


def _child(db: Database, record: ThreadRecord) -> Json:
    result, events = thread_result(db, record), thread_events(db, record)
    has_answered = result.status == "waiting" and events and events[-1]["type"] == "turn_end"
    asks = any("confirms" in event for event in events[-2:])
    return {
        "thread": record.name,
        "agent": record.agent,
        "status": "done" if has_answered and not asks else result.status,
        "usage": result.usage,
        "cost_text": None if (cost := result.usage["cost"]) is None else dollars(cost),
        "events": [without_place(event) for event in events if event["type"] in _SHOWN],
    }
