"""Approvals on a condition and by staff, buttons, and the author's own test for a yes."""

import asyncio
import re

import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from memory_bandit import InputError, MemoryBanditError, Policy, ToolResult, load_agent
from memory_bandit.testing import ScriptedModel, call
from tests.rules.shop import LOOK, REFUND, TOOLS, ran, shop
from tests.support.states import of_type

WAITS = "Not done yet, because it waits for our staff to decide: refund(order_id=7, amount=1)."
CONFIG = {"configurable": {"thread_id": "t"}}


async def is_large(args, view):
    return args["amount"] > 100


@pytest.mark.parametrize("condition", ["args.amount > 100", is_large])
@pytest.mark.parametrize("amount", [100, 101])
def test_a_person_decides_on_a_condition(condition, amount):
    model = ScriptedModel(call("refund", order_id=7, amount=amount), "Done.")
    result = shop({"refund": {"approve": condition}}).run("Go.", model=model)
    assert bool(result.approval) == (amount > 100) == (result.reply is None)


@pytest.mark.parametrize("condition", ["result.paid > 1", lambda args, view: 1 / 0])
def test_a_person_decides_if_the_condition_cannot_be_worked_out(condition):
    agent = shop({"refund": {"after": "lookup", "approve": condition}})
    assert agent.run("Go.", model=ScriptedModel(LOOK, REFUND)).approval


def test_outside_a_graph_an_approval_is_a_reason_to_stop():
    policy = Policy({"refund": {"confirm": True, "approve": "args.amount > 1"}}, TOOLS)
    large = "refund", {"order_id": 7, "amount": 2}
    assert policy.check(*large, confirmed=True) == ["A person must approve this call."]
    assert policy.check(*large, confirmed=True, approved=True) == []
    with pytest.raises(InputError, match="approve"):
        Policy({"refund": {"approve": True}}).middleware()


def test_a_file_may_give_an_expression_or_a_function(tmp_path):
    (tmp_path / "desk_tools.py").write_text(
        "def pay(yen: int): return 'Paid.'\ndef odd(args, view): return args['yen'] % 2\n"
    )
    (file := tmp_path / "agent.yaml").write_text(
        "tools: [desk_tools.py:pay]\ndescribe: {pay: 'Pay: {yen} yen'}\n"
        "workflows: {main: [reply]}\nrequires:\n  pay:\n"
        "  - approve: 'args.yen > 8 ? true : false'\n  - approve: desk_tools.py:odd\n"
    )
    for yen, description in ((2, None), (3, "Pay: 3 yen"), (10, "Pay: 10 yen")):
        result = load_agent(file).run("Go.", model=ScriptedModel(call("pay", yen=yen), "Done."))
        assert (result.approval and result.approval["description"]) == description


@pytest.mark.parametrize("decision", ["allow", "refuse"])
def test_a_message_leaves_the_call_waiting_and_reaches_the_model_later(decision):
    agent, model = shop(approve=["refund"], approver="staff"), ScriptedModel(REFUND, "Here.")
    chat = agent.thread("t", model=model)
    first = chat.step("Refund 7.")
    for number in range(12):  # more than the state's `messages` keeps
        waiting = chat.step(f"Any news {number}?")
    assert first.notice == waiting.notice == WAITS and len(model.seen) == 1
    assert (
        waiting.approval["id"] == first.approval["id"] and len(waiting.approval["messages"]) == 12
    )
    result = chat.step(decision=decision)
    assert all(model.seen[-1].text.count(f"Any news {number}?") == 1 for number in range(12))
    assert ("Staff refused" in model.seen[-1].text) == (decision == "refuse") == (not ran(agent))
    assert (result.turns, result.reply.startswith("Here.")) == (1, True)


def test_a_held_message_passes_the_workflows_check_before_the_model_sees_it():
    def screen(text: str) -> ToolResult:
        return ToolResult("Seen.", ok="poison" not in text)

    main = [{"tool_name": "screen", "args": {"text": "{message}"}}, "reply"]
    agent = shop(main=main, tools=[*TOOLS, screen], approve=["refund"], approver="staff")
    for held, reaches in (("Any news?", True), ("poison", False)):
        chat = agent.thread(model=(model := ScriptedModel(REFUND, otherwise="Here.")))
        chat.step("Refund 7.")
        chat.step(held)
        result = chat.step(decision="refuse")
        assert (held in model.seen[-1].text, result.turns) == (reaches, 2)
        assert "staff declined" in result.notice


