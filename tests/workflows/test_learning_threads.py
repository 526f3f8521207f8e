"""Learning through the whole graph, with a scripted model."""

import json
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from memory_bandit import Agent, InputError, Progress, Task, ToolResult, View
from memory_bandit.hosting.stored_threads import thread_state
from memory_bandit.runtime import learning as learning_node
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.lessons import read_lessons
from memory_bandit.storage.threads import find_thread
from memory_bandit.storage.transfer import transfer
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from memory_bandit.workflows.learning import merged
from tests.support.postgres import location  # noqa: F401


def water(view: View) -> ToolResult:
    """Water the plants."""
    return ToolResult("Done.", world={"crop": view.world["crop"] + 1})


def hum() -> str:
    """Hum a tune."""
    return "Done."


def trample(view: View) -> ToolResult:
    """Walk on the beds."""
    return ToolResult("Done.", world={"crop": view.world["crop"] - 1})


def garden(*entries, pin="de", reward=lambda world: world["crop"]):
    def weather(view):
        return {"crop": view.world["crop"] + Random(view.seed * 1000 + view.turn).gauss(0, 0.3)}

    task = Task(
        start=lambda view, options: {"crop": 0},
        end_turn=weather,
        progress=lambda world: Progress("running", reward=reward(world)),
    )
    main = {"pin": pin, "bandits": list(entries)}
    return Agent("garden", tools=[water, hum, trample], task=task, workflows={"main": main})


def learning(name, **fields):
    return {"tool_name": name, "learn": True, **fields}


def draws(agent, thread, turns, model=None, **choices):
    """Run; every draw event of the thread so far."""
    model = model or ScriptedModel(otherwise=obediently)
    agent.run(**{"thread": thread, "model": model, "seed": 1, "max_turns": turns, **choices})
    return [e for e in agent.ledger(thread, db=choices.get("db")) if e["type"] == "draw"]


def state_of(thread, db=None):
    database = shared_database(db)
    return thread_state(database, find_thread(database, thread))


def turns_banked(db=None):
    [evidence] = merged(*read_lessons(shared_database(db), "b", "garden")).values()
    return evidence[0][0]


def test_entries_are_ranked_in_the_ledger_and_in_bandit_statistics():
    agent = garden(*map(learning, ["water", "hum", "trample"]))
    drawn = draws(agent, "a", 60, summary_threshold=10**6)
    assert [event["prob"] for event in drawn[:3]] == [0.5] * 3
    helpful, useless, harmful = drawn[-3:]
    assert helpful["learning"]["mean"] > useless["learning"]["mean"] > harmful["learning"]["mean"]
    assert helpful["prob"] > 0.85 and harmful["prob"] < 0.15
    assert helpful["learning"].keys() == {"mean", "sd", "min", "max"}
    assert sum(event["hits"] for event in drawn[90:] if event["tool_name"] == "water") >= 24

    look = call("subtool_do", subtool_name="/sys/bandit_statistics", args_dict={})
    latest = draws(agent, "a", 1, ScriptedModel(look, otherwise=obediently))[-3:]
    [shown] = [e for e in agent.ledger("a") if e.get("name") == "/sys/bandit_statistics"]
    assert json.loads(shown["result"].splitlines()[0])["learning"] == [
        {"workflow": e["workflow"], "tool_name": e["tool_name"], "prob": e["prob"], **e["learning"]}
        for e in latest
    ]


def test_a_stop_and_a_resume_change_no_draw():
    agent = garden(learning("water"))
    draws(agent, "parts", 3)
    assert draws(agent, "parts", 5) == draws(agent, "whole", 8)


@pytest.mark.parametrize(
    ("agent", "choices"),
    [
        (garden({"tool_name": "water", "prob": 0.5}), {}),
        (garden(learning("water", pin="write")), {"learn": True}),
        (garden(learning("water"), pin="wde"), {"learn": True}),
        (garden(learning("water")), {"learn": False}),
        (garden({"tool_name": "reply", "prob": 0.5}), {"learn": True}),
    ],
    ids=["not asked", "write pin", "frozen workflow", "switched off", "reply"],
)
def test_what_does_not_learn_keeps_its_prob_and_stores_nothing(agent, choices):
    drawn = draws(agent, "a", 4, bank="b", **choices)
    assert [(event["prob"], "learning" in event) for event in drawn] == [(0.5, False)] * 4
    assert state_of("a")["learning"] is None
    assert read_lessons(shared_database(), "b", "garden") == []


def test_the_setting_lets_optional_entries_learn_and_the_thread_keeps_it():
    agent = garden({"tool_name": "water", "prob": 0.01}, {"tool_name": "hum"})
    draws(agent, "a", 1, learn=True)
    optional, mandatory = draws(agent, "a", 1)[-2:]
    assert (optional["learning"]["min"], optional["learning"]["max"]) == (0.01, 0.95)
    assert "learning" not in mandatory


