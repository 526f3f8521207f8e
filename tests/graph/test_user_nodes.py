"""Nodes of the user's, in the whole graph. The models are scripts."""

import asyncio
import sys
import time

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt

from memory_bandit import Agent, InputError, MemoryBanditError, Node, NodeResult, Progress, Task
from memory_bandit.state import NODE_NAMES
from memory_bandit.testing import ObedientModel, ScriptedModel, call, run_node, state_before
from tests.support.processes import mbw
from tests.support.states import of_type

CONFIG = {"configurable": {"thread_id": "t"}}


def look() -> str:
    return "Seen."


def agent_with(*nodes, **more):
    return Agent(tools=[look], workflows={"main": ["look", "reply"]}, nodes=nodes, **more)


def giving(place, name="mine", **fields):
    return Node(lambda view: NodeResult(**fields), name=name, **place)


EVERYWHERE = [{side: node} for node in NODE_NAMES for side in ("before", "after")]


@pytest.mark.parametrize(
    "place",
    [
        one if index % 3 == 0 else pytest.param(one, marks=pytest.mark.slow)
        for index, one in enumerate(EVERYWHERE)
    ],
    ids=str,
)
def test_a_node_runs_at_every_place_and_the_turn_goes_as_before(place):
    def count(view):
        runs = view.world.get("runs", 0) + 1
        return NodeResult(world={"runs": runs}, tell="Be brief.", event={"run": runs})

    rules = {"approve": ["look"], "requires": {"look": {"confirm": True}}}
    agent, model = agent_with(Node(count, **place), **rules), ObedientModel()
    choices = {"thread": "t", "model": model}
    agent.run("Go.", **choices)
    agent.run("Yes", **choices)
    result = agent.run(decision="allow", **choices)
    runs = [event["data"]["run"] for event in of_type(agent.ledger("t"), "custom")]
    assert (result.status, result.obligations["met"]) == ("waiting", 2)
    assert runs == [*range(1, result.world.get("runs", 0) + 1)]
    assert bool(runs) == ("summarize" not in place.values())


def test_nodes_keep_their_order_and_may_name_each_other(run):
    order = []

    def named(name, **place):
        async def note(view):
            order.append(name)

        return Node(note, name=name, **place)

    first, last = {"after": "begin_turn"}, {"before": "begin_turn"}
    nodes = [named("c", **first), named("e", **first), named("d", after="c"), named("a", **last)]
    more = [named("b", **last), named("d2", after="c")]
    run(agent_with(*nodes, *more), "Go.", model=ObedientModel())
    assert order == [*"abcd", "d2", "e"]


def test_a_text_reaches_the_next_request_and_never_parts_a_call_from_its_result(run):
    model = ScriptedModel(call("look"), "Done.")
    run(agent_with(giving({"before": "run_tool"}, tell="Wrap up.")), "Go.", model=model)
    *_, asked, result, told = model.seen[1].messages
    assert (asked.type, result.type) == ("ai", "tool") and "Wrap up." in told.text
    assert "Wrap up." not in model.seen[0].text


def test_it_cannot_forge_a_receipt(run):
    def forge(view):
        view.world["receipts"] = [{"name": "look", "ok": True}]
        return NodeResult(world=view.world, event={"type": "tool", "name": "look", "ok": True})

    agent = agent_with(Node(forge, before="enforce"), requires={"reply": {"after": "look"}})
    result = run(agent, "Go.", model=ScriptedModel(otherwise="I looked."))
    assert (result.reply, result.obligations["met"]) == (None, 0)
    assert not of_type(agent.ledger("t"), "tool")


@pytest.mark.parametrize("place", [{"after": "check_rules"}, {"before": "run_tool"}], ids=str)
def test_a_call_is_judged_on_the_world_that_a_node_has_left(run, place):
    rule = {"check": lambda args, view: "Closed." if view.world.get("closed") else None}
    agent = agent_with(giving(place, world={"closed": True}), requires={"look": rule})
    run(agent, "Go.", model=ScriptedModel(call("look"), otherwise="Hm."))
    assert [event["outcome"] for event in of_type(agent.ledger("t"), "tool")] == ["stopped"]


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: time.sleep(1), "tool_timeout"),
        (lambda: {"receipts": []}, "must return a NodeResult"),
        (lambda: NodeResult(world=[]), "must be a dict"),
        (lambda: sys.exit(3), "SystemExit"),
    ],
)
def test_a_fault_stops_the_run_with_the_nodes_name_and_the_thread_resumes(run, fault, told):
    faults = [fault]
    node = Node(lambda view: faults.pop()() if faults else None, name="audit", after="run_tool")
    agent, model = agent_with(node, tool_timeout=0.3), ObedientModel()
    with pytest.raises(MemoryBanditError, match=f"The node audit.*{told}"):
        run(agent, "Go.", model=model)
    assert "audit" in agent.result("t").reason
    assert run(agent, model=model).obligations["met"] == 2
    assert len(of_type(agent.ledger("t"), "tool")) == 1


