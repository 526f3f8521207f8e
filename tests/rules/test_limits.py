"""What a limit counts: failed calls, children, and a bank's other threads. Models are scripts."""

import time

import pytest
from langchain_core.tools import ToolException

from memory_bandit import Agent, Bank, InputError, Policy, ToolResult, View, inline_tool
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import find_thread
from memory_bandit.testing import ScriptedModel, call, together

REPLY = {"main": ["reply"]}
ONCE = {"at_most": 1, "per": "order"}
IN_BANK = ONCE | {"within": "bank"}
REFUND, DELEGATE = call("refund", order="A7"), call("clerk", task="Refund A7.")


class Shop:
    def __init__(self, ending=lambda: "Refunded."):
        self.refunds, self._ending = [], ending

    def refund(self, order: str, note: str = "") -> str:
        self.refunds.append(order)
        return self._ending()

    def cancel(self, order: str) -> str:
        return "Cancelled."

    def agent(self, rule=None, name="shop", tools=(), **more):
        requires, tools = rule and {"refund": rule}, [self.refund, self.cancel, *tools]
        return Agent(name, tools=tools, requires=requires, workflows=REPLY, **more)


def say(agent, *replies, message="Go.", thread="t", **choices):
    model = ScriptedModel(*replies, otherwise="Done.")
    return agent.run(message, thread=thread, model=model, embeddings="none", **choices)


def raising(error):
    def ending():
        raise error

    return ending


@pytest.mark.parametrize(
    ("ending", "runs"),
    [
        (raising(KeyError("receipt")), 1),
        (raising(ToolException("Declined.")), 2),
        (lambda: ToolResult("Declined.", ok=False), 2),
    ],
)
def test_only_a_stated_failure_means_that_nothing_was_done(ending, runs):
    shop = Shop(ending)
    for _ in range(2):
        say(shop.agent(ONCE), REFUND)
    assert len(shop.refunds) == runs


@pytest.mark.parametrize("again", ["a7", " A7\n", "Ａ７", "A 7"])
def test_a_text_is_one_value_however_it_is_cased_or_spaced(again):
    for rule, first in ((ONCE, "refund"), ({"not_after": "cancel", "same": "order"}, "cancel")):
        policy, past = Policy({"refund": rule}), [{"name": first, "args": {"order": "A7"}}]
        assert policy.check("refund", {"order": again}, past)
        assert not policy.check("refund", {"order": "A8"}, past)


def test_a_nul_cannot_hide_the_rest_of_a_text_from_an_expression():
    policy = Policy({"send": {"where": "args.to.endsWith('@shop.example')"}})
    assert not policy.check("send", {"to": "a@shop.example"}, [])
    assert policy.check("send", {"to": "a@shop.example\0@other.example"}, [])


@pytest.mark.parametrize("owner", ["parent", "child"])
def test_a_limit_counts_the_whole_conversation(owner):
    shop = Shop()
    clerk = shop.agent(ONCE if owner == "child" else None, "clerk")
    desk = shop.agent(ONCE if owner == "parent" else None, tools=[clerk])
    say(desk, DELEGATE, REFUND, "Did it.", DELEGATE, REFUND, "No.")
    say(desk, DELEGATE, REFUND, "No.", *[REFUND] * (owner == "parent"))
    assert shop.refunds == ["A7"]


def test_children_that_run_side_by_side_share_the_limit():
    def play(seen):
        if seen.messages[-1].type == "tool" or any(one.type == "tool" for one in seen.messages):
            return "Done."
        return together(*[DELEGATE] * 6) if "clerk" in seen.tools else REFUND

    shop = Shop(lambda: time.sleep(0.05))
    desk = shop.agent(ONCE, tools=[shop.agent(name="clerk")], parallel=["clerk"])
    desk.run("Go.", model=ScriptedModel(otherwise=play))
    assert shop.refunds == ["A7"]


def test_a_parents_confirmation_and_approval_hold_in_its_child():
    clerk = (shop := Shop()).agent(name="clerk")
    asking = shop.agent({"confirm": "Refund {order}?"}, tools=[clerk])
    assert say(asking, DELEGATE, REFUND).reply.startswith("Refund A7?") and not shop.refunds
    assert say(asking, message="Yes").reply == "Done." and shop.refunds == ["A7"]
    approving = shop.agent(tools=[clerk], approve=["refund"])
    assert say(approving, DELEGATE, REFUND, thread="u").approval["args"]["order"] == "A7"
    assert shop.refunds == ["A7"]


def test_a_parents_limit_holds_for_an_inline_tool_that_its_child_names_otherwise():
    refunds = []

    @inline_tool()
    def refund(view: View, order: str) -> str:
        refunds.append(order)
        return "Refunded."

    clerk = Agent("clerk", subtools={"/till": [refund]}, workflows=REPLY)
    desk = Agent(tools=[refund, clerk], requires={"refund": ONCE}, workflows=REPLY)
    again, other = (
        call("subtool_do", subtool_name="/till/refund", args_dict={"order": order})
        for order in ("A7", "A8")
    )
    say(desk, REFUND, DELEGATE, again, other)
    assert refunds == ["A7", "A8"]


def test_a_bank_limit_outlasts_forks_and_deleted_threads():
    agent, db = (shop := Shop()).agent(IN_BANK), shared_database()
    say(agent, bank="ann")
    say(agent, call("refund", order="A7", note="A private remark."))
    fork_thread(db, find_thread(db, "t"), 1, "fork")
    agent.delete("t")
    assert db.rows("SELECT count(*) FROM claims WHERE call LIKE '%private%'") == [(0,)]
    say(agent, REFUND, thread="fork")
    say(agent, REFUND, thread="other", bank="ann")
    assert shop.refunds == ["A7"]
    say(agent, REFUND, thread="bob's", bank="bob")
    Bank("ann").drop()
    say(agent, REFUND, thread="anew", bank="ann")
    assert len(shop.refunds) == 3


def test_a_bank_rule_that_is_added_later_knows_the_earlier_actions():
    shop = Shop()
    say(shop.agent(), call("cancel", order="A7"), bank="ann")
    rule = {"not_after": "cancel", "same": "order", "within": "bank"}
    say(shop.agent(rule), REFUND, call("refund", order="B1"), thread="u", bank="ann")
    assert shop.refunds == ["B1"]


def test_a_declined_call_gives_its_place_in_the_bank_back():
    declining, shop = Shop(raising(ToolException("Declined."))), Shop()
    say(declining.agent(IN_BANK), REFUND, bank="ann")
    say(shop.agent(IN_BANK), REFUND, thread="u", bank="ann")
    assert shop.refunds == ["A7"]


def test_a_bank_limit_needs_a_bank():
    with pytest.raises(InputError, match="must start with a `bank`"):
        say(Shop().agent(IN_BANK))
