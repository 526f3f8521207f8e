"""The graph, `Policy.check`, the middleware and a replay agree, call for call, on random rules."""

import asyncio
import random
from collections import Counter

import pytest
from langchain.agents import create_agent
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver

from memory_bandit import Agent, InputError, Policy
from memory_bandit.agents.agent import definition_of
from memory_bandit.evaluation.replay import Replay
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import find_thread
from memory_bandit.testing import ScriptedModel, call, together
from tests.rules.random_rules import random_requires
from tests.support.states import of_type

NAMES = ["a", "b", "c", "d"]


def tools_logging_to(ran):
    def tool(name):
        def run(x: int, number: int, y: int = 0) -> dict:
            ran.add(number)
            if number % 5 == 0:
                raise ToolException("No.")
            if number % 7 == 0:
                raise TimeoutError
            return {"x": x, "end": True}

        return StructuredTool.from_function(
            run, name=name, description=name, handle_tool_error=True
        )

    return list(map(tool, NAMES))


def agent_with(requires, ran):
    return Agent(tools=tools_logging_to(ran), requires=requires, workflows={"main": ["reply"]})


def random_turns(rng):
    numbers = iter(range(1, 100))

    def one_call():
        args = {"x": rng.choice([0, 1, 2, "2"])} | rng.choice([{}, {"y": rng.randrange(3)}])
        return call(rng.choice(NAMES), number=next(numbers), **args)

    def reply():
        return together(*(one_call() for _ in range(rng.randint(1, 3))))

    return [[reply(), reply(), "Done."] for _ in range(3)]


def in_the_graph(requires, turns, thread):
    agent = agent_with(requires, ran := set())
    for replies in turns:
        agent.run("Go.", thread=thread, model=ScriptedModel(*replies))
    return ran, agent.ledger(thread)


def in_the_middleware(requires, turns, awaited):
    model = ScriptedModel(*(reply for replies in turns for reply in replies))
    middleware, ran = [Policy(requires).middleware()], set()
    agent = create_agent(
        model, tools_logging_to(ran), middleware=middleware, checkpointer=InMemorySaver()
    )
    for _ in turns:
        given = {"messages": ["Go."]}, {"configurable": {"thread_id": "t"}}
        asyncio.run(agent.ainvoke(*given)) if awaited else agent.invoke(*given)
    return ran


def checked(requires, ledger):
    policy, past, reasons = Policy(requires, tools_logging_to(set())), [], {}
    for event in of_type(ledger, "tool"):
        name, args, turn = event["name"], event["args"], event["turn"]
        if found := policy.check(name, args, past, turn=turn):
            reasons[args["number"]] = found
        past.append({key: event[key] for key in ("name", "args", "result", "outcome", "turn")})
    return reasons


def replayed(requires, thread):
    db, replay = shared_database(), Replay(definition_of(agent_with(requires, set())))
    verdicts = replay.verdicts(db, find_thread(db, thread))
    return {
        one["args"]["number"]: (one["shadow"], one["reasons"]) for one in verdicts if one["rules"]
    }


def recorded(ledger):
    events = of_type(ledger, "rule")
    return {one["args"]["number"]: (one.get("shadow", False), one["reasons"]) for one in events}


@pytest.mark.parametrize(
    "seeds", [range(8), pytest.param(range(8, 300), marks=pytest.mark.slow)], ids=str
)
def test_all_four_give_the_same_verdicts(seeds):
    counts = Counter()
    for seed in seeds:
        rng = random.Random(seed)
        requires, turns = random_requires(rng, [*NAMES, "a OR b"], NAMES), random_turns(rng)
        try:
            ran, ledger = in_the_graph(requires, turns, f"t{seed}")
        except InputError as error:
            assert "wait for each other" in str(error)
            continue
        stops = {n: reasons for n, (shadow, reasons) in recorded(ledger).items() if not shadow}
        assert not ran & stops.keys() and len(ran) + len(stops) == len(of_type(ledger, "tool"))
        assert checked(requires, ledger) == stops, seed
        assert replayed(requires, f"t{seed}") == recorded(ledger), seed
        assert in_the_middleware(requires, turns, awaited=seed % 2) == ran, seed

        # In shadow mode everything runs, and what is recorded is what enforcing would have said.
        shadow, enforced = (
            {key: [rule | {"mode": mode} for rule in rules] for key, rules in requires.items()}
            for mode in ("shadow", "enforce")
        )
        all_ran, ledger = in_the_graph(shadow, turns, f"s{seed}")
        assert all_ran == ran | stops.keys()
        assert recorded(ledger) == {n: (True, r) for n, r in checked(enforced, ledger).items()}, (
            seed
        )
        counts.update(ran=len(ran), stopped=len(stops), shadowed=len(recorded(ledger)))
    print(dict(counts))
    assert min(counts.values()) > 10
