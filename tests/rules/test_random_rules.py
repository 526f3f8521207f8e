"""Random and contrary scripts under random rules, with timeouts, cancels, kills and forks."""

import asyncio
import random
import re
from collections import Counter
from functools import partial

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from memory_bandit import Agent, InputError
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import find_thread
from memory_bandit.testing import ScriptedModel, call, together
from tests.rules.judge import judge
from tests.rules.random_rules import random_requires
from tests.rules.world import FAULTS, GIVEN_CODE, NAMES, Deed, Killed, World

QUESTION = re.compile(r"Run (\S+) on (\d), (\d) and (\w+)\?")


def random_agent(rng, world):
    while True:
        requires = random_requires(rng, [*NAMES, "a OR b", "reply"])
        for name in rng.sample(NAMES, rng.choice([0, 0, 1, 2])):
            confirm = {"confirm": f"Run {name} on {{x}}, {{y}} and {{code}}?"}
            requires.setdefault(name, []).append(confirm)
        sources = [None, ["user"], ["user", *NAMES]]
        guards = {
            "requires": requires,
            "approve": rng.sample(NAMES, rng.randrange(3)),
            "grounded": {
                n: {"code": rng.choice(sources)} for n in rng.sample(NAMES, rng.randrange(3))
            },
        }
        entries = [
            {"tool_name": rng.choice([*NAMES, "a OR b"]), "prob": rng.choice([1, 0.5])},
            {"tool_name": rng.choice(NAMES), "args": {"x": rng.randrange(3)}, "prob": 0.4},
        ]
        main = [*rng.sample(entries, rng.randrange(3)), rng.choice(["reply"] * 3 + ["reply OR c"])]
        try:
            agent = Agent(
                tools=list(map(world.tool, NAMES[:3])),
                subtools={"/d": [world.tool(NAMES[3])]},
                workflows={"main": main},
                task=world.task(),
                max_result=100,
                **guards,
            )
        except InputError as error:
            assert "wait for each other" in str(error)
        else:
            return agent, guards


def player(rng, world, guarded):
    contrary = rng.random() < 0.4

    def one_call(name, codes):
        args = {"x": rng.choice([0, 1, 2, "0", "2"])}
        args |= {"y": rng.randrange(3)} if rng.random() < 0.3 else {}
        args |= {"code": rng.choice(codes)} if rng.random() < 0.4 else {}
        if rng.random() < 0.3:
            return call("subtool_do", subtool_name=name, args_dict=args)
        return call(name, **args)

    def play(seen):
        world.land_some()
        if seen.wants_summary or rng.random() < 0.3:
            return f"Text {rng.randrange(3)}."
        owed = [name for item in seen.owed for name in item.split(" OR ") if name != "reply"]
        liked = [key.split()[0] for key in guarded if key != "reply"] if contrary else owed
        codes = [GIVEN_CODE, "X1", "X2", *re.findall(r'"new":"(R\d+)"', seen.text)[-1:]]
        names = (rng.choice(liked * 2 + NAMES) for _ in range(rng.randint(1, 3)))
        reply = together(*(one_call(name, codes) for name in names))
        return reply.model_copy(update={"content": rng.choice(["", "", "Beside 0.", "Beside 1."])})

    return play


class OwnThread:
    def __init__(self, agent, world, name, choices):
        self.agent, self.world, self.name = agent, world, name
        self.choices = choices | {"on_event": world.on_event}

    def runs(self, message=None, decision=None):
        given = {"thread": self.name, "decision": decision, **self.choices}
        return partial(self.agent.run, message, **given), partial(self.agent.arun, message, **given)

    def standing(self):
        result = self.agent.result(self.name)
        return result.approval, result.status in ("stopped", "failed")

    def fork(self, rng):
        result, db = self.agent.result(self.name), shared_database()
        if result.status != "waiting" or result.approval:
            return False
        turn = rng.choice([result.turns, *self.ended])
        self.name = fork_thread(db, find_thread(db, self.name), turn, f"{self.name}f").name
        self.world.log[:] = self.world.at_turn_end[turn]
        self.world.told = self.agent.result(self.name).reply or ""
        return True

    @property
    def ended(self):
        return [e["turn"] for e in self.agent.ledger(self.name) if e["type"] == "turn_end"]


