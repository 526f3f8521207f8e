"""A request declares what its agent calls for. The rest stays callable."""

import json

import pytest
from langchain.agents import create_agent

from memory_bandit import Agent, InputError
from memory_bandit.agents.agent import definition_of
from memory_bandit.cli.ui.outline import outline, outline_lines
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.support.standins.base import Reply
from tests.support.standins.openai_chat import OpenAIChatStandin
from tests.support.standins.players import WITH_THE_CLIENTS, serving
from tests.support.states import of_type


def lookup_order(order_id: int) -> str:
    """Look an order up by its number."""
    return "Shipped."


def refund(order_id: int, amount: int) -> str:
    """Give money back."""
    return "Refunded."


def declared(main=("reply",), bank=None, **agent):
    model = ScriptedModel(otherwise=obediently)
    Agent(workflows={"main": list(main)}, **agent).run("Hi.", model=model, bank=bank, seed=0)
    assert all(seen.tools == model.seen[0].tools for seen in model.seen)
    return set(model.seen[0].tools)


READING = {"memory_read", "memory_semantic_search"}
DISCOVERY = {"subtool_show", "subtool_do"}


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ({}, set()),
        ({"notes": [{"title": "a", "text": "b"}]}, READING),
        ({"bank": "b"}, READING | {"memory_new", "memory_update_string"}),
        ({"subtools": {"/shop": [refund]}}, DISCOVERY),
        (
            {"main": [{"tool_name": "/sys/show_plan", "prob": 0.01}, "reply"]},
            {"sys__show_plan", *DISCOVERY},
        ),
        ({"bank": "b", "builtin_tools": []}, set()),
        (
            {"builtin_tools": ["Memory_Read"], "main": ["subwork_done", "reply"]},
            {"memory_read", "subwork_done"},
        ),
    ],
)
def test_what_is_declared(given, names):
    assert declared(**given) == names


def test_all_and_a_misspelt_name():
    assert len(declared(builtin_tools="all")) == 17
    with pytest.raises(InputError, match="nearest is 'memory_read'"):
        Agent(builtin_tools=["memory_reed"])


def test_an_undeclared_tool_can_be_found_and_called():
    agent = Agent(workflows={"main": ["reply"]}, builtin_tools=sorted(DISCOVERY))
    note = call("subtool_do", subtool_name="memory_new", args_dict={"title": "a", "text": "b"})
    model = ScriptedModel(call("subtool_show", subtool_name="/"), note, "Done.")
    page, written = of_type(agent.ledger(agent.run("Hi.", model=model).thread), "tool")
    assert "memory_new" in page["result"] and written["ok"]


@WITH_THE_CLIENTS
def test_a_two_tool_agents_first_request_is_at_most_twice_create_agents(monkeypatch):
    tools, prompt = [lookup_order, refund], "You answer questions about orders."
    with serving(OpenAIChatStandin(lambda request: Reply("Hi.")), monkeypatch) as server:
        create_agent(server.spec, tools, system_prompt=prompt).invoke({"messages": ["Where is 7?"]})
        agent = Agent(
            instructions=prompt, tools=tools, workflows={"main": ["lookup_order", "reply"]}
        )
        agent.run("Where is 7?", model=server.spec, max_calls=1)
    peer, ours = (len(json.dumps(request.body)) for request in server.requests)
    print(f"first request: {ours} bytes, create_agent's {peer}")
    assert ours <= 2 * peer


def test_none_is_no_tool_and_an_own_tool_is_told_apart():
    assert declared(builtin_tools="none", bank="b") == set()
    with pytest.raises(InputError, match="refund is not built in"):
        Agent(tools=[refund], builtin_tools=["refund"])


def test_check_shows_what_is_declared_and_grounded():
    agent = definition_of(Agent(tools=[refund], grounded=["refund"], builtin_tools=["memory_read"]))
    lines = set(outline_lines(outline(agent)))
    assert {"grounded: refund(order_id, amount)", "built-in tools declared: memory_read"} <= lines


def test_a_tool_with_memory_in_its_name_does_not_turn_the_note_tools_on():
    def check_memory_usage() -> str:
        return "Low."

    model = ScriptedModel(otherwise=obediently)
    agent = Agent(tools=[check_memory_usage], workflows={"main": ["check_memory_usage", "reply"]})
    agent.run("Hi.", model=model)
    assert model.seen[0].tools == ["check_memory_usage"]
