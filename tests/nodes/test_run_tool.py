import numpy as np

from memory_bandit import ToolResult, View
from tests.support.states import context, owing, pending, run_tool, state


def count(view: View) -> ToolResult:
    view.world["seen"] = (np.int64(1), 2**70)
    return ToolResult("counted", world=view.world)


def crash(view: View, secret: str = "") -> str:
    view.world["damage"] = True
    raise RuntimeError(f"it broke {secret}")


CTX = context(tools=[count, crash], privileged=["count"])


def ran(*calls, obligation=None, **changes):
    before = state(CTX, calls=list(calls), obligation=obligation or owing("count"), **changes)
    return before | run_tool(before, CTX)


def test_one_call_a_step_with_a_result_and_a_receipt():
    after = ran(pending("update_scratchpad", new_scratchpad="hi"), pending("count", "c2"))
    assert [c["id"] for c in after["calls"]] == ["c2"]
    assert [(r["name"], r["ok"]) for r in after["receipts"]] == [("update_scratchpad", True)]
    assert after["history"][-1]["message"]["tool_call_id"] == "c1"
    assert after["pad"]["scratchpad"] == "hi"


def test_a_changed_world_is_stored_as_plain_values():
    assert ran(pending("count"))["world"] == {"seen": [1, str(2**70)]}


def test_an_exception_becomes_an_error_result_without_keys_or_damage(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-0123456789abcdef")
    after = ran(pending("crash", secret="sk-0123456789abcdef"))
    assert not after["receipts"][0]["ok"]
    assert "it broke [SHOP_API_KEY]" in after["history"][-1]["text"]
    assert after["world"] == {}


def test_a_privileged_tool_runs_only_while_owed():
    assert ran(pending("count"))["turn"]["privileged_used"] == ["count"]
    assert not ran(pending("count"), obligation=owing("memory_new"))["receipts"][0]["ok"]


def test_a_refused_call_does_not_run():
    after = ran(pending("count", approval="refused") | {"remark": "Not today."})
    assert (after["world"], after["receipts"][0]["ok"]) == ({}, False)
    assert "Not today." in after["history"][-1]["text"]


def test_the_harnesss_own_call_is_shown_as_a_notice():
    after = ran(pending("subtool_show", None, subtool_name="/sys"))
    assert (after["history"][-1]["kind"], after["history"][-1]["from_tool"]) == ("notice", True)
    assert after["receipts"][0]["target"] == "/sys"
