"""Edits and forks at breakpoints, as Studio makes them."""

import asyncio
from copy import deepcopy

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from memory_bandit import InputError, load_agent
from memory_bandit.graph.machine import NODES
from memory_bandit.storage.connect import shared_database
from memory_bandit.testing import ObedientModel, ScriptedModel, state_before
from tests.rules.shop import LOOKED_UP, REFUND, shop

CONFIG = {"configurable": {"thread_id": "t"}}
HELLO = {"messages": ["Hello."]}
NAMES = [node.__name__ for node in NODES]
CONFIRMED = {"refund": {"confirm": True}}
MAYBE = {"tool_name": "edit", "prob": 0}


def graph_of(agent, model=None):
    return agent.graph(InMemorySaver(), model=model or ObedientModel(), seed=0)


def called(graph, given=None, config=CONFIG):
    events = list(graph.stream(given, config, stream_mode="custom"))
    assert graph.get_state(CONFIG).values["reply"]
    return [event["name"] for event in events if event["type"] == "tool" and event["ok"]]


def main_of(schedule):
    return schedule["workflows"]["workflow:main"]["bandits"]


@pytest.mark.parametrize(
    ("agent", "lacks"),
    [
        (load_agent("maze"), {"check_rules", "confirm", "approve"}),
        (shop(LOOKED_UP), {"confirm", "approve"}),
        (shop(LOOKED_UP, approve="refund"), {"confirm"}),
        (shop(CONFIRMED, approve="refund"), set()),
    ],
)
def test_a_graph_holds_only_the_nodes_that_its_agent_can_reach(agent, lacks):
    drawn = agent.graph().get_graph()
    assert set(NAMES) - drawn.nodes.keys() == lacks


def test_every_step_can_be_forked_with_its_own_output():
    graph = graph_of(shop(LOOKED_UP, ["lookup", "refund", "reply"]))
    graph.invoke(HELLO, CONFIG)
    steps = [one for one in graph.get_state_history(CONFIG) if one.tasks]
    for snapshot in steps:
        [task] = snapshot.tasks
        fork = graph.update_state(snapshot.config, task.result, as_node=task.name)
        output = graph.invoke(None, fork)
        assert (output["reply"], output["obligations"]["met"]) == ("The answer.", 3), task.name
    assert {one.next[0] for one in steps} >= set(NAMES) - {"confirm", "approve", "summarize"}


@pytest.mark.parametrize("paused_before", [None, "sample_bandit", "run_tool", "enforce"])
def test_an_edit_as_any_node_is_refused_or_the_thread_goes_on(paused_before):
    graph = graph_of(shop(CONFIRMED, ["lookup", "reply"], approve="refund"))
    graph.invoke(HELLO, CONFIG, interrupt_before=paused_before and [paused_before])
    snapshot, taken = graph.get_state(CONFIG), []
    for node in NAMES:
        try:
            fork = graph.update_state(snapshot.config, {"pad": snapshot.values["pad"]}, node)
        except InputError as error:
            assert f"could not go on after {node}" in str(error)
            continue
        taken.append(node)
        graph.invoke(None, fork)
        assert graph.invoke(HELLO, CONFIG)["reply"] == "The answer.", node
    assert 0 < len(taken) < len(NAMES)


@pytest.mark.parametrize("node", ["push_workflow", "sample_bandit"])
def test_odds_that_are_edited_before_the_draw_apply_to_it(node):
    graph = graph_of(shop(main=[MAYBE, "reply"]))
    graph.invoke(HELLO, CONFIG, interrupt_before=[node])
    schedule = deepcopy(graph.get_state(CONFIG).values["schedule"])
    main_of(schedule)[0]["prob"] = 1.0
    graph.update_state(CONFIG, {"schedule": schedule})
    assert called(graph) == ["edit"]


@pytest.mark.parametrize("entry", ["check", {"tool_name": "check", "prob": "100%"}])
def test_a_short_entry_gets_its_defaults_and_what_was_drawn_is_not_drawn_again(entry):
    graph = graph_of(shop(main=["lookup", "reply"]))
    graph.invoke(HELLO, CONFIG, interrupt_before=["call_model"])
    schedule = deepcopy(graph.get_state(CONFIG).values["schedule"])
    main_of(schedule).insert(1, entry)
    graph.update_state(CONFIG, {"schedule": schedule})
    assert called(graph) == ["lookup", "check"]


