"""Under a web server: a client that hangs up, and an answer that is stopped."""

import asyncio

import anyio
import pytest
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk

from memory_bandit import Agent
from memory_bandit.testing import ScriptedModel, call
from tests.support.states import of_type


@pytest.mark.parametrize("streams", [True, False])
def test_a_cancel_by_anyio_stops_the_tool_and_frees_the_thread(streams):
    log = []

    async def pay() -> str:
        try:
            started.set()
            await asyncio.sleep(60)
        finally:
            log.append("stopped")

    async def request():
        choices = {"thread": "t", "model": ScriptedModel(call("pay"))}
        if not streams:
            await agent.arun("Pay.", **choices)
        async for _ in agent.astream("Pay.", **choices):
            pass

    async def hang_up():
        async with anyio.create_task_group() as group:
            group.start_soon(request)
            await started.wait()
            group.cancel_scope.cancel()
        await asyncio.sleep(0)
        log.append((await agent.arun("Well?", thread="t", model=ScriptedModel("Hm."))).reply)

    agent, started = Agent(tools=[pay], workflows={"main": ["reply"]}), asyncio.Event()
    asyncio.run(hang_up())
    assert log[0] == "stopped" and log[1].startswith("Hm.\n\nIt is not known whether pay()")


class Slow(ScriptedModel):
    async def _agenerate(self, *_, **__):
        raise NotImplementedError

    async def _astream(self, *_, **__):
        yield ChatGenerationChunk(message=AIMessageChunk("First, boil the water. Then"))
        await asyncio.sleep(60)


def test_the_model_learns_what_the_user_read_of_a_stopped_answer():
    async def read_a_little():
        stream = agent.astream("Tea?", thread="t", model=Slow())
        async for item in stream:
            if item["type"] == "text":
                break
        await stream.aclose()
        return item["delta"]

    agent, model = Agent(workflows={"main": ["reply"]}), ScriptedModel("So that it is hot.")
    read = asyncio.run(read_a_little())
    agent.run("Why?", thread="t", model=model)
    assert read.startswith("First, boil") and read in model.seen[0].text
    assert of_type(agent.ledger("t"), "stopped_answer")[0]["text"] == read
