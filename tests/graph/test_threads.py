"""Resuming, forking and approving, through the whole graph."""

import asyncio

import pytest
from langchain_core.runnables import ensure_config
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from memory_bandit import Agent, InputError, load_agent
from memory_bandit.hosting.stored_threads import (
    set_values,
    snapshot_of,
    thread_config,
    thread_state,
)
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import find_thread
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import obediently
from tests.support.states import of_type

NESTED = {
    "main": [{"tool_name": "workflow_do", "arg": "outer"}, "reply"],
    "outer": [{"tool_name": "workflow_do", "arg": "inner"}, "memory_read"],
    "inner": [{"tool_name": "memory_new", "times": 2}],
}


def obedient(*replies):
    return ScriptedModel(*replies, otherwise=obediently)


def test_an_interruption_at_any_event_resumes_to_the_same_ledger():
    agent = Agent(workflows=NESTED)
    agent.run("Hi.", thread="whole", model=obedient(), seed=1)
    whole = agent.ledger("whole")
    for stop in range(len(whole)):
        events = iter(range(len(whole)))

        def interrupt(_, events=events, stop=stop):
            if next(events) == stop:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            agent.run("Hi.", thread=f"t{stop}", model=obedient(), seed=1, on_event=interrupt)
        agent.run(thread=f"t{stop}", model=obedient())
        assert agent.ledger(f"t{stop}") == whole


def test_a_fork_has_that_moment_exactly_and_leaves_the_original_alone():
    maze, db, game = load_agent("maze"), shared_database(), {"seed": 2, "options": {"quiz": False}}
    maze.run(thread="a", max_turns=6, **game)
    maze.run(thread="until-3", max_turns=3, **game)
    original = maze.ledger("a")
    fork = thread_state(db, fork_thread(db, find_thread(db, "a"), 3, "b"))
    then = thread_state(db, find_thread(db, "until-3"))
    assert all(fork[key] == then[key] for key in ("world", "schedule", "pad", "history", "ledger"))

    maze.run(thread="b", max_turns=3)
    assert maze.ledger("b") == maze.ledger("a") == original


def test_a_thread_keeps_its_settings_and_its_overrides():
    agent = Agent(workflows={"main": ["subwork_done", "reply"]})
    agent.run("a", thread="t", model=obedient(), lang="ja", seed=5)
    agent.run("b", thread="t", model=obedient(), seed=6)
    model = obedient()
    assert agent.run("c", thread="t", model=model).seed == 6
    assert "呼んでください" in model.seen[0].messages[-1].text
    with pytest.raises(InputError, match="began with no bank"):
        agent.run("d", thread="t", model=model, bank="other")
    with pytest.raises(InputError, match="belongs to the agent"):
        load_agent("maze").run(thread="t")


@pytest.fixture
def shop():
    paid = []

    def pay(amount: int) -> str:
        paid.append(amount)
        return "paid"

    return Agent(tools=[pay], approve=["pay"], workflows={"main": ["reply"]}), paid


def test_each_gated_call_waits_for_its_own_decision(shop):
    agent, paid = shop
    payments = together(*(call("pay", amount=amount) for amount in (1, 2, 3)))
    result = agent.run("Pay.", thread="t", model=obedient(payments))
    assert result.status == "waiting"
    assert result.approval == {"tool": "pay", "args": {"amount": 1}, "id": result.approval["id"]}
    assert agent.run(thread="t", model=obedient()).approval == result.approval
    for decision in ("allow", "refuse", {"decision": "edit", "args": {"amount": 30}}):
        result = agent.run(thread="t", model=obedient(), decision=decision)
    assert (paid, result.reply) == (
        [1, 30],
        "The answer.\n\nNot done, because it was declined: pay(amount=2).",
    )
    with pytest.raises(InputError, match="waiting for a decision"):
        agent.run(thread="t", model=obedient(), decision="allow")


def test_a_slip_in_an_edit_leaves_the_call_waiting(shop):
    agent, paid = shop
    agent.run("Pay.", thread="t", model=obedient(call("pay", amount=1)))
    with pytest.raises(InputError, match=r"pay\(amount: integer\)"):
        agent.run(thread="t", model=obedient(), decision={"decision": "edit", "args": {"amont": 2}})
    agent.run(thread="t", model=obedient(), decision="allow")
    assert paid == [1]


