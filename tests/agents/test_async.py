"""`arun`, `astream` and cancelling. The models are scripts."""

import asyncio
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from memory_bandit import Agent
from memory_bandit.errors import ThreadBusyError
from memory_bandit.hosting.stored_threads import has_begun
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.support.gemini_standin import Reply as GeminiReply
from tests.support.postgres import location  # noqa: F401
from tests.support.standins.base import Reply
from tests.support.standins.players import STANDINS, WITH_THE_CLIENTS, obedient, serving
from tests.support.states import of_type

TALKER = Agent(workflows={"main": ["reply"]})


class Awaited(ScriptedModel):
    before: object = None

    async def _agenerate(self, messages, stop=None, run_manager=None, **bound):
        await self.before()
        return self._generate(messages, **bound)


class NoThreads(ThreadPoolExecutor):
    def submit(self, function, *_, **__):
        raise AssertionError(f"The application's pool was given {function}.")


def test_many_turns_wait_together_on_the_callers_loop_and_leave_its_threads_alone(location):  # noqa: F811
    async def main():
        loop, everyone = asyncio.get_running_loop(), asyncio.Barrier(25)
        loop.set_default_executor(NoThreads())

        async def look() -> str:
            await everyone.wait()
            return str(asyncio.get_running_loop() is loop)

        agent = Agent(tools=[look], workflows={"main": ["look", "reply"]})
        model = Awaited(otherwise=obediently, before=everyone.wait)
        runs = (agent.arun("Hi.", thread=f"t{n}", model=model, db=location) for n in range(25))
        results = await asyncio.wait_for(asyncio.gather(*runs), 120)
        assert {result.reply for result in results} == {"The answer."}
        assert of_type(agent.ledger("t0", db=location), "tool")[0]["result"] == "True"

    asyncio.run(main())
    if (db := shared_database(location)).dialect == "postgres":
        assert len(db._connections._idle) + len(db._locks._holders) <= 12


def test_both_paths_give_one_ledger():
    def run(thread):
        return {"thread": thread, "seed": 3, "model": ScriptedModel(otherwise=obediently)}

    agent = Agent()
    for number in range(4):
        agent.run(f"Hi {number}.", **run("a"), summary_threshold=200)
        asyncio.run(agent.arun(f"Hi {number}.", **run("b"), summary_threshold=200))
    assert agent.ledger("a") == agent.ledger("b") and of_type(agent.ledger("a"), "summary")


@WITH_THE_CLIENTS
@pytest.mark.parametrize("provider", STANDINS)
def test_each_async_client_streams_and_recovers_on_one_loop_after_another(
    provider, monkeypatch, waits
):
    replies = [Reply("No.")] * 3

    async def chat(spec):
        return [item async for item in agent.astream("Hi.", thread="t", model=spec)]

    agent = Agent(workflows={"main": ["express_thought", "reply"]})
    standin = STANDINS[provider](lambda request: replies.pop() if replies else obedient(request))
    with serving(standin, monkeypatch):
        for _ in range(2):
            *items, last = asyncio.run(chat(standin.spec))
            said = "".join(item["delta"] for item in of_type(items, "text"))
            assert said == last["result"].reply == "That is all for now."
    assert waits == []


def test_a_stream_gives_events_deltas_a_reset_and_the_result(gemini, waits):
    replies = [GeminiReply("Half an ans", finish_reason="MAX_TOKENS"), GeminiReply("Whole.")]
    gemini.policy = lambda request: replies.pop(0)
    *items, last = TALKER.stream("Hi.", thread="t")
    shown = ""
    for item in items:
        shown = "" if item["type"] == "text_reset" else shown + item.get("delta", "")
    assert shown == last["result"].reply == "Whole."
    assert [item for item in items if "turn" in item] == TALKER.ledger("t")


