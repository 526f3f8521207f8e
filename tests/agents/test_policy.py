"""`Policy`, by itself and in `create_agent`. tests/rules compares its verdicts with the graph's."""

import threading
from unittest.mock import patch

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware, ToolRetryMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command

from memory_bandit import InputError, Policy
from memory_bandit.testing import ScriptedModel, call, together

ONCE = {"refund": {"at_most": 1, "per": "order_id"}}
REFUND, CONFIG = call("refund", order_id=7), {"configurable": {"thread_id": "t"}}


def test_it_needs_no_tools_and_no_database(monkeypatch):
    monkeypatch.setenv("MBW_DB", "/dev/null/no.db")
    rule = {"after": "get", "same": "id", "where": "result.paid >= args.yen", "reason": "Too much."}
    policy, calls = (
        Policy({"refund": rule}),
        [{"name": "get", "args": {"id": 7}, "data": {"paid": 5}}],
    )
    assert policy.check("refund", {"id": 7, "yen": 5}, calls) == []
    assert policy.check("refund", {"id": 7, "yen": 6}, calls) == ["Too much."]
    assert (
        "get with id=8 must succeed first" in policy.check("refund", {"id": 8, "yen": 1}, calls)[0]
    )
    assert policy.check("other", {}, []) == []


def test_a_confirmation_is_a_reason_until_the_caller_has_it():
    policy = Policy({"pay": [{"confirm": "Pay {yen}?"}, {"where": "args.yen < 9"}]})
    assert policy.check("pay", {"yen": 5}, []) == ["The user has not said yes to: Pay 5?"]
    assert policy.check("pay", {"yen": 5}, [], confirmed=True) == []
    assert policy.check("pay", {"yen": 9}, [], confirmed=True) != []


@pytest.mark.parametrize(
    ("calls", "problem"),
    [
        ([{"name": "a", "outcome": "done"}], r"calls\[0\]\.outcome"),
        ([{"tool": "a"}], "unknown key"),
    ],
)
def test_a_mistake_in_the_calls_is_named(calls, problem):
    with pytest.raises(InputError, match=problem):
        Policy(ONCE).check("refund", {}, calls)


@pytest.mark.parametrize(
    "requires",
    [
        {"reply": {"after": "a"}},
        {"pay": {"confirm": True}},
        {"pay": {"at_most": 1, "within": "bank"}},
    ],
)
def test_what_a_middleware_cannot_keep_is_refused_when_it_is_made(requires):
    with pytest.raises(InputError, match="a middleware cannot"):
        Policy(requires).middleware()


@pytest.fixture
def refunds():
    return []


@pytest.fixture
def refund(refunds):
    @tool
    def refund(order_id: int) -> str:
        """Refund."""
        refunds.append(order_id)
        return "Refunded."

    return refund


def test_a_limit_outlasts_a_summary(refund, refunds):
    summaries = SummarizationMiddleware(
        ScriptedModel(otherwise="They talked."), trigger=("messages", 3), keep=("messages", 1)
    )
    model, middleware = ScriptedModel(REFUND, "Done.", REFUND, "No."), Policy(ONCE).middleware()
    agent = create_agent(
        model, [refund], middleware=[summaries, middleware], checkpointer=InMemorySaver()
    )
    for _ in range(2):
        output = agent.invoke({"messages": ["Refund 7."]}, CONFIG)
    assert refunds == [7] and "Refunded." not in model.seen[2].text and list(output) == ["messages"]


def test_with_no_checkpointer_the_past_is_read_from_the_messages(refund, refunds):
    model, messages = ScriptedModel(together(REFUND, REFUND), "Done.", REFUND, "No."), []
    agent = create_agent(model, [refund], middleware=[Policy(ONCE).middleware()])
    for _ in range(2):
        messages = agent.invoke({"messages": [*messages, "Refund 7."]})["messages"]
    assert refunds == [7] and "at most once" in messages[-2].text


def test_calls_that_no_rule_names_still_run_side_by_side(refund):
    both = threading.Barrier(2, timeout=30)

    def search() -> int:
        """Search."""
        return both.wait()

    model = ScriptedModel(together(call("search"), REFUND, call("search")), "Done.")
    agent = create_agent(model, [refund, search], middleware=[Policy(ONCE).middleware()])
    assert agent.invoke({"messages": ["Go."]})["messages"][-1].text == "Done."


