"""The harness asks the user, and a plain yes runs just what was asked about."""

import asyncio
from decimal import Decimal

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from memory_bandit import InputError, Task
from memory_bandit.testing import ScriptedModel, call, together
from tests.rules.shop import LOOK, REFUND, ran, shop, stopped
from tests.support.processes import mbw
from tests.support.states import of_type

ASK = {"confirm": "Refund {amount} yen for order {order_id}?"}
CONFIRMED, QUESTION = {"refund": ASK}, "Refund 1 yen for order 7?"
CONFIG = {"configurable": {"thread_id": "t"}}


def say(agent, message, *script, thread="t", **choices):
    return agent.run(message, thread=thread, model=ScriptedModel(*script), **choices)


def test_a_yes_runs_the_call_once_before_the_model_is_asked_again():
    asked = say(shop(CONFIRMED), "Refund 7.", REFUND.model_copy(update={"content": "It is done."}))
    assert (asked.status, asked.reply, asked.turns) == ("waiting", QUESTION, 1)
    agent = shop(CONFIRMED)  # as after a restart
    assert ran(agent) == []
    again = say(agent, "Yes, please!", lambda seen: REFUND if ran(agent) == ["refund"] else "?")
    assert (again.confirmation["question"], again.turns, ran(agent)) == (QUESTION, 2, ["refund"])
    assert say(agent, "ok", "Done.").reply == "Done."


@pytest.mark.parametrize("answer", ["No.", "Yes, but only 500.", "Yes? What does it cost?"])
def test_anything_else_drops_the_call_and_is_an_ordinary_message(answer):
    agent, model = shop(CONFIRMED), ScriptedModel("As you wish.")
    say(agent, "Refund 7.", REFUND)
    assert agent.run(answer, thread="t", model=model).turns == 2
    assert QUESTION in model.seen[0].text and answer in model.seen[0].text
    assert say(agent, "Yes.", "To what?").reply == "To what?" and ran(agent) == []


def test_asked_a_second_time_the_user_is_told_what_answer_it_takes():
    say(shop(CONFIRMED), "Refund 7.", REFUND)
    again = say(shop(CONFIRMED), "Yes, and be quick.", REFUND).reply
    assert again == f'{QUESTION} If so, please answer with just "yes".'


def test_a_yes_meets_what_was_owed_and_rules_take_both_turns_as_one():
    ends = []
    rules = {"refund": {"after": "lookup", "within": "turn", **ASK}}
    task = Task(end_turn=lambda view: ends.append(view.met) or {})
    agent = shop(rules, ["lookup", "refund", "reply"], task=task)
    say(agent, "Refund 7.", LOOK, REFUND)
    result = say(agent, "はい", "Done.")
    assert (result.reply, result.obligations["met"]) == ("Done.", 3)
    assert ends == [("lookup", "refund", "reply")]


def test_one_question_covers_the_calls_of_a_reply_but_none_that_would_be_stopped():
    agent = shop({"refund": [ASK, {"at_most": 1, "per": "order_id"}]})
    calls = together(REFUND, call("edit"), REFUND, call("refund", order_id=8))
    asked = say(agent, "Refund both.", calls).reply
    assert asked.splitlines()[:-1] == [f"1. {QUESTION}", "2. Refund 1 yen for order 8?"]
    assert say(agent, "Yes.", "Done.").reply == "Done."
    assert (ran(agent), stopped(agent)) == (["refund", "edit", "refund"], ["refund"])


def test_the_other_rules_come_before_the_question_and_again_after_the_yes():
    rules = {"refund": [ASK, {"where": "context.open"}]}
    agent, is_open, closed = shop(rules), {"open": True}, {"open": False}
    assert say(agent, "Refund 7.", REFUND, "Sorry.", context=closed).reply.startswith(
        "Sorry.\n\nNot done"
    )
    assert say(agent, "Now?", REFUND, context=is_open).reply == QUESTION
    assert say(agent, "Yes.", "Too late.", context=closed).reply.startswith("Too late.\n\nNot done")
    assert ran(agent) == []


