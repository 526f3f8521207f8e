"""An agent whose world is a script of what is in view, turn by turn."""

from memory_bandit import Agent, Briefing, Progress, Task
from memory_bandit.hosting.stored_threads import thread_state
from memory_bandit.memory.store import Memory
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import find_thread
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently

REFLECT = "/associative/write_reflection"


def watcher(*views, main=("express_thought",), **options):
    task = Task(
        start=lambda view, _: {"turn": 0},
        brief=lambda view: Briefing(f"Turn {view.turn}."),
        perceive=lambda view: views[view.turn - 1],
        end_turn=lambda view: {"turn": view.turn},
        progress=lambda world: Progress("done" if world["turn"] == len(views) else "running"),
    )
    return Agent(task=task, workflows={"main": list(main)}, associative=options or True)


def reflect(thought, evidence, **more):
    arguments = {"thought": thought, "evidence": evidence, **more}
    return call("subtool_do", subtool_name=REFLECT, args_dict=arguments)


class Run:
    def __init__(self, agent, *replies, message=None, model=None, thread="t", **choices):
        self.model = model or ScriptedModel(*replies, otherwise=obediently)
        self.result = agent.run(message, thread=thread, model=self.model, seed=0, **choices)
        self.ledger = agent.ledger(thread, db=choices.get("db"))
        db = shared_database(choices.get("db"))
        record = find_thread(db, thread)
        self.state = thread_state(db, record)
        self.memory = Memory(
            db, thread=record.id, head=self.state["notes"], bank=choices.get("bank")
        )

    def events(self, kind):
        return [event for event in self.ledger if event["type"] == kind]

    def per_turn(self, field):
        return {event["turn"]: event[field] for event in self.events("perception")}

    def briefing(self, turn):
        return next(e["briefing"] for e in self.events("turn_start") if e["turn"] == turn)

    def calls(self, name):
        return [event for event in self.events("tool") if event["name"] == name]

    def notes(self, kind):
        return [note for note in self.memory.notes() if note.kind == kind]
