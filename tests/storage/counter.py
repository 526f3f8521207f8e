"""A small graph that uses storage as the engine does: two steps a turn, a ledger and notes."""

import random
from typing import TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from memory_bandit.storage.ledger import append_events, read_events
from memory_bandit.storage.note_tables import ADD_REVISION
from memory_bandit.storage.threads import register_thread, thread_id

TABLES = ("checkpoints", "snapshots", "ledger", "threads", "note_revisions")


class State(TypedDict, total=False):
    until: int
    ask_at: int | None
    word: str
    turn: int
    turn_end: int
    history: list[str]
    ledger: str
    notes: str


class Counter:
    def __init__(self, db, name):
        self.db, self.id = db, thread_id(name)
        self.record = register_thread(db, self.id, name, "counter", "counter.yaml")
        self.config = {"configurable": {"thread_id": self.id}}
        builder = StateGraph(State).add_sequence([("work", self._work), ("end", self._end)])
        builder.add_edge(START, "work")
        builder.add_conditional_edges("end", lambda s: END if s["turn"] >= s["until"] else "work")
        self.graph = builder.compile(checkpointer=db.checkpointer())

    def run(self, until, word="a", ask_at=None, config=None):
        start = {"until": until, "word": word, "ask_at": ask_at}
        self.graph.invoke(start, config or self.config, durability="sync")
        return self

    def resume(self, answer=None):
        self.graph.invoke(answer, self.config, durability="sync")
        return self

    def state(self):
        return self.graph.get_state(self.config).values

    def history(self):
        return list(self.graph.get_state_history(self.config))

    def end_of(self, turn):
        return next(self.graph.get_state_history(self.config, filter={"turn_end": turn})).config

    def said(self):
        return [event["said"] for event in read_events(self.db, self.id, self.state()["ledger"])]

    def count(self, table):
        return self.db.rows(f"SELECT count(*) FROM {table} WHERE thread_id = ?", [self.id])[0][0]

    def _work(self, state):
        turn = state.get("turn", 0) + 1
        said = f"{interrupt('word?') if turn == state['ask_at'] else state['word']}{turn}"
        self.db.execute(ADD_REVISION, (self.id, said, state.get("notes"), "", "{}"))
        return {
            "turn": turn,
            "history": [*state.get("history", []), random.Random(said).randbytes(100).hex()],
            "ledger": append_events(self.db, self.id, state.get("ledger"), [{"said": said}]),
            "notes": said,
        }

    def _end(self, state):
        return {"turn_end": state["turn"]}