def test_dear_calls_outweigh_a_helpful_entry():
    agent = garden(learning("water"))
    assert draws(agent, "a", 25, call_price=5)[-1]["prob"] < 0.15


def edited_by_the_model(**edit):
    agent = garden(learning("water", learn={"min": 0.2, "max": 0.8}), {"tool_name": "hum"})
    draws(agent, "a", 3)
    change = call("subtool_do", subtool_name="/sys/bandit_schedule", args_dict=edit)
    drawn = draws(agent, "a", 2, ScriptedModel(change, otherwise=obediently))
    return [event for event in drawn if event["turn"] == 5 and event["tool_name"] == "water"]


def test_an_edit_within_the_bounds_goes_on_learning():
    [event] = edited_by_the_model(tool_name="water", prob=0.75)
    assert event["learning"]["sd"] > 0 and 0.6 < event["prob"] <= 0.8


def test_an_edit_outside_the_bounds_takes_the_entry_over():
    [event] = edited_by_the_model(tool_name="water", prob=0.9)
    assert event["prob"] == 0.9 and "learning" not in event


def test_an_unscheduled_entry_is_forgotten():
    assert edited_by_the_model(tool_name="water", times=0) == []
    assert state_of("a")["learning"]["evidence"] == {}


@pytest.mark.parametrize("reward", [float("nan"), float("inf"), 1e200, "good"])
def test_a_reward_that_is_no_number_is_refused_before_it_is_banked(reward):
    agent = garden(learning("water"), reward=lambda world: reward if world["crop"] else 0)
    with pytest.raises(InputError, match="reward must be a number"):
        draws(agent, "a", 2, bank="b")
    assert read_lessons(shared_database(), "b", "garden") == []


def test_a_task_without_a_reward_is_pointed_out(caplog):
    draws(garden(learning("water"), reward=lambda world: None), "a", 2)
    assert caplog.text.count("reports no reward") == 1


def test_a_bank_carries_beliefs_over_and_a_thread_reads_them_once(location):  # noqa: F811
    agent, here = garden(learning("water")), {"db": location, "bank": "b"}
    draws(agent, "early", 1, **here)
    draws(agent, "teacher", 20, seed=2, **here)
    assert draws(agent, "late", 1, **here)[0]["prob"] > 0.8
    assert draws(agent, "early", 4, **here) == draws(agent, "alone", 5, db=location, bank="c")


def test_concurrent_threads_lose_no_turn(location):  # noqa: F811
    agent = garden(learning("water"))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: draws(agent, name, 3, db=location, bank="b"), "xyz"))
    assert turns_banked(location) == 9


def test_a_step_that_runs_again_is_banked_once(location, monkeypatch):  # noqa: F811
    agent, add_lesson = garden(learning("water")), learning_node.add_lesson
    draws(agent, "a", 2, db=location, bank="b")

    def dies_after_writing(*arguments):
        add_lesson(*arguments)
        raise RuntimeError("killed")

    with monkeypatch.context() as patched, pytest.raises(RuntimeError, match="killed"):
        patched.setattr(learning_node, "add_lesson", dies_after_writing)
        draws(agent, "a", 1, db=location)
    assert turns_banked(location) == 3
    assert len(draws(agent, "a", 2, db=location)) == turns_banked(location) == 4


def test_a_fork_banks_only_its_own_turns():
    agent, db = garden(learning("water")), shared_database()
    draws(agent, "a", 4, bank="b")
    fork_thread(db, find_thread(db, "a"), 3, "fork")
    draws(agent, "fork", 2, seed=2)
    assert turns_banked() == 6


def test_copying_carries_what_was_learned_once(location):  # noqa: F811
    agent = garden(learning("water"))
    draws(agent, "a", 3, bank="b")
    transfer(shared_database(), shared_database(location))
    assert turns_banked(location) == 3
    draws(agent, "a", 2, db=location)
    transfer(shared_database(), shared_database(location))
    assert turns_banked(location) == 5


def test_a_chat_agent_learns_across_threads_of_one_turn():
    task = Task(
        start=lambda view, options: {"crop": 0},
        progress=lambda world: Progress("waiting", reward=world["crop"]),
    )
    agent = Agent(tools=[water], task=task, workflows={"main": [learning("water"), "reply"]})
    for seed in range(12):
        agent.run(
            "Hello",
            thread=f"t{seed}",
            seed=seed,
            bank="b",
            model=ScriptedModel(otherwise=obediently),
        )
    assert next(e for e in agent.ledger("t11") if e["type"] == "draw")["prob"] > 0.8