class InParentGraph:
    def __init__(self, agent, world, name, choices):
        node = agent.graph(**choices)
        node.template.on_event = world.on_event  # at once, where the parent's stream would lag
        parent = StateGraph(MessagesState).add_node("clerk", node).add_edge(START, "clerk")
        self.graph = parent.compile(InMemorySaver())
        self.config = {"configurable": {"thread_id": name}}

    def runs(self, message=None, decision=None):
        given = {"messages": [message]} if message else decision and Command(resume=decision)
        invokes = self.graph.invoke, self.graph.ainvoke
        return [partial(invoke, given, self.config, durability="sync") for invoke in invokes]

    def standing(self):
        snapshot = self.graph.get_state(self.config)
        [task] = snapshot.tasks or [None]
        inner = task and self.graph.get_state(task.state)
        asked = [one.value for one in (inner.interrupts if inner else ())]
        waits = asked and asked[0]["type"] == "approval" and inner.tasks[0].name == "approve"
        return asked[0] if waits else None, bool(task)

    def fork(self, rng):
        return False


def run_once(rng, world, blocking, awaited):
    async def cancellable():
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(awaited())

        def cancel(then):
            task.cancel()
            loop.call_later(0.02, then)

        world.cancel = partial(loop.call_soon_threadsafe, cancel)
        await task

    world.cancel, killed = None, False
    try:
        blocking() if rng.random() < 0.5 else asyncio.run(cancellable())
    except Killed:
        killed = True
    except asyncio.CancelledError:
        assert world.faults[-1] == "cancel"
    world.after_a_run(killed)


def decide(rng, world, waiting):
    edit = {"x": rng.randrange(3)}
    decision = rng.choice(["allow", "allow", "edit", "refuse"])
    if decision != "refuse":
        args = waiting["args"] if decision == "allow" else {"y": 0, "code": GIVEN_CODE} | edit
        world.log.append(Deed("approved", waiting["tool"], args))
    return {"decision": decision, "id": waiting["id"], "args": edit if decision == "edit" else None}


def play_one(seed, monkeypatch):
    rng = random.Random(seed)
    world, counts = World(rng), Counter()
    monkeypatch.setattr("memory_bandit.tools.adapters.limits.value_within", world.run_with_a_fault)
    agent, guards = random_agent(rng, world)
    model = ScriptedModel(otherwise=player(rng, world, guards["requires"]))
    choices = {"model": model, "seed": seed, "summary_threshold": 600, "max_calls": 3}
    kind = InParentGraph if seed % 3 == 2 else OwnThread
    thread, step = kind(agent, world, f"t{seed}", choices), {"message": f"Use {GIVEN_CODE}."}
    for _ in range(16):
        world.has_new_message, world.told = "message" in step, ""
        run_once(rng, world, *thread.runs(**step))
        (waiting, unfinished), step = thread.standing(), {"message": "More."}
        if waiting and rng.random() < 0.85:
            step = {"decision": decide(rng, world, waiting)}
            counts["edits"] += step["decision"]["decision"] == "edit"
        elif unfinished and rng.random() < 0.7:
            step = {}
        elif rng.random() < 0.3:
            judge(world.log, **guards)
            counts["forks"] += thread.fork(rng)
        if (asked := QUESTION.findall(world.told)) and not unfinished and rng.random() < 0.8:
            step = {"message": "Yes."}
            for name, x, y, code in asked:
                world.log.append(Deed("confirmed", name, {"x": int(x), "y": int(y), "code": code}))
    world.after_a_run(killed=True)
    counts["summaries"] = sum(seen.wants_summary for seen in model.seen)
    counts[kind.__name__] = 1
    return counts + Counter(world.faults) + judge(world.log, **guards)


@pytest.mark.parametrize(
    "seeds", [range(6), pytest.param(range(6, 400), marks=pytest.mark.slow)], ids=str
)
def test_nothing_breaks_a_rule_and_nothing_that_keeps_them_is_stopped(seeds, monkeypatch):
    counts = Counter()
    for seed in seeds:
        try:
            counts += play_one(seed, monkeypatch)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error
    print(dict(counts))
    thrown = {"went ahead", "stopped", "approved", "edits", "forks", "summaries", "InParentGraph"}
    thrown |= {"confirmed", "after", "at_most"}
    thrown |= {"where", "not_after", "per", "of", "since", "check"} if len(seeds) > 100 else set()
    assert thrown | set(FAULTS) <= counts.keys()
