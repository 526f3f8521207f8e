"""A bank under agents that are not ours."""

import asyncio
import os

import pytest
from langchain.agents import create_agent

from memory_bandit import Bank, load_agent
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.support.processes import MBW


def test_create_agent_saves_finds_and_hears_of_its_mistakes():
    model = ScriptedModel(
        call("memory_new", title="Dog", text="The dog is Biscuit."),
        call("memory_semantic_search", search_str="dog"),
        call("memory_read", memory_id="7"),
        call("memory_new", titel="x"),
        "Done.",
    )
    messages = create_agent(model, Bank("me").as_tools()).invoke({"messages": "Hi."})["messages"]
    results = [(one.status, one.text) for one in messages if one.type == "tool"]
    assert [status for status, _ in results] == ["success", "success", "error", "error"]
    assert "Biscuit" in results[1][1] and "closest is title" in results[3][1]


@pytest.mark.xdist_group("mcp")
def test_an_mcp_client_saves_and_finds_while_a_thread_writes_to_the_same_bank():
    # Imported here, so that only the worker that runs this test waits for it.
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    def chat():
        for number in range(10):
            model = ScriptedModel(otherwise=obediently)
            load_agent("assistant").run(
                f"Told {number}.", thread="t", bank="me", model=model, seed=0
            )

    async def use():
        arguments = [*MBW[1:], "memory", "serve", "--bank", "me"]
        async with Client(StdioTransport(MBW[0], arguments, env=dict(os.environ))) as client:
            saves = (
                client.call_tool("memory_new", {"title": "", "text": f"Sent {n}."})
                for n in range(10)
            )
            await asyncio.gather(asyncio.to_thread(chat), *saves)
            refused = await client.call_tool(
                "memory_read", {"memory_id": "7"}, raise_on_error=False
            )
            assert refused.is_error and "no note memory:7" in refused.content[0].text
            found = await client.call_tool("memory_words_search", {"search_str": "9"})
            return found.content[0].text

    found = asyncio.run(use())
    assert "Told 9." in found and "Sent 9." in found
    assert sum(note["text"][:4] in ("Told", "Sent") for note in Bank("me").list()) == 20