def test_it_holds_in_a_fork_and_across_a_summary():
    agent = shop(CONFIRMED)
    say(agent, "A long story. " * 400, "I see.")
    say(agent, "Refund 7.", REFUND)
    mbw("fork", "t", "--turn", 2, "--as", "fork")
    model = ScriptedModel(otherwise="Done.")
    agent.run("Yes.", thread="fork", model=model, summary_threshold=500)
    assert model.seen[0].wants_summary and (ran(agent, "fork"), ran(agent)) == (["refund"], [])


def test_the_user_comes_before_the_approver_and_is_asked_again_after_an_edit():
    agent = shop(CONFIRMED, approve="refund")
    assert say(agent, "Refund 7.", REFUND).approval is None
    assert say(agent, "Yes.").approval["tool"] == "refund"
    edit = {"decision": "edit", "args": {"order_id": 8}}
    assert say(agent, None, decision=edit).reply == "Refund 1 yen for order 8?"


def test_a_question_that_was_asked_still_counts_when_its_rule_is_gone():
    say(shop(CONFIRMED), "Refund 7.", REFUND)
    assert say(shop(), "Yes.", "Done.").reply == "Done." and ran(shop()) == ["refund"]


@pytest.mark.parametrize(
    ("confirm", "lang", "question"),
    [
        (True, "en", 'Shall I go ahead with pay(yen="2.50", note="a\\nb\\u202e")?'),
        (True, "ja", 'pay(yen="2.50", note="a\\nb\\u202e") を実行してよろしいですか？'),
        ("Pay {yen}?", "en", 'Pay 2.50? (note="a\\nb\\u202e")'),
        ("Pay {yen} for {note}?", "en", "Pay 2.50 for a\\nb\\u202e?"),
    ],
)
def test_the_question_states_every_argument_on_one_line(confirm, lang, question):
    def pay(yen: Decimal, note: str) -> str:
        return "Paid."

    agent = shop({"pay": {"confirm": confirm}}, tools=[pay])
    assert (
        say(agent, "Pay.", call("pay", yen="2.50", note="a\nb\u202e"), lang=lang).reply == question
    )


def test_accept_replaces_the_test_for_a_yes():
    agent = shop({"refund": ASK | {"accept": lambda message: message == "Oui"}})
    for answer, refunds in (("Yes.", []), ("Oui", ["refund"])):
        say(agent, "Refund 7.", REFUND)
        say(agent, answer, "Bien.")
        assert ran(agent) == refunds


def test_a_stream_ends_with_just_the_question():
    model = ScriptedModel(REFUND.model_copy(update={"content": "All done."}))
    shown = ""
    for item in shop(CONFIRMED).stream("Refund 7.", model=model):
        shown = "" if item["type"] == "text_reset" else shown + item.get("delta", "")
    assert shown == QUESTION


@pytest.mark.parametrize("awaited", [False, True])
@pytest.mark.parametrize("between", [[], [AIMessage("Would you like our newsletter?")]])
def test_in_a_parent_graph_a_yes_counts_only_as_the_answer_to_our_question(between, awaited):
    refunds = []

    def refund(order_id: int, amount: int = 1) -> str:
        refunds.append(order_id)
        return "Refunded."

    node = shop(CONFIRMED, tools=[refund]).graph(model=ScriptedModel(REFUND, otherwise="Done."))
    graph = StateGraph(MessagesState).add_node("clerk", node).add_edge(START, "clerk")
    graph, told = graph.compile(InMemorySaver()), []
    for messages in (["Refund 7."], [*between, "Yes."], ["Yes."]):
        given = {"messages": messages}, CONFIG
        output = asyncio.run(graph.ainvoke(*given)) if awaited else graph.invoke(*given)
        told.append(output["messages"][-1].text)
    assert (told, refunds) == ([QUESTION, "Done.", "Done."], [] if between else [7])


def test_a_graph_that_could_not_remember_its_question_is_refused():
    with pytest.raises(InputError, match="needs a checkpointer"):
        shop(CONFIRMED).graph(model=ScriptedModel()).invoke({"messages": ["Refund 7."]})


def test_in_shadow_mode_nobody_is_asked():
    agent = shop({"refund": ASK | {"mode": "shadow"}})
    assert say(agent, "Refund 7.", REFUND, "Done.").reply == "Done."
    assert [event["shadow"] for event in of_type(agent.ledger("t"), "rule")] == [True]