def test_a_message_can_be_edited_at_the_first_breakpoint():
    graph = graph_of(shop(), model := ScriptedModel("Hi."))
    graph.invoke(HELLO, CONFIG, interrupt_before=["begin_turn"])
    [message] = graph.get_state(CONFIG).values["messages"]
    graph.update_state(CONFIG, {"messages": [message.model_copy(update={"content": "Goodbye."})]})
    assert graph.invoke(None, CONFIG)["reply"] == "Hi."
    assert "Goodbye." in model.seen[0].text and "Hello." not in model.seen[0].text


def test_a_call_that_is_edited_after_its_approval_waits_again():
    graph = graph_of(shop(approve="refund"), ScriptedModel(REFUND))
    graph.invoke(HELLO, CONFIG)
    graph.invoke(Command(resume="allow"), CONFIG, interrupt_before=["run_tool"])
    [allowed] = graph.get_state(CONFIG).values["calls"]
    graph.update_state(CONFIG, {"calls": [allowed | {"args": {"order_id": 666}}]})
    [asked] = graph.invoke(None, CONFIG)["__interrupt__"]
    assert asked.value["args"]["order_id"] == 666


@pytest.mark.parametrize("awaited", [False, True])
def test_a_decision_at_an_earlier_approval_is_the_one_that_counts(awaited):
    graph = graph_of(shop(approve="refund"), ScriptedModel(REFUND, "Done.", "Not done."))
    graph.invoke(HELLO, CONFIG)
    asked = graph.get_state(CONFIG).config
    assert called(graph, Command(resume="allow")) == ["refund"]
    again = {"input": Command(resume="refuse"), "config": asked, "stream_mode": "custom"}
    events = asyncio.run(graph.ainvoke(**again)) if awaited else graph.invoke(**again)
    assert [event["outcome"] for event in events if event["type"] == "tool"] == ["stopped"]


def test_the_nodes_of_a_confirmation_can_be_forked_with_their_own_output():
    graph = graph_of(shop(CONFIRMED), ScriptedModel(REFUND, otherwise="Done."))
    graph.invoke(HELLO, CONFIG, interrupt_before=["confirm"])
    for given in (None, {"messages": ["Yes."]}):
        graph.invoke(given, CONFIG, interrupt_after=["begin_turn"])
        _, before = graph.get_state_history(CONFIG, limit=2)
        graph.update_state(before.config, before.tasks[0].result, as_node=before.tasks[0].name)
    assert called(graph) == ["refund"]


def test_an_events_stream_is_not_cut_off_by_a_limit_on_steps():
    async def listen():
        return [one async for one in graph.astream_events(HELLO, CONFIG)]

    graph = graph_of(shop(main=[{"tool_name": "edit"}, "check"] * 3 + ["reply"]))
    assert asyncio.run(listen())[-1]["data"]["output"]["reply"] == "The answer."
    assert len(list(graph.get_state_history(CONFIG))) > 25


def test_state_before_takes_the_tasks_options():
    options = {"map": "#####\n#S.G#\n#####"}
    state = state_before(load_agent("maze"), "call_model", options=options, model="baseline")
    assert len(state["step"]["picture"].splitlines()) == 3


def test_an_edit_of_the_world_redraws_the_picture_and_the_stack_is_in_each_step():
    graph = load_agent("maze").graph(InMemorySaver(), model="baseline", embeddings="none", seed=1)
    config = {"configurable": {"thread_id": "t"}}
    graph.invoke({"options": {"quiz": False}}, config, interrupt_after=["push_workflow"])
    state = graph.get_state(config).values
    assert state["step"]["text"].endswith("stack: workflow:main")
    graph.update_state(config, {"world": state["world"] | {"position": [7, 2]}})
    graph.invoke(None, config, interrupt_before=["instruct"])
    assert graph.get_state(config).values["step"]["picture"].splitlines()[2].index("▼") == 7


def test_changing_a_snapshots_history_changes_nothing_until_it_is_written(tmp_path):
    saver, config = shared_database().checkpointer(), {"configurable": {"thread_id": "t"}}
    graph = load_agent("maze").graph(saver, model="baseline", embeddings="none", seed=1)
    graph.invoke({"options": {"quiz": False}}, config, interrupt_before=["call_model"])
    history = graph.get_state(config).values["history"]
    history[0]["text"] = "Edited."
    assert graph.get_state(config).values["history"] != history
    graph.update_state(config, {"history": history})
    saver.forget_tips()
    assert graph.get_state(config).values["history"] == history
