"""`where`, `at_most`, `not_after`, names, reasons and shadow mode."""

import sys
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

import pytest

from memory_bandit import InputError, Policy, load_agent
from memory_bandit.testing import ScriptedModel, call
from tests.rules.shop import LOOK, REFUND, ran, shop
from tests.support.states import of_type

ORDER = {"status": "delivered", "paid": 19.99, "lines": [0.1, 0.2], "on": "2026-05-01", "id": 2**70}
LOOKED = [{"name": "get_order", "args": {"order_id": 7}, "data": ORDER}]
AFTER = {"after": "get_order", "same": "order_id"}


def get_order(order_id: int) -> dict:
    return ORDER


def refund(order_id: int, amount: float = 1, note: str | None = None, fee: Decimal = Decimal(0)):
    return "Refunded."


def cancel(order_id: int, why: str = "") -> str:
    return "Cancelled."


TOOLS = [get_order, refund, cancel]


@dataclass
class Caller:
    roles: list[str]
    pool: object

    @property
    def broken(self):
        raise OSError("The pool is closed.")


def reasons(rule, calls=LOOKED, key="refund", /, **args):
    more = {"context": Caller(["staff"], object()), "now": datetime(2026, 5, 20)}
    return Policy({key: rule}, TOOLS).check("refund", {"order_id": 7, **args}, calls, **more)


def past(name, outcome="ok", **args):
    return {"name": name, "args": {"order_id": 7, **args}, "outcome": outcome}


@pytest.mark.parametrize(
    "where",
    [
        'result.status == "delivered" && args.amount <= result.paid',
        "args.amount * 3 == 7.5 && args.order_id + 0.5 > 7 && args.amount < 3",
        "sum(result.lines) == 0.3 && cents(result.paid) == 1999 && args.fee == 1.5",
        "now - date(result.on) < days(30) && now - date(result.on) > duration('400h')",
        "last.get_order.data.paid > 10 && last.get_order.args.order_id == args.order_id",
        "has(last.get_order) && !has(last.cancel) && has(args.note) && args.note == null",
        "calls.filter(c, c.name == 'get_order').size() == 1",
        "'staff' in context.roles && context.roles.exists(r, r.startsWith('st'))",
        "result.?coupon.orValue(0) == 0 && 'result' != 'last.nothing'",
        "cel.bind(top, math.greatest(1, 3), args.amount < top)",
    ],
)
def test_what_an_expression_can_say(where):
    given = {"amount": 2.5, "fee": "1.50"}
    assert reasons(AFTER | {"where": where}, **given) == []
    [reason] = reasons(AFTER | {"where": f"!({where})"}, **given)
    assert "must be true" in reason


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("result.colour != 'red'", "no field 'colour'"),
        ("result.status", "gave a string"),
        ("args.order_id / 0 == 1", "divide by zero"),
        ("result.status < 3", "No matching overloads"),
        ("date(result.status) < now", "Invalid isoformat"),
        ("context.broken", "The pool is closed"),
        ("context.nobody == 1", "no field 'nobody'"),
        ("lists.range(200).all(a, lists.range(200).all(b, true))", "budget exceeded"),
    ],
)
def test_an_expression_that_fails_stops_the_call_and_says_why(where, cause):
    [reason] = reasons(AFTER | {"where": where, "name": "odd"})
    assert '"odd" could not be checked' in reason and cause in reason


def test_a_call_that_an_expression_needs_becomes_owed():
    agent = shop({"reply": {"where": "last.lookup.args.order_id == 7"}})
    model = ScriptedModel("Too early.", LOOK, "Done.")
    assert agent.run("Hi.", model=model).reply == "Done." and model.seen[1].owed == ["lookup"]


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ({"where": "args.amout < 5"}, "nearest is 'args.amount'"),
        ({"where": "has(args.amout)"}, "nearest is 'args.amount'"),
        ({"where": "args.amount < '5'"}, "no matching overload"),
        ({"where": "args.amount > 1 && args.order_id == 'x'"}, r"\(int, string\)"),
        ({"where": "last.get_ordr.data.x"}, "nearest is 'get_order'"),
        ({"where": "last.get_order.status == 1"}, "is unknown"),
        ({"where": "args.order_id + 1"}, "true or false"),
        ({"where": "args.order_id ="}, "Syntax error"),
        ({"where": "result.paid > 1"}, "needs just one `after`"),
        ({"where": "(" * 1000 + "true" + ")" * 1000}, "recursion|depth|nest"),
        ({"where": "true || " * 1000 + "true"}, "4000 characters"),
        ({"at_most": -1}, "greater than or equal to 0"),
        ({"at_most": 1.5}, "whole number"),
        ({"at_most": 1, "per": "order"}, "nearest is 'order_id'"),
        ({"at_most": 1, "of": "note"}, "no number"),
        ({"per": "order_id"}, "give `at_most`"),
        ({"not_after": "cancl", "name": "late"}, "nearest is 'cancel'.*rule 'late'"),
        ({"confirm": "Refund {amout}?"}, "nearest is 'amount'"),
        ({"confirm": True, "accept": lambda: True}, r"function of \(message\)"),
        ({"at_most": 1, "mode": "shadwo"}, "'enforce' or 'shadow'"),
        ({"after": "get_order", "where": None}, "where: is blank"),
        ({"after": "get_order", "not_after": []}, "not_after: is blank"),
        ({"confirm": "ture"}, "true, or a question"),
        ({"confirm": False}, "true, or a question"),
        ({"where": "args.note.matches('[0-9')"}, "invalid regular expression"),
        ({"where": "now < date('2026-13-01')"}, "month must be"),
        ({"name": "empty"}, "a rule needs"),
    ],
)
def test_a_mistake_is_refused_when_the_agent_is_made(rule, problem):
    with pytest.raises(InputError, match=problem):
        shop({"refund": rule}, tools=TOOLS)


