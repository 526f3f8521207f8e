"""Agents as tools, played by scripts."""

import asyncio
import signal
import threading

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from memory_bandit import Agent, Bank, InputError, View, load_agent
from memory_bandit.errors import ModelError
from memory_bandit.models.failures import FatalModelError, ProviderError
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import list_threads
from memory_bandit.testing import ScriptedModel, call, together
from tests.support.processes import mbw, mbw_json
from tests.support.states import of_type

REPLY = {"main": ["reply"]}


def player(seen):
    """It delegates while it can, then refunds, and answers with the last result."""
    done = [message.text for message in seen.messages if message.type == "tool"]
    if done:
        return " ".join(done)
    for name in {"clerk", "lead"} & set(seen.tools):
        return call(name, task="Refund order 7.")
    return call("refund", yen=500)


class Shop:
    """A boss, a lead below it, and below that a clerk who can refund."""

    def __init__(self, asks=False, **guards):
        self.refunds, self.model = [], ScriptedModel(otherwise=player)

        def refund(yen: int, view: View) -> str:
            why = interrupt("Why?") if asks else view.context
            self.refunds.append((yen, why))
            return f"Refunded {yen}."

        self.clerk = Agent("clerk", tools=[refund], workflows=REPLY, **guards)
        self.lead = Agent("lead", tools=[self.clerk], workflows={"main": ["clerk", "reply"]})
        self.boss = Agent("boss", tools=[self.lead], workflows={"main": ["lead", "reply"]})


def names():
    return [record.name for record in list_threads(shared_database(None))]


def calls(thread="t"):
    return of_type(Agent().ledger(thread), "tool")


def test_a_child_has_a_linked_thread_and_its_parents_context_language_and_bill(run):
    shop = Shop()
    choices = {
        "model": shop.model,
        "context": "kim",
        "lang": "ja",
        "prices": {"input": 1, "output": 10},
    }
    result = run(shop.boss, "Go.", **choices)
    assert (result.reply, shop.refunds) == ("Refunded 500.", [(500, "kim")])
    assert names() == ["t", "t/lead-1", "t/lead-1/clerk-1"]
    assert (result.usage["model_calls"], result.usage["cost"]) == (6, pytest.approx(0.0012))
    (event,) = calls()
    assert (event["thread"], event["usage"]["model_calls"]) == ("t/lead-1", 4)
    assert not of_type(shop.lead.ledger("t/lead-1"), "instruction")[0]["text"].isascii()


def test_the_family_stops_at_the_parents_budget_and_goes_on(run):
    shop = Shop()
    for calls in range(1, 6):
        result = run(shop.boss, "Go." if calls == 1 else None, model=shop.model, max_calls=1)
        assert (result.status, result.usage["model_calls"]) == ("stopped", calls)
    assert "`max_calls`" in result.reason and result.interrupt is None and len(shop.model.seen) == 5
    result = run(shop.boss, model=shop.model, max_calls=1)
    assert (result.reply, result.usage["model_calls"]) == ("Refunded 500.", 6)
    assert len(shop.refunds) == 1


@pytest.mark.parametrize(
    ("decision", "refunds"),
    [("allow", [500]), ({"decision": "edit", "args": {"yen": 5}}, [5]), ("refuse", [])],
)
def test_a_grandchilds_approval_reaches_the_person(run, decision, refunds):
    shop = Shop(approve=["refund"])
    asked = run(shop.boss, "Go.", model=shop.model).approval
    assert (asked["tool"], asked["args"]) == ("refund", {"yen": 500})
    assert asked["thread"] == "t/lead-1/clerk-1" and not shop.refunds
    assert run(shop.boss, model=shop.model).approval == asked
    with pytest.raises(InputError, match="does not fit"):
        run(shop.boss, decision={"decision": "edit", "args": {"yen": "all"}}, model=shop.model)
    assert run(shop.boss, decision=decision, model=shop.model).reply
    assert [yen for yen, _ in shop.refunds] == refunds


def test_a_grandchilds_question_reaches_the_person(run):
    shop = Shop(asks=True)
    assert run(shop.boss, "Go.", model=shop.model).interrupt == "Why?"
    assert run(shop.boss, answer="Broken.", model=shop.model).reply == "Refunded 500."
    assert shop.refunds == [(500, "Broken.")]


def test_a_grandchilds_confirmation_takes_the_users_yes_by_its_own_test(run):
    rule = {"confirm": "Refund {yen} yen?", "accept": lambda message: message == "Aye"}
    shop = Shop(requires={"refund": rule})
    assert run(shop.boss, "Go.", model=shop.model).reply == "Refund 500 yen?"
    assert "question of a child" in mbw("fork", "t", "--turn", 1, "--as", "f", status=2).stderr
    assert run(shop.boss, "Aye", model=shop.model).reply == "Refunded 500."
    assert len(shop.refunds) == 1