def test_leaving_a_stream_early_frees_the_thread_and_repeats_no_call():
    paid = []

    def pay() -> str:
        paid.append(1)
        return "Paid."

    agent, model = (
        Agent(tools=[pay], workflows={"main": ["pay", "reply"]}),
        ScriptedModel(otherwise=obediently),
    )
    items = agent.stream("Pay.", thread="t", model=model)
    next(item for item in items if item["type"] == "tool")
    items.close()
    assert agent.run(thread="t", model=model).reply and paid == [1]


def test_the_lock_outlasts_a_cancelled_tool_whose_result_is_then_used(monkeypatch):
    monkeypatch.setattr("memory_bandit.hosting.locking.LINGER_WAIT_SECONDS", 0.05)
    started, release, paid = threading.Event(), threading.Event(), []

    def pay() -> str:
        paid.append(1)
        started.set()
        release.wait(60)
        return "Paid."

    async def main():
        task = asyncio.create_task(agent.arun("Pay.", thread="t", model=model))
        await asyncio.to_thread(started.wait)
        task.cancel()
        await asyncio.wait([task])
        with pytest.raises(ThreadBusyError):
            await agent.arun(thread="t", model=model)
        monkeypatch.setattr("memory_bandit.hosting.locking.LINGER_WAIT_SECONDS", 60)
        release.set()
        return await agent.arun(thread="t", model=model)

    agent, model = (
        Agent(tools=[pay], workflows={"main": ["pay", "reply"]}),
        ScriptedModel(otherwise=obediently),
    )
    assert asyncio.run(main()).reply and paid == [1]


def test_a_hung_tool_is_not_called_beside_itself():
    release, calls = threading.Event(), []

    def hang(number: int) -> str:
        calls.append(number)
        return str(release.wait(60))

    agent = Agent(tools=[hang], tool_timeout=0.05, workflows={"main": ["reply"]})
    for number in (1, 2):
        agent.run("Go.", thread="t", model=ScriptedModel(call("hang", number=number), "Sorry."))
    release.set()
    assert calls == [1] and "still running" in of_type(agent.ledger("t"), "tool")[1]["result"]


@pytest.mark.parametrize("rounds", [8, pytest.param(200, marks=pytest.mark.slow)])
def test_cancelling_at_random_moments(location, rounds):  # noqa: F811
    """The moments are timed, and what is asserted holds whenever they fall."""
    chance, running, overlaps, activity, fails = random.Random(rounds), set(), [], [], []

    def enter(name):
        overlaps.extend(running & {name})
        running.add(name)

    def blocking() -> str:
        enter("blocking")
        time.sleep(0.02)
        running.discard("blocking")
        return "Done."

    async def awaited() -> str:
        enter("awaited")
        try:
            await asyncio.sleep(0.02)
        except asyncio.CancelledError:
            await asyncio.sleep(0.02)  # it cleans up
            raise
        finally:
            running.discard("awaited")
        return "Done."

    async def request():
        activity.append("request")
        await asyncio.sleep(0.005)
        if fails and fails.pop():
            raise ConnectionError("Try again.")

    async def main():
        cancelled = 0
        while cancelled < rounds:
            thread = f"t{chance.random()}"
            choices = {
                "thread": thread,
                "db": location,
                "model": model,
                "on_event": activity.append,
            }
            fails[:] = [chance.random() < 0.2]
            task = asyncio.create_task(agent.arun("Go.", **choices))
            await asyncio.sleep(chance.uniform(0, 0.13))
            if not task.cancel():
                await task
                continue
            with suppress(asyncio.CancelledError):
                await task
            cancelled, before = cancelled + 1, len(activity)
            await asyncio.sleep(chance.choice([0, 0.05]))
            assert len(activity) == before
            fails.clear()
            begun = has_begun(shared_database(location), thread_id(thread))
            result = await agent.arun(None if begun else "Go.", **choices)
            assert (result.reply, result.obligations["met"], overlaps) == ("The answer.", 3, [])

    tools = [blocking, awaited]
    agent = Agent(
        tools=tools, read_only=tools, workflows={"main": ["blocking", "awaited", "reply"]}
    )
    model = Awaited(otherwise=obediently, before=request)
    asyncio.run(main())
