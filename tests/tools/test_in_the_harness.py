"""Mounted tools under the whole harness, with a real MCP server and scripted models."""

import json

import pytest
from langchain_core.messages import messages_to_dict

from memory_bandit import Agent
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.tools.mcp.mounting import close_servers
from tests.tools.bench import shop

pytestmark = pytest.mark.xdist_group("mcp")  # one worker starts the server
SERVERS = {"shop": shop("--fillers", "200")}


@pytest.fixture(scope="module", autouse=True)
def servers_closed():
    yield
    close_servers()


def run(model, owed=(), **definition):
    events = []
    main = [{"tool_name": name} for name in (*owed, "reply")]
    agent = Agent(workflows={"main": main}, **definition)
    result = agent.run("Any candles?", model=model, on_event=events.append)
    return result, [event for event in events if event["type"] == "tool"]


def test_a_bandit_forces_an_mcp_tool_on_a_model_that_would_rather_answer():
    def reluctant(seen):
        if seen.tool_choice:
            assert seen.tools == ["shop__stock"]
            return call("shop__stock", item="candle")
        return "12 left." if "12 left" in seen.text else "Plenty."

    result, calls = run(ScriptedModel(otherwise=reluctant), ["/shop/stock"], mcp=SERVERS)
    assert [(each["name"], each["result"]) for each in calls] == [("/shop/stock", "12 left")]
    assert result.reply == "12 left."


def test_a_server_that_dies_costs_one_error_result_and_the_turn_goes_on():
    model = ScriptedModel(
        call("subtool_do", subtool_name="/shop/die", args_dict={}),
        call("shop__stock", thing="candle"),
        call("shop__stock", item="candle"),
        "Yes.",
    )
    result, calls = run(model, ["/shop/stock"], mcp=SERVERS)
    assert [each["ok"] for each in calls] == [False, False, True]
    assert "/shop/stock(item: string)" in calls[1]["result"]
    assert result.reply == f"Yes.\n\n{result.notice}" and "/shop/die" in result.notice


def first_request_bytes(**definition):
    declared = []

    class Weighed(ScriptedModel):
        def bind_tools(self, tools, **options):
            declared.extend(tools)
            return super().bind_tools(tools, **options)

    model = Weighed("Yes.")
    run(model, **definition)
    return len(json.dumps([messages_to_dict(model.seen[0].messages), declared]))


def test_200_mounted_tools_add_at_most_a_tenth_to_the_first_request():
    with_none = first_request_bytes(builtin_tools=["subtool_show", "subtool_do"])
    assert first_request_bytes(mcp=SERVERS) <= 1.1 * with_none
    model = ScriptedModel(call("subtool_show", subtool_name="/shop/stock_in_branch_199"), "Yes.")
    assert run(model, mcp=SERVERS)[1][0]["ok"]


def test_a_skill_is_found_opened_and_read(tmp_path):
    folder = tmp_path / "wax-care"
    folder.mkdir()
    (folder / "SKILL.md").write_text("---\nname: wax-care\ndescription: On wax.\n---\nSee tips.md.")
    (folder / "tips.md").write_text("Trim the wick.")
    model = ScriptedModel(
        call("subtool_show", subtool_name="/skills"),
        call("subtool_show", subtool_name="/skills/wax-care"),
        call("subtool_do", subtool_name="/skills/wax-care/read", args_dict={"path": "../tips.md"}),
        call("subtool_do", subtool_name="/skills/wax-care/read", args_dict={"path": "tips.md"}),
        "Yes.",
    )
    _, (listing, page, outside, tips) = run(model, skills=[tmp_path])
    assert "On wax." in listing["result"] and "See tips.md." not in listing["result"]
    assert "See tips.md." in page["result"]
    assert not outside["ok"] and "The closest is tips.md" in outside["result"]
    assert tips["result"] == "Trim the wick."
