"""Rules in whole runs, with scripted models."""

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool as as_langchain_tool
from langgraph.checkpoint.memory import InMemorySaver

from memory_bandit import MemoryBanditError, Task, View
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import find_thread
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import obediently
from tests.rules.shop import (
    LOOK,
    LOOKED_UP,
    REFUND,
    TESTED,
    lookup,
    ran,
    refund,
    shop,
    stopped,
)
from tests.support.states import of_type


def play(agent, *replies, message="Go.", **choices):
    return agent.run(message, **{"thread": "t", "model": ScriptedModel(*replies)} | choices)


@pytest.mark.parametrize(
    ("replies", "done"),
    [
        ([REFUND], []),
        ([call("lookup", order_id=8), REFUND], ["lookup"]),
        ([call("lookup", order_id=-1), call("refund", order_id=-1)], []),
        ([call("subtool_do", subtool_name="refund", args_dict={"order_id": 7})], []),
        ([together(REFUND, LOOK)], ["lookup"]),
        ([together(LOOK, REFUND)], ["lookup", "refund"]),
        ([call("lookup", order_id="7"), call("refund", order_id=7.0)], ["lookup", "refund"]),
    ],
)
def test_a_refund_needs_a_successful_lookup_of_the_same_order(replies, done):
    agent = shop(LOOKED_UP)
    assert play(agent, *replies, "Done.").reply and ran(agent) == done


def test_the_model_is_told_the_rules_first_and_what_is_missing_later():
    model = ScriptedModel(REFUND, "Sorry.")
    shop(LOOKED_UP | TESTED).run("Go.", model=model)
    assert "refund only after lookup has succeeded with the same order_id" in model.seen[0].text
    assert "lookup with order_id=7 must succeed first" in model.seen[1].messages[-2].text


@pytest.mark.parametrize(("within", "stops"), [("thread", []), ("turn", ["refund"])])
def test_how_far_back_a_call_counts(within, stops):
    agent = shop({"refund": {"after": "lookup", "within": within}})
    play(agent, LOOK, "Found.")
    play(agent, REFUND, "Done.")
    assert stopped(agent) == stops


def test_a_fork_knows_only_its_own_past():
    agent, db = shop(LOOKED_UP), shared_database()
    play(agent, "Hello.")
    play(agent, LOOK, "Found.")
    for turn, stops in ((1, ["refund"]), (2, [])):
        fork_thread(db, find_thread(db, "t"), turn, f"f{turn}")
        play(agent, REFUND, "Done.", thread=f"f{turn}")
        assert stopped(agent, f"f{turn}") == stops


def test_a_branch_within_one_thread_forgets_the_calls_of_the_other():
    model = ScriptedModel("Hello.", LOOK, REFUND, "Done.", REFUND, "Sorry.")
    graph, config = shop(LOOKED_UP).graph(InMemorySaver(), model=model), {"thread_id": "t"}
    graph.invoke({"messages": ["Hi."]}, {"configurable": config})
    before = graph.get_state({"configurable": config}).config
    graph.invoke({"messages": ["Refund."]}, {"configurable": config})
    events = list(graph.stream({"messages": ["Again."]}, before, stream_mode="custom"))
    assert [event["name"] for event in of_type(events, "rule")] == ["refund"]


def test_a_stopped_reply_is_not_streamed_and_its_missing_tool_is_owed():
    agent, shown = shop(TESTED), []
    claim = call("edit").model_copy(update={"content": "Tests pass."})
    model = ScriptedModel(claim, "All done.", "Really.", call("check"), "Checked.")
    result = agent.run("Go.", thread="t", model=model, on_text=shown.append)
    assert result.reply == "Checked." and shown == ["Checked."]
    assert [seen.owed for seen in model.seen[2:4]] == [["check"], ["check"]]
    assert result.obligations == {"drawn": 2, "met": 2, "given_up": 0}


def test_a_stopped_reply_is_not_in_the_messages_stream():
    graph = shop(TESTED).graph(
        model=ScriptedModel(call("edit"), "Untested.", call("check"), "Tested.")
    )
    chunks = [m for m, _ in graph.stream({"messages": ["Go."]}, stream_mode="messages")]
    assert [m.text for m in chunks if isinstance(m, AIMessage) and m.text] == ["Tested."]


def test_tests_that_never_pass_end_in_a_missed_turn():
    model = ScriptedModel(call("edit"), "Done.", otherwise=call("check", passes=False))
    result = shop(TESTED).run("Go.", model=model)
    assert (result.status, result.reply) == ("stopped", None)
    assert "a rule requires check" in result.reason
    assert result.obligations == {"drawn": 2, "met": 0, "given_up": 2}


def test_an_answer_beside_the_call_that_meets_the_obligation_is_checked_too():
    agent = shop(TESTED, ["reply OR edit"])
    result = play(agent, call("edit").model_copy(update={"content": "Tests pass."}))
    assert result.reply is None and stopped(agent) == ["reply"]


def test_what_an_owed_call_lacks_is_on_offer_even_under_pressure():
    def stubborn(seen):
        return LOOK if seen.tools == ["lookup"] else REFUND if seen.owed else "Done."

    agent = shop(LOOKED_UP, [{"tool_name": "refund", "tools_name": "null_tools"}, "reply"])
    assert agent.run("Go.", thread="t", model=ScriptedModel(otherwise=stubborn)).reply == "Done."
    assert ran(agent) == ["lookup", "refund"]