@pytest.mark.parametrize("more", [{}, {"same": None}])
def test_a_result_is_never_another_orders(more, caplog):
    policy = Policy({"refund": {"after": "get_order", "where": "result.paid > 0", **more}}, TOOLS)
    looked = [{"name": "get_order", "args": {"order_id": 7}, "data": {"paid": 5}}]
    assert not policy.check("refund", {"order_id": 7, "amount": 1}, looked)
    assert policy.check("refund", {"order_id": 8, "amount": 1}, looked)
    assert ("is blank" in caplog.text) == bool(more)


def test_a_result_is_needed_also_before_a_since_tool_has_acted():
    [reason] = reasons(AFTER | {"since": "cancel", "where": "result.paid > 0"}, [])
    assert reason == "get_order with order_id=7 must succeed first."


def test_with_its_tools_a_policy_allows_no_misspelt_call():
    policy = Policy({"refund": {"not_after": "cancel"}}, TOOLS)
    assert "refnud" in policy.check("refnud", {"order_id": 7})[0]
    with pytest.raises(InputError, match=r"calls\[0\]\.name.*nearest is 'cancel'"):
        policy.check("refund", {"order_id": 7}, [past("cancle")])


def test_a_mistake_in_a_file_has_its_line(tmp_path):
    (file := tmp_path / "agent.yaml").write_text(
        "requires:\n  memory_new OR memory_delete:\n    - at_most: 3\n    - Name: short\n"
        "      Where: size(args.titel) < 9\n"
    )
    with pytest.raises(InputError, match=r"agent\.yaml:5: .*nearest is 'args\.title'.*'short'"):
        load_agent(file)


def test_without_the_extra_only_where_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "cel_expr_python", None)
    assert reasons({"at_most": 1}) == []
    with pytest.raises(InputError, match=r"\[cel\]"):
        reasons({"where": "true"})


@pytest.mark.parametrize(
    ("rule", "calls", "allowed"),
    [
        ({"at_most": 0}, [], False),
        ({"at_most": 1}, [past("refund", "failed"), past("refund", "stopped")], True),
        ({"at_most": 1}, [past("refund", "unknown")], False),
        ({"at_most": 1, "per": "order_id"}, [past("refund", order_id=8)], True),
        ({"at_most": 1, "per": "order_id"}, [past("refund", order_id="7")], False),
        ({"at_most": 0.3, "of": "amount"}, [past("refund", amount=0.1)], True),
        ({"at_most": 0.3, "of": "amount"}, [past("refund", amount=0.11)], False),
        ({"at_most": 0.1, "of": "amount"}, [past("refund", amount=-5)], False),
        ({"not_after": "cancel"}, [past("cancel", "failed")], True),
        ({"not_after": "cancel"}, [past("cancel", "unknown")], False),
        ({"not_after": ["cancel"], "same": "order_id"}, [past("cancel", order_id=8)], True),
    ],
)
def test_limits(rule, calls, allowed):
    assert (reasons(rule, calls, amount=0.2) == []) == allowed


@pytest.mark.parametrize("amount", [float("nan"), float("inf"), "lots", None, True])
def test_an_amount_that_is_no_number_passes_no_limit(amount):
    policy = Policy({"refund": {"at_most": 9, "of": "amount"}})
    assert policy.check("refund", {"amount": amount}) == ["amount must be a number."]


def test_a_limit_counts_the_tools_of_its_key_together():
    [reason] = reasons({"at_most": 1, "per": "order_id"}, [past("cancel")], "cancel OR refund")
    assert "cancel and refund together may be used at most once for each order_id" in reason


def test_a_rule_goes_by_its_name_and_the_model_is_told_its_reason():
    rules = [{"name": "small", "where": "args.amount < 1", "reason": "Only small sums."}]
    agent, model = shop({"refund": [*rules, {"at_most": 0}]}), ScriptedModel(REFUND, "Sorry.")
    agent.run("Go.", thread="t", model=model)
    [event] = of_type(agent.ledger("t"), "rule")
    assert (event["rules"], event["reasons"][0]) == (["small", "at_most"], "Only small sums.")
    assert "refund: Only small sums." in model.seen[0].text and "args" not in model.seen[1].text


def test_shadow_rules_change_nothing_that_the_model_or_the_user_gets():
    def seen(rules, thread):
        model, shown = ScriptedModel(call("refund", order_id=7), "It is done."), []
        shop(rules).run("Go.", thread=thread, model=model, on_text=shown.append)
        return [(one.text, one.tools) for one in model.seen], shown

    rule = {"after": "lookup", "mode": "Shadow"}
    assert seen({"refund OR reply": rule}, "t") == seen(None, "plain")
    events = of_type(shop().ledger("t"), "rule")
    assert [(one["name"], one["shadow"]) for one in events] == [("refund", True), ("reply", True)]
    assert ran(shop()) == ["refund"]
