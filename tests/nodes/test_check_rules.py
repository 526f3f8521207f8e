from memory_bandit.graph import routers
from memory_bandit.nodes.enforce import enforce
from tests.support.states import check_rules, context, owing, pending, receipt, run_tool, state
from tests.workflows.rules.shop import LOOKED_UP, TOOLS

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


def test_nothing_unchecked_runs_or_is_delivered():
    assert run_tool(state(CTX, calls=[REFUND]), CTX) == {"rule_check": "due"}
    assert enforce(state(CTX, **ANSWERED), CTX) == {"rule_check": "due"}