def raises(args, view):
    raise KeyError("limit")


async def awaited(args, view):
    return "Too much."


@pytest.mark.parametrize(
    ("check", "told"),
    [(raises, "KeyError"), (awaited, "Too much."), (lambda args, view: True, "refuses")],
)
def test_anything_but_none_from_a_check_refuses(check, told):
    agent = shop({"refund": {"check": check}})
    play(agent, REFUND, "Sorry.")
    assert ran(agent) == [] and told in of_type(agent.ledger("t"), "tool")[0]["result"]


def test_a_check_gets_validated_arguments_and_every_call_whatever_was_summarized():
    got = []
    agent = shop({"refund": {"check": lambda args, view: got.append((args, list(view.calls)))}})
    for number in range(1, 9):
        steps = [call("lookup", order_id=str(number)), "Found. " * 40]
        model = ScriptedModel(
            otherwise=lambda s, x=steps: "Short." if s.wants_summary else x.pop(0)
        )
        agent.run("Look.", thread="t", model=model, summary_threshold=200)
    assert of_type(agent.ledger("t"), "summary")
    play(agent, call("refund", order_id="3"), "Done.", summary_threshold=9000)
    [(args, calls)] = got
    assert args == {"order_id": 3, "amount": 1} and [c.turn for c in calls] == [*range(1, 9)]
    assert (calls[0].name, calls[0].result) == ("lookup", "Order 1.")
    assert calls[0].args == {"order_id": 1, "archive": False}


def test_a_check_of_the_reply_sends_the_model_back_with_its_reason():
    def polite(args, view):
        return None if "please" in args["text"] else "Say please."

    model = ScriptedModel("Pay.", "Pay, please.")
    assert shop({"reply": {"check": polite}}).run("Go.", model=model).reply == "Pay, please."
    assert "Say please." in model.seen[1].messages[-1].text


def test_a_tool_sees_the_calls_and_cannot_change_them():
    def count(view: View) -> str:
        view.calls[0].args["order_id"] = 8
        return f"{len(view.calls)} {view.calls[-1].args['order_id']}"

    agent = shop(subtools={"/x": [count]})
    play(agent, LOOK, call("/x/count"), "Done.")
    assert of_type(agent.ledger("t"), "tool")[-1]["result"] == "1 7"


def test_the_harness_calls_with_fixed_arguments_under_rules_and_approval():
    entry = {"tool_name": "edit", "args": {"text": "Re: {message} {other}"}}
    agent = shop(main=[entry, "reply"], approve=["edit"])
    assert play(agent, message="{message}!").approval["args"] == {"text": "Re: {message}! {other}"}
    assert play(agent, "Done.", message=None, decision="allow").usage["model_calls"] == 1
    agent = shop({"edit": {"after": "lookup"}}, [entry, "reply"])
    assert play(agent, thread="u").status == "stopped" and stopped(agent, "u") == ["edit"]


def test_an_entry_is_drawn_only_when_its_condition_holds():
    entries = [
        {"tool_name": "express_thought", "when": lambda view: "money" in view.message},
        {"tool_name": "express_thought", "when": lambda view: len(view.calls) > 1},
    ]
    agent, model = shop(main=[*entries, "reply"]), ScriptedModel(otherwise=obediently)
    for message, calls in (("Hello.", 0), ("My money.", 1), ("The money!", 3)):
        agent.run(message, thread="t", model=model)
        assert len(ran(agent)) == calls


def test_a_mandatory_read_of_a_missing_note_misses_the_turn():
    result = play(shop(main=[{"tool_name": "memory_read", "arg": "memory:4242"}, "reply"]))
    assert (result.status, result.reply) == ("stopped", None) and "memory_read" in result.reason


@pytest.mark.parametrize("where", ["take_reply", "when"])
def test_a_mistake_in_the_authors_code_is_named_and_a_fix_resumes(where):
    def agent(key):
        def when(view):
            return {"a": True}[key if where == "when" else "a"]

        task = Task(take_reply=lambda view, text: {"a": {"a": text}[key]})
        return shop(main=[{"tool_name": "reply", "when": when}], task=task)

    model = ScriptedModel("Hello.")
    with pytest.raises(MemoryBanditError, match=f"{where} raised KeyError.*line .*resume"):
        agent("b").run("Hi.", thread="t", model=model)
    assert agent("a").run(thread="t", model=model).world == {"a": "Hello."}


def test_a_langchain_tool_that_returns_a_failed_result_has_not_succeeded():
    agent = shop(LOOKED_UP, tools=[as_langchain_tool(lookup, description="Look."), refund])
    play(agent, call("lookup", order_id=-1), call("refund", order_id=-1), "Sorry.")
    assert ran(agent) == [] and of_type(agent.ledger("t"), "tool")[0]["result"] == "Order -1."


def test_a_claim_beside_an_edit_does_not_open_the_answer():
    early = call("edit").model_copy(update={"content": "All done, tests pass."})
    model = ScriptedModel(early, call("check", passes=False), call("edit"), call("check"), "Fixed.")
    assert shop(TESTED).run("Fix it.", model=model).reply == "Fixed."
