import pytest
from langgraph.types import Command

from memory_bandit import InputError
from memory_bandit.agents.threads import thread_config
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id
from memory_bandit.testing import ScriptedModel, call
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
    assert agent.run(thread="t", decision="allow", model=model).reply == "Done."


def test_nobody_is_asked_about_a_call_that_a_rule_stops():
    agent = shop(LOOKED_UP, approve=["refund"])
    assert agent.run("Go.", model=ScriptedModel(REFUND, "Sorry.")).reply == "Sorry."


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
    assert stricter.run(thread="t", model=model, decision="allow").reply == "Sorry."
    assert ran(stricter) == []


@pytest.mark.parametrize(("approve", "done"), [(["refund"], ["edit"]), (["refund", "edit"], [])])
def test_a_person_is_asked_once_under_alternatives(approve, done):
    agent = shop(main=["refund OR edit", "reply"], approve=approve)
    model = ScriptedModel(REFUND, REFUND, call("edit"), "Done.")
    agent.run("Go.", thread="t", model=model)
    assert agent.run(thread="t", model=model, decision="refuse").approval is None
    assert ran(agent) == done
