import pytest
from langchain_core.messages import HumanMessage

from memory_bandit.common.waiting import run_sync
from memory_bandit.graph.routers import after_begin_turn, after_check_rules
from memory_bandit.nodes.confirm import confirm
from tests.rules.shop import TOOLS
from tests.support.states import begin_turn, check_rules, context, of_type, owing, pending, state

CTX = context(tools=TOOLS, requires={"refund": {"confirm": "Refund {amount} for {order_id}?"}})
DUE = state(CTX, {"open": True}, obligation=owing("reply"), calls=[pending("refund", order_id=7)])


def test_it_ends_the_turn_with_the_question_and_leaves_the_rest_standing():
    checked = DUE | check_rules(DUE, CTX)
    assert after_check_rules(checked) == "confirm"
    update = run_sync(confirm(checked, CTX))
    assert (update["reply"], update["status"], update["turns"]) == (
        "Refund 1 for 7?",
        "waiting",
        1,
    )
    assert [call["name"] for call in of_type(update, "reply")[0]["confirms"]] == ["refund"]
    assert "stack" not in update and update["calls"] == [checked["calls"][0] | {"described": ""}]


@pytest.mark.parametrize(("answer", "then"), [("Yes.", "check_rules"), ("No.", "push_workflow")])
def test_the_next_turn_goes_back_to_the_call_only_after_a_yes(answer, then):
    asked = DUE | run_sync(confirm(DUE, CTX))
    asked["messages"].append(HumanMessage(answer, id="2"))
    after = asked | begin_turn(asked, CTX)
    assert (after_begin_turn(after), after["turn"]["number"]) == (then, 2)