def test_a_person_who_refuses_an_owed_call_is_not_asked_again():
    agent = Agent(approve=["memory_new"], workflows={"main": ["memory_new", "reply"]})
    agent.run("Hi.", thread="t", model=obedient())
    result = agent.run(thread="t", model=obedient(), decision="refuse")
    assert (result.approval, result.reply) == (None, None)
    assert "a person refused it" in result.reason


def test_a_new_message_answers_the_open_call_without_running_it(shop):
    agent, paid = shop
    agent.run("Pay.", thread="t", model=obedient(call("pay", amount=1)))
    model = obedient()
    result = agent.run("Wait, no.", thread="t", model=model)
    assert [message.type for message in model.seen[0].messages[-3:]] == ["ai", "tool", "human"]
    assert (paid, result.obligations) == ([], {"drawn": 2, "met": 1, "given_up": 1})


def test_moving_the_notes_head_keeps_a_waiting_call(shop):
    agent, paid = shop
    agent.run("Pay.", thread="t", model=obedient(call("pay", amount=1)))
    db = shared_database()
    record = find_thread(db, "t")
    set_values(db, record, {"notes": thread_state(db, record)["notes"]})
    assert [task.name for task in snapshot_of(db, record.id).tasks] == ["approve"]
    agent.run(thread="t", model=obedient(), decision="allow")
    assert paid == [1]


def test_async_runs_share_one_database_at_once():
    async def lookup() -> str:
        await asyncio.sleep(0)
        return "found"

    agent = Agent(tools=[lookup], workflows={"main": ["lookup", "reply"]})

    async def main():
        return await asyncio.gather(*(agent.arun("Hi.", model=obedient()) for _ in range(6)))

    results = asyncio.run(main())
    assert {result.reply for result in results} == {"The answer."}
    assert of_type(agent.ledger(results[0].thread), "tool")[0]["result"] == "found"


def test_the_graph_works_inside_a_parent_graph_with_approval(shop):
    agent, paid = shop
    model = obedient("Hello.", call("pay", amount=4))
    parent = StateGraph(MessagesState).add_node("clerk", agent.graph(model=model))
    parent = parent.add_edge(START, "clerk").compile(InMemorySaver())
    config = thread_config("1")
    parent.invoke({"messages": [("user", "I am Kim.")]}, config)
    assert parent.invoke({"messages": [("user", "Pay.")]}, config)["__interrupt__"]
    said = parent.invoke(Command(resume="allow"), config)["messages"]
    assert [message.text for message in said] == ["I am Kim.", "Hello.", "Pay.", "The answer."]
    assert "I am Kim." in model.seen[-1].text
    assert paid == [4]


def test_the_graph_runs_without_a_checkpointer():
    graph = Agent(workflows={"main": ["memory_new", "reply"]}).graph(model=obedient())
    assert graph.invoke({"messages": "Hi."})["reply"] == "The answer."


@pytest.mark.parametrize(
    "given",
    [
        {"messages": [{"role": "wizard", "content": "x"}]},
        {"messages": [("assistant", "x")]},
        {"messages": "  "},
        {"messages": "x" * 1_000_001},
        {"options": {"new": 1}, "messages": "x"},
        {"world": {}},
        "hello",
        Command(goto="end_turn"),
        Command(update={"stack": 3}),
        Command(update={"history": [{"kind": "result", "round": 1, "text": "", "message": {}}]}),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(given):
    graph = Agent(workflows={"main": ["reply"]}).graph(InMemorySaver(), model=obedient())
    config = thread_config("1")
    graph.invoke({"messages": "Hi."}, config)
    before = graph.get_state(config)
    with pytest.raises(InputError):
        graph.invoke(given, config)
    assert graph.get_state(config) == before


def test_a_tool_inherits_no_limit_on_concurrency():
    def limit() -> str:
        return f"limit: {ensure_config().get('max_concurrency')}"

    agent = Agent(tools=[limit], workflows={"main": ["limit"]})
    agent.run("Hi.", thread="t", model=obedient())
    assert of_type(agent.ledger("t"), "tool")[0]["result"] == "limit: None"