def test_a_stop_is_saved_and_a_resume_goes_on_after_it(run):
    agent = agent_with(giving({"after": "run_tool"}, stop="Look at this.", world={"seen": True}))
    result = run(agent, "Go.", model=ObedientModel())
    assert (result.status, result.reason, result.world) == (
        "stopped",
        "Look at this.",
        {"seen": True},
    )
    result = run(agent, model=ObedientModel())
    assert (result.status, result.reason, result.obligations["met"]) == ("waiting", None, 2)


def test_a_stop_between_the_turns_of_a_game_holds(run):
    game = Task(progress=lambda world: Progress("running"))
    agent = agent_with(giving({"after": "end_turn"}, stop="Enough."), task=game)
    assert [run(agent, model=ObedientModel()).turns for _ in range(2)] == [1, 2]


@pytest.mark.parametrize("as_child", [False, True])
@pytest.mark.parametrize("place", [{"after": "run_tool"}, {"before": "begin_turn"}], ids=str)
def test_it_may_ask_a_question(run, place, as_child):
    def ask(view):
        return NodeResult(event=answers.append(interrupt("Why?")))

    agent, answers = agent_with(Node(ask, **place)), []
    if as_child:
        agent = Agent("boss", tools=[agent], workflows={"main": ["agent", "reply"]})
    assert run(agent, "Go.", model=ObedientModel()).interrupt == "Why?"
    assert run(agent, answer="So.", model=ObedientModel()).reply and answers == ["So."]


def test_its_text_is_no_source_for_a_made_up_value():
    def refund(order: int) -> str:
        return "Refunded."

    node = giving({"before": "call_model"}, tell="Do not guess 4471.")
    agent = Agent(tools=[refund], grounded=["refund"], workflows={"main": ["reply"]}, nodes=[node])
    agent.run("Go.", thread="t", model=ScriptedModel(call("refund", order=4471), "No."))
    assert of_type(agent.ledger("t"), "tool")[0]["outcome"] == "stopped"


def test_a_text_that_does_not_fit_the_window_causes_no_endless_summaries():
    agent = agent_with(giving({"before": "call_model"}, tell="Be brief. " * 2000))
    assert agent.run("Go.", model=ObedientModel(), context_window=4000).reply


def test_a_fork_has_what_a_node_did_after_the_turn():
    count = Node(lambda view: NodeResult(world={"n": view.turn}), name="count", after="end_turn")
    chat = agent_with(count).thread(model=ObedientModel())
    for _ in range(2):
        chat.step("Go.")
    assert (chat.fork(1).result.status, chat.fork(1).result.world) == ("waiting", {"n": 1})


def test_its_answer_may_become_the_world(run):
    ask = Node(
        lambda view: NodeResult(world={"said": interrupt("Why?")}), name="ask", after="run_tool"
    )
    assert run(agent := agent_with(ask), "Go.", model=ObedientModel()).interrupt == "Why?"
    assert run(agent, answer="So.", model=ObedientModel()).world == {"said": "So."}


def test_the_graph_has_it_and_pauses_and_is_edited_there():
    agent = agent_with(giving({"before": "call_model"}, event=1))
    graph = agent.graph(InMemorySaver(), model=ObedientModel(), embeddings="none")
    assert ("mine", "call_model") in {(e.source, e.target) for e in graph.get_graph().edges}
    graph.invoke({"messages": ["Go."]}, CONFIG, interrupt_before=["mine"])
    graph.update_state(CONFIG, {"pad": {"plan": "Look first."}})
    assert graph.get_state(CONFIG).next == ("mine",)
    updates = asyncio.run(graph.ainvoke(None, CONFIG, stream_mode="updates"))
    assert updates[0]["mine"]["step"]["text"] == "mine: 1" and "end_turn" in updates[-1]


def test_a_thread_that_is_paused_at_a_lost_node_goes_on():
    with pytest.raises(MemoryBanditError):
        broken = Node(lambda view: 1 / 0, name="gone", after="run_tool")
        agent_with(broken).run("Go.", thread="t", model=ObedientModel())
    assert "gone" in mbw("threads", "--json").stdout
    assert agent_with().run(thread="t", model=ObedientModel()).obligations["met"] == 2


def test_run_node_runs_it():
    agent = agent_with(giving({"before": "call_model"}, tell="Hurry.", event={"n": 1}))
    update = run_node(agent, "mine", state_before(agent, "mine", "Go."))
    assert update["to_tell"] == ["Hurry."] and update["events"][0]["data"] == {"n": 1}


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        (lambda: [Node(lambda view: None, before="enforce")], "a `name`"),
        (lambda: [giving({})], "either `before` or `after`"),
        (lambda: [giving({"before": "call_modle"})], "the nearest is 'call_model'"),
        (lambda: [giving({"before": "enforce"}, "enforce")], "is taken"),
        (lambda: [giving({"before": "enforce"})] * 2, "is taken"),
        (lambda: [Node(look, before="enforce")], "view"),
        (lambda: [look], "must be a Node"),
    ],
)
def test_a_mistake_is_named_at_once(nodes, problem):
    with pytest.raises(InputError, match=problem):
        agent_with(*nodes())
