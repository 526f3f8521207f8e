from memory_bandit.graph import routers
from tests.rules.shop import LOOKED_UP, TOOLS
from tests.support.states import (
    check_rules,
    context,
    enforce,
    owing,
    pending,
    receipt,
    run_tool,
    state,
)

CTX = context(tools=TOOLS, requires=LOOKED_UP | {"reply": {"after": "check OR edit"}})
REFUND = pending("refund", approval="needed", order_id=7)
ANSWERED = {"obligation": owing("reply"), "receipts": [receipt("reply", text="Done.")]}


def test_a_call_that_breaks_a_rule_is_marked_and_skips_approval():
    before = state(CTX, calls=[REFUND, pending("edit", "c2")])
    update = check_rules(before, CTX)
    first, second = update["calls"]
    assert first["missing"] == "lookup" and "stopped" not in second
    assert [event["missing"] for event in update["events"]] == [["lookup"]]
    assert routers.after_check_rules(before | update) == "run_tool"


def test_bad_arguments_stop_the_call_and_are_no_breach():
    update = check_rules(state(CTX, calls=[pending("refund", order_id="x")]), CTX)
    assert "order_id" in update["calls"][0]["stopped"] and "events" not in update


def test_a_stopped_answer_leaves_a_failed_receipt_and_enforce_owes_what_is_missing():
    before = state(CTX, **ANSWERED)
    checked = before | check_rules(before, CTX)
    assert [(one["ok"], one["missing"]) for one in checked["receipts"]] == [
        (False, "check OR edit")
    ]
    owed = enforce(checked, CTX)["obligation"]
    assert owed["bandit"]["tool_name"] == "check OR edit"
    assert owed["postponed"]["bandit"]["tool_name"] == "reply"


def test_the_nodes_that_act_give_the_same_verdicts_alone():
    [stop, attempt] = run_tool(state(CTX, calls=[REFUND]), CTX)["events"]
    assert (stop["type"], attempt["outcome"]) == ("rule", "stopped")
    assert "reply" not in enforce(state(CTX, **ANSWERED), CTX)


def test_a_call_under_approval_is_marked_with_what_will_run():
    ctx = context(tools=TOOLS, approve=["refund"])
    before = state(ctx, calls=[pending("refund", order_id="7")])
    after = before | check_rules(before, ctx)
    assert after["calls"][0]["shown"] == {"order_id": 7, "amount": 1}
    assert routers.after_check_rules(after) == "approve"
