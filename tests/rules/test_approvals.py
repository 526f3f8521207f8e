import sqlite3
from functools import partial
from typing import Annotated
from uuid import uuid4

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command
from pydantic import AfterValidator, Field

from memory_bandit import InputError
from memory_bandit.hosting.stored_threads import thread_config
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id
from memory_bandit.testing import ScriptedModel, call, together
from tests.rules.shop import LOOK, LOOKED_UP, REFUND, ran, shop, stopped
from tests.support.states import of_type


def test_a_decision_cannot_land_on_a_call_that_replaced_an_undecided_one():
    agent = shop(approve=["refund"])
    model = ScriptedModel(REFUND, call("refund", order_id=666), REFUND, "Done.")
    first = agent.run("Refund 7.", thread="t", model=model).approval
    second = agent.run("No, 666.", thread="t", model=model).approval
    for stale in ("allow", {"decision": "allow", "id": first["id"]}):
        with pytest.raises(InputError, match=f"666.*{second['id']}"):
            agent.run(thread="t", decision=stale, model=model)
    graph = agent.graph(shared_database().checkpointer(), model=model)
    asked = graph.invoke(Command(resume="allow"), thread_config(thread_id("t")))["__interrupt__"]
    assert asked[0].value["id"] == second["id"] and ran(agent) == []
    agent.run(thread="t", decision={"decision": "refuse", "id": second["id"]}, model=model)
    assert agent.run(thread="t", decision="allow", model=model).reply.startswith(
        "Done.\n\nNot done"
    )


def test_nobody_is_asked_about_a_call_that_a_rule_stops():
    agent = shop(LOOKED_UP, approve=["refund"])
    assert agent.run("Go.", model=ScriptedModel(REFUND, "Sorry.")).reply.startswith(
        "Sorry.\n\nNot done"
    )


def test_an_edited_call_is_checked_again_and_the_ledger_keeps_both():
    agent, model = shop(LOOKED_UP, approve=["refund"]), ScriptedModel(LOOK, REFUND, "Sorry.")
    agent.run("Go.", thread="t", model=model)
    agent.run(thread="t", model=model, decision={"decision": "edit", "args": {"order_id": 8}})
    [approval] = of_type(agent.ledger("t"), "approval")
    assert (approval["asked"], approval["args"]) == ({"order_id": 7}, {"order_id": 8})
    assert (ran(agent), stopped(agent)) == (["lookup"], ["refund"])


def test_a_rule_that_was_added_while_a_call_waited_stops_it():
    model = ScriptedModel(REFUND, "Sorry.")
    shop(approve=["refund"]).run("Go.", thread="t", model=model)
    stricter = shop(LOOKED_UP, approve=["refund"])
    assert stricter.run(thread="t", model=model, decision="allow").reply.startswith(
        "Sorry.\n\nNot done"
    )
    assert ran(stricter) == []


@pytest.mark.parametrize(("approve", "done"), [(["refund"], ["edit"]), (["refund", "edit"], [])])
def test_a_person_is_asked_once_under_alternatives(approve, done):
    agent = shop(main=["refund OR edit", "reply"], approve=approve)
    model = ScriptedModel(REFUND, REFUND, call("edit"), "Done.")
    agent.run("Go.", thread="t", model=model)
    assert agent.run(thread="t", model=model, decision="refuse").approval is None
    assert ran(agent) == done


def test_approval_is_decided_when_the_call_is_due():
    model = ScriptedModel(together(call("edit"), REFUND))
    shop(approve="edit").run("Go.", thread="t", model=model)
    stricter = shop(approve=["edit", "refund"])
    assert stricter.run(thread="t", decision="allow", model=model).approval["tool"] == "refund"
    assert ran(stricter) == ["edit"]


@pytest.mark.parametrize("decision", ["allow", "edit"])
def test_what_is_shown_is_what_runs(decision):
    runs = []

    def purge(
        cents: Annotated[int, AfterValidator(lambda dollars: dollars * 100)],
        days: int,
        key: Annotated[str, Field(default_factory=lambda: uuid4().hex)],
        for_good: bool = True,
    ) -> str:
        runs.append({"cents": cents, "days": days, "key": key, "for_good": for_good})
        return "Removed."

    agent = shop(tools=[purge], approve="purge")
    model = ScriptedModel(call("purge", cents=2, days="7"), "Done.")
    shown = agent.run("Go.", thread="t", model=model).approval["args"]
    assert shown == {"cents": 200, "days": 7, "key": shown["key"], "for_good": True}
    edit = {"args": (shown := shown | {"days": 8})} if decision == "edit" else {}
    agent.run(thread="t", decision={"decision": decision, **edit}, model=model)
    assert runs == [shown]


def test_an_approval_does_not_cover_a_default_that_changed_meanwhile():
    def refund(order_id: int, amount: int = 9000) -> str:
        return "Refunded."

    shop(approve="refund").run("Go.", thread="t", model=ScriptedModel(REFUND))
    changed = shop(tools=[refund], approve="refund")
    again = changed.run(thread="t", decision="allow", model=ScriptedModel()).approval
    assert again["args"]["amount"] == 9000 and ran(changed) == []


@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
@pytest.mark.parametrize("saver", ["memory", "ours", "sqlite"])
@pytest.mark.parametrize("depth", [1, 2])
def test_a_parent_graph_that_is_run_again_does_not_repeat_its_last_decision(
    depth, saver, durability
):
    def refund(order_id: int) -> str:
        refunds.append(order_id)
        return "Refunded."

    refunds, model = [], ScriptedModel(REFUND, call("refund", order_id=666), "Done.")
    graph = shop(tools=[refund], approve="refund").graph(model=model)
    savers = {
        "memory": InMemorySaver,
        "ours": shared_database().checkpointer,
        "sqlite": lambda: SqliteSaver(sqlite3.connect(":memory:", check_same_thread=False)),
    }
    for checkpointer in [None, savers[saver]()][-depth:]:
        parent = StateGraph(MessagesState).add_node("clerk", graph).add_edge(START, "clerk")
        graph = parent.compile(checkpointer)
    run = partial(graph.invoke, config=thread_config("t"), durability=durability)
    for given in ({"messages": ["Refund 7."]}, Command(resume="allow"), None):
        [asked] = run(given)["__interrupt__"]
    assert (refunds, asked.value["args"]) == ([7], {"order_id": 666})
    assert run(Command(resume="allow"))["messages"][-1].text == "Done." and refunds == [7, 666]