def test_a_tool_that_returns_a_command_counts_and_rules_read_the_context(refunds):
    def refund(order_id: int, runtime: ToolRuntime[dict]) -> Command:
        """Refund."""
        refunds.append(order_id)
        return Command(
            update={"messages": [ToolMessage("Done.", tool_call_id=runtime.tool_call_id)]}
        )

    rules = {"refund": [ONCE["refund"], {"where": "args.order_id in context.orders"}]}
    model = ScriptedModel(REFUND, REFUND, call("refund", order_id=8), "Done.")
    agent = create_agent(
        model, [refund], middleware=[Policy(rules).middleware()], context_schema=dict
    )
    agent.invoke({"messages": ["Go."]}, context={"orders": [7]})
    assert refunds == [7]


@pytest.mark.parametrize(
    "requires", [{"refnd": {"at_most": 1}}, {"refund": {"at_most": 1, "per": "id"}}]
)
def test_a_misspelt_name_fails_before_any_tool_runs(requires, refund, refunds):
    agent = create_agent(
        ScriptedModel(REFUND), [refund], middleware=[Policy(requires).middleware()]
    )
    with pytest.raises(InputError, match="nearest"):
        agent.invoke({"messages": ["Go."]})
    assert refunds == []


def test_a_shadow_rule_is_logged(refund, refunds, caplog):
    policy = Policy({"refund": {"at_most": 0, "mode": "shadow", "name": "never"}})
    agent = create_agent(ScriptedModel(REFUND, "Done."), [refund], middleware=[policy.middleware()])
    agent.invoke({"messages": ["Go."]})
    assert refunds == [7] and "would have stopped refund: never" in caplog.text


def test_calls_that_share_an_id_do_not_pass_a_limit_together(refund, refunds):
    twins = AIMessage("", tool_calls=[{"name": "refund", "args": {"order_id": 7}, "id": "x"}] * 2)
    model = GenericFakeChatModel(messages=iter([twins, "Done."]))
    with patch.object(GenericFakeChatModel, "bind_tools", return_value=model):
        agent = create_agent(model, [refund], middleware=[Policy(ONCE).middleware()])
        output = agent.invoke({"messages": ["Go."]})
    assert refunds == [] and "the same id" in output["messages"][-2].text


def failing(refunds, error):
    @tool
    def refund(order_id: int) -> str:
        """Refund."""
        refunds.append(order_id)
        raise error

    return refund


@pytest.mark.parametrize("policy_first", [True, False])
@pytest.mark.parametrize(("error", "runs"), [(KeyError(), 1), (ToolException("No."), 3)])
def test_other_middleware_cannot_retry_past_a_limit(refunds, policy_first, error, runs):
    both = [Policy(ONCE).middleware(), ToolRetryMiddleware(max_retries=2, initial_delay=0)]
    middleware = both if policy_first else both[::-1]
    agent = create_agent(
        ScriptedModel(REFUND, "Hm."), [failing(refunds, error)], middleware=middleware
    )
    agent.invoke({"messages": ["Refund 7."]})
    assert len(refunds) == runs


def test_a_call_that_was_cut_short_counts_when_the_run_is_resumed(refunds):
    tools, middleware = [failing(refunds, KeyboardInterrupt())], [Policy(ONCE).middleware()]
    model = ScriptedModel(REFUND, "Hm.")
    agent = create_agent(model, tools, middleware=middleware, checkpointer=InMemorySaver())
    with pytest.raises(KeyboardInterrupt):
        agent.invoke({"messages": ["Refund 7."]}, CONFIG)
    assert agent.invoke(None, CONFIG)["messages"][-1].text == "Hm."
    assert refunds == [7] and "may have taken effect" in model.seen[-1].text
    assert all("messages" in one.values for one in agent.get_state_history(CONFIG))


def test_every_call_has_a_result_when_a_tool_returns_directly(refund, refunds):
    refund.return_direct = True
    model = ScriptedModel(together(REFUND, call("refund", order_id=8)))
    agent = create_agent(model, [refund], middleware=[Policy(ONCE).middleware()])
    messages = agent.invoke({"messages": ["Refund both."]})["messages"]
    assert refunds == [7, 8] and [one.type for one in messages[-2:]] == ["tool", "tool"]