def test_it_waits_for_staff_inside_a_parent_graph():
    agent = shop(approve=["refund"], approver="staff")
    model = ScriptedModel(REFUND, "Done.")
    graph = StateGraph(MessagesState).add_node("shop", agent.graph(model=model))
    parent = graph.add_edge(START, "shop").compile(InMemorySaver())
    parent.invoke({"messages": ["Refund 7."]}, CONFIG)
    [waiting] = parent.invoke({"messages": ["Any news?"]}, CONFIG)["__interrupt__"]
    assert waiting.value["messages"] == ["Any news?"]
    assert parent.invoke(Command(resume="allow"), CONFIG)["messages"][-1].text == "Done."
    assert "Any news?" in model.seen[-1].text and "Refunded." in model.seen[-1].text


def test_a_refused_call_is_put_to_nobody_again_in_that_turn():
    agent = shop({"refund": {"confirm": True}}, approve=["refund"])
    chat = agent.thread("t", model=ScriptedModel(REFUND, REFUND, "Sorry.", REFUND))
    chat.step("Refund 7.")
    chat.step("yes")
    assert chat.step(decision="refuse").reply.startswith("Sorry.")
    assert chat.step("Please try again.").confirmation


def test_the_user_hears_of_an_edit_by_staff():
    agent = shop(approve=["refund"], approver="staff", describe={"refund": "Refund {amount}"})
    chat = agent.thread(model=ScriptedModel(call("refund", order_id=7, amount=900), "Got 900."))
    chat.step("Go.")
    result = chat.step(decision={"decision": "edit", "args": {"order_id": 7, "amount": 500}})
    assert result.notice == "Our staff changed this: Refund 900. It became: Refund 500."


class TestButtons:
    def asked(self, **more):
        self.agent = shop({"refund": {"confirm": True, "accept": lambda text: False}}, **more)
        self.chat = self.agent.thread("t", model=ScriptedModel(REFUND, otherwise="Over."))
        return self.chat.step("Go.").confirmation

    @pytest.mark.parametrize("decision", ["allow", "refuse"])
    def test_a_decision_answers_the_question(self, decision):
        given = {"decision": decision, "id": self.asked()["id"]}
        assert self.chat.step(decision=given).confirmation is None
        assert ran(self.agent) == ["refund"] * (decision == "allow")
        with pytest.raises(InputError, match="waiting for a decision"):
            self.chat.step(decision=given)

    @pytest.mark.parametrize(
        "given", [{"decision": "allow", "id": "old"}, {"decision": "edit", "args": {}}, "maybe"]
    )
    def test_a_wrong_one_leaves_it_open(self, given):
        question = self.asked()
        with pytest.raises(InputError):
            self.chat.step(decision=given)
        assert self.chat.result.confirmation == question

    @pytest.mark.parametrize("is_named", [True, False])
    def test_a_second_click_does_not_decide_for_staff(self, is_named):
        question = self.asked(approve=["refund"], approver="staff")
        click = {"decision": "allow", "id": question["id"] if is_named else None}
        waiting = self.chat.step(decision=click).approval
        with pytest.raises(InputError, match="id"):
            self.chat.step(decision=click)
        assert self.chat.step(decision={"decision": "allow", "id": waiting["id"]}).reply == "Over."

    def test_a_graph_takes_it_as_a_resume(self):
        agent = shop({"refund": {"confirm": True}})
        graph = agent.graph(InMemorySaver(), model=ScriptedModel(REFUND, "Done."))
        graph.invoke({"messages": ["Go."]}, CONFIG)
        assert graph.invoke(Command(resume="allow"), CONFIG)["reply"] == "Done."


@pytest.mark.parametrize(("name", "runs"), [("ANA", True), ("Ben", False), (None, False)])
def test_only_who_was_asked_decides(name, runs):
    agent = shop({"refund": {"confirm": True}})
    chat = agent.thread("t", model=ScriptedModel(REFUND, "Over."))
    chat.step(HumanMessage("Refund 7.", name="Ana"))
    chat.step(HumanMessage("ok", name=name))
    assert bool(ran(agent)) == runs


async def agrees(message, question):
    await asyncio.sleep(0)
    return message == "da" and "refund" in question


@pytest.mark.parametrize("accept", [agrees, re.compile("da").match, lambda text: text == "da"])
def test_accept_may_be_async_take_the_question_or_give_a_match(accept):
    agent = shop({"refund": {"confirm": True, "accept": accept}})
    chat = agent.thread("t", model=ScriptedModel(REFUND, REFUND, "Done."))
    chat.step("Go.")
    assert chat.step("yes").confirmation and asyncio.run(chat.astep("da")).reply == "Done."
    assert [one["ok"] for one in of_type(chat.ledger, "tool")] == [False, True]


def test_a_text_from_accept_is_an_error_and_no_yes():
    chat = shop({"refund": {"confirm": True, "accept": lambda text: "no"}}).thread(
        model=ScriptedModel(REFUND)
    )
    chat.step("Go.")
    with pytest.raises(MemoryBanditError, match="True or False"):
        chat.step("No.")