@pytest.mark.parametrize(
    "guard", [{"approve": ["refund"]}, {"requires": {"refund": {"confirm": True}}}]
)
def test_a_new_message_abandons_a_waiting_child_without_a_receipt(run, guard):
    shop = Shop(**guard)
    run(shop.boss, "Go.", model=shop.model)
    result = run(shop.boss, "No, wait.", model=ScriptedModel("Hm."), max_calls=1)
    assert [event["outcome"] for event in calls()] == ["unknown"] and not shop.refunds
    assert (result.usage["model_calls"], result.obligations["met"]) == (4, 0)


@pytest.mark.parametrize("abandoned", [False, True])
def test_a_child_takes_no_decision_or_message_but_through_its_parent(run, abandoned):
    shop = Shop(approve=["refund"])
    child = run(shop.boss, "Go.", model=shop.model).approval["thread"]
    if abandoned:
        run(shop.boss, "No, wait.", model=ScriptedModel("Hm."), max_calls=1)
    for given in ({"decision": "allow"}, {"message": "Go on."}):
        with pytest.raises(InputError, match="Answer or resume 't'"):
            shop.clerk.run(thread=child, model=shop.model, **given)
    assert not shop.refunds


@pytest.mark.parametrize("outage", [ModelError("Down."), FatalModelError("Down.")])
def test_a_family_goes_on_where_it_was_after_an_outage_of_its_model(run, outage):
    shop, task = Shop(), {"task": "Refund."}
    model = ScriptedModel(
        call("lead", **task), call("clerk", **task), call("refund", yen=500), outage
    )
    with pytest.raises(ModelError, match="Down"):
        run(shop.boss, "Go.", model=model)
    result = run(shop.boss, model=shop.model)
    assert (result.reply, result.usage["model_calls"]) == ("Refunded 500.", 6)
    assert len(shop.refunds) == 1 and [event["outcome"] for event in calls()] == ["ok"]


def test_a_request_that_only_the_child_had_refused_leaves_the_parent_running(run):
    model = ScriptedModel(call("clerk", task="Refund."), ProviderError("Blocked."), "Sorry.")
    lead = Agent(tools=[Shop().clerk.as_tool], workflows=REPLY)
    assert run(lead, "Go.", model=model).reply == "Sorry."
    assert [(event["name"], event["outcome"]) for event in calls()] == [("clerk", "failed")]


def test_a_child_whose_own_model_has_no_price_is_named(run):
    lead = Agent(tools=[Shop().clerk.as_tool(model=ScriptedModel())], workflows=REPLY)
    with pytest.raises(InputError, match=r"clerk has its own model.*no price is known"):
        run(lead, "Go.", model=ScriptedModel(), prices="1,2", max_cost=1)


def test_children_side_by_side_are_each_asked_about(run):
    shop = Shop(approve=["refund"])
    lead = Agent(tools=[shop.clerk.as_tool(model=shop.model)], parallel=["clerk"], workflows=REPLY)
    model = ScriptedModel(together(*[call("clerk", task="Refund.")] * 2), "Done.")
    first = run(lead, "Go.", model=model).approval
    second = run(lead, decision="allow", model=model).approval
    assert first["id"] != second["id"] and len(shop.refunds) == 1
    with pytest.raises(InputError, match="not the waiting call's"):
        run(lead, decision={"decision": "allow", "id": first["id"]}, model=model)
    assert run(lead, decision="allow", model=model).usage["model_calls"] == 6
    assert len(shop.refunds) == 2


@pytest.mark.parametrize(
    ("script", "choices", "outcome", "cause"),
    [
        (["Hm."] * 9, {}, "failed", "missed"),
        ([ModelError("Down.")], {}, "failed", "Down."),
        ([call("pay")], {"max_calls": 1}, "unknown", "took effect, or may have: pay()"),
    ],
)
def test_a_child_that_does_not_finish_gives_no_receipt(run, script, choices, outcome, cause):
    def pay() -> str:
        return "Paid."

    child = Agent("child", tools=[pay], workflows={"main": ["pay", "reply"]})
    tool = child.as_tool(model=ScriptedModel(script), **choices)
    entry = {"tool_name": "child", "args": {"task": "{message}"}}
    result = run(Agent(tools=[tool], workflows={"main": [entry]}), "Go.", model=ScriptedModel())
    (event,) = calls()
    assert (event["outcome"], result.obligations["met"]) == (outcome, 0) and cause in event[
        "result"
    ]


def test_a_cancel_reaches_the_grandchild_which_then_goes_on():
    started, stopped = [], []

    async def refund(yen: int) -> str:
        started.append(yen)
        try:
            await asyncio.sleep(60 if len(started) == 1 else 0)
        except asyncio.CancelledError:
            stopped.append(yen)
            raise
        return "Refunded."

    async def cancelled():
        task = asyncio.create_task(boss.arun("Go.", thread="t", model=model))
        while not started:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])
        return await boss.arun(thread="t", model=model)

    clerk = Agent("clerk", tools=[refund], idempotent=[refund], workflows=REPLY)
    lead = Agent("lead", tools=[clerk], workflows=REPLY)
    boss, model = Agent(tools=[lead], workflows=REPLY), ScriptedModel(otherwise=player)
    result = asyncio.run(cancelled())
    assert (result.reply, result.usage["model_calls"], stopped) == ("Refunded.", 6, [500])
    assert len(names()) == 3 and [event["outcome"] for event in calls()] == ["ok"]


def test_deleting_reaches_the_children_that_no_fork_shares():
    shop = Shop()
    shop.boss.run("Go.", thread="t", model=shop.model)
    mbw("fork", "t", "--turn", 1, "--as", "fork")
    shop.boss.delete("t")
    shop.boss.run("Go.", thread="t", model=shop.model)
    assert calls()[0]["thread"] == "t/lead-1.2" and len(shop.refunds) == 2
    shop.boss.delete("fork")
    assert names() == ["t", "t/lead-1.2", "t/lead-1.2/clerk-1"]
    shop.boss.delete("t")
    assert names() == []


@pytest.mark.parametrize("share_bank", [True, False])
def test_a_child_may_share_the_bank_and_erasing_reaches_it_either_way(share_bank):
    secret, bank = "The number is ZQ7731904.", Bank("me", embeddings="none")
    note = bank.add("Passport", secret)
    child = Agent("child", workflows={"main": ["memory_new", "reply"]})
    model = ScriptedModel(
        call("child", task=secret), call("memory_new", title="a", text="Tea."), "Ok.", "Ok."
    )
    boss = Agent(tools=[child.as_tool(share_bank=share_bank)], workflows=REPLY)
    boss.run("Go.", thread="t", model=model, bank="me")
    assert len(bank.list()) == 1 + share_bank
    assert bank.erase(note, threads=True) == []
    assert "ZQ7731904" not in str([boss.ledger(name) for name in names()])
    bank.drop(threads=True)
    assert names() == []


def test_inside_a_parent_graph_it_asks_and_streams_nothing_of_the_child():
    shop, config = Shop(approve=["refund"]), {"configurable": {"thread_id": "outer"}}
    outer = StateGraph(MessagesState).add_node("boss", shop.boss.graph(model=shop.model))
    graph = outer.add_edge(START, "boss").compile(InMemorySaver())
    (pause,) = graph.invoke({"messages": ["Go."]}, config)["__interrupt__"]
    assert pause.value["tool"] == "refund"
    chunks = graph.stream(Command(resume="allow"), config, stream_mode="messages", subgraphs=True)
    assert [message.text for _, (message, _) in chunks] == ["Refunded 500."]
    assert len(shop.refunds) == 1


def test_a_child_is_traced_under_its_call(run):
    class Spans(BaseCallbackHandler):
        def on_tool_start(self, tool, *_, **__):
            started.append(tool["name"])

    shop, started = Shop(), []
    run(shop.boss, "Go.", model=shop.model, config={"callbacks": [Spans()]})
    assert started == ["lead", "clerk", "refund"]


def test_outside_an_agent_of_ours_a_wait_is_no_success():
    free, guarded = Shop(), Shop(approve=["refund"])
    assert free.clerk.as_tool(model=free.model).invoke({"task": "Go."}) == "Refunded 500."
    made = {"type": "tool_call", "id": "1", "name": "clerk", "args": {"task": "Go."}}
    answer = asyncio.run(guarded.clerk.as_tool(model=guarded.model).ainvoke(made))
    assert answer.status == "error" and "waits for a person" in answer.text


def test_depth_and_choices_are_checked_at_once():
    agent = Agent("a")
    for _ in range(4):
        agent = Agent("a", tools=[agent])
    with pytest.raises(InputError, match="at most 4 levels"):
        Agent(tools=[agent])
    with pytest.raises(InputError, match="max_cals"):
        agent.as_tool(max_cals=1)


def test_an_agent_file_names_another_and_cannot_name_itself(tmp_path):
    (tmp_path / "helper.yaml").write_text("instructions: You help.\nlang: ja\n")
    (boss := tmp_path / "boss.yaml").write_text("tools: [helper.yaml]\nparallel: helper\n")
    found = mbw_json("check", boss)
    assert (found["children"], found["parallel"]) == (["helper"], ["helper"])
    (tmp_path / "helper.yaml").write_text("tools: [boss.yaml]\n")
    with pytest.raises(InputError, match="delegate to, itself"):
        load_agent(boss)


def test_ctrl_c_stops_children_side_by_side_and_their_calls_are_not_made_again():
    started, released = (
        threading.Barrier(2, lambda: signal.pthread_kill(main, signal.SIGINT)),
        threading.Event(),
    )
    main, refunds, clerks = threading.get_ident(), [], ScriptedModel(otherwise=player)

    def refund(yen: int) -> str:
        refunds.append(yen)
        started.wait(10)
        released.wait(10)
        return "Refunded."

    clerk = Agent("clerk", tools=[refund], workflows=REPLY).as_tool(model=clerks)
    lead = Agent(tools=[clerk], parallel=[clerk], workflows=REPLY)
    model = ScriptedModel(together(*[call("clerk", task="Refund.")] * 2), "Done.")
    with pytest.raises(KeyboardInterrupt):
        lead.run("Go.", thread="t", model=model)
    released.set()
    assert len(clerks.seen) == 2
    assert lead.run(thread="t", model=model).reply == "Done." and len(refunds) == 2
