"""Calls of one reply that run at the same time."""

import asyncio
import threading
from collections import Counter

import pytest
from langgraph.types import interrupt

from memory_bandit import Agent, InputError, Task, ToolResult, View
from memory_bandit.runtime.calls.batching import MAX_SIDE_BY_SIDE
from memory_bandit.testing import ScriptedModel, call, together
from tests.support.states import of_type

REPLY = {"main": ["reply"]}


def fetches(*pages):
    return ScriptedModel(together(*(call("fetch", page=page) for page in pages)), "Done.")


def outcomes(agent, thread="t"):
    events = of_type(agent.ledger(thread), "tool")
    return [(*event["args"].values(), event["outcome"]) for event in events]


def results(model):
    return [message.text for message in model.seen[-1].messages if message.type == "tool"]


def ending_in(order):
    """A tool whose calls all have to be under way, and then end in this order."""
    turns, everyone = {page: threading.Event() for page in order}, threading.Barrier(len(order))
    turns[order[0]].set()

    def fetch(page: int) -> str:
        everyone.wait(10)
        assert turns[page].wait(10)
        for later in order[order.index(page) + 1 :][:1]:
            threading.Timer(0.01, turns[later].set).start()
        return f"page {page}"

    return Agent(tools=[fetch], parallel=[fetch], workflows=REPLY)


def test_results_and_the_ledger_keep_the_order_of_the_calls(run):
    ledgers = []
    for thread, order in (("a", [0, 1, 2]), ("b", [2, 0, 1])):
        run(agent := ending_in(order), "Go.", thread=thread, model=(model := fetches(0, 1, 2)))
        assert results(model) == ["page 0", "page 1", "page 2"]
        ledgers.append(agent.ledger(thread))
    assert ledgers[0] == ledgers[1]


def test_no_more_run_at_once_than_the_bound_and_an_unlisted_tool_runs_alone(run):
    running, most = Counter(), []

    async def fetch(page: int) -> str:
        running["now"] += 1
        await asyncio.sleep(0.2)
        most.append(running["now"])
        running["now"] -= 1
        return "ok"

    def save() -> str:
        return f"beside {running['now']}"

    many = [call("fetch", page=page) for page in range(MAX_SIDE_BY_SIDE + 2)]
    model = ScriptedModel(together(*many, call("save"), call("fetch", page=99)), "Done.")
    run(Agent(tools=[fetch, save], parallel=["fetch"], workflows=REPLY), "Go.", model=model)
    assert 1 < max(most) <= MAX_SIDE_BY_SIDE and results(model)[-2:] == ["beside 0", "ok"]


def fetch(page: int) -> ToolResult:
    return ToolResult(f"page {page}", ok=page >= 0)


def edit(page: int) -> str:
    return "Edited."


def test_two_calls_cannot_pass_a_limit_together_and_a_failure_makes_room(run):
    agent = Agent(
        tools=[fetch], parallel=[fetch], requires={"fetch": {"at_most": 2}}, workflows=REPLY
    )
    run(agent, "Go.", model=fetches(-1, 1, 2, 3))
    assert outcomes(agent) == [(-1, "failed"), (1, "ok"), (2, "ok"), (3, "stopped")]


@pytest.mark.parametrize(("page", "outcome"), [(1, "ok"), (-1, "stopped")])
def test_a_call_waits_for_the_neighbour_that_it_must_come_after(run, page, outcome):
    tools, rule = [fetch, edit], {"edit": {"after": "fetch"}}
    agent = Agent(tools=tools, parallel=tools, requires=rule, workflows=REPLY)
    model = ScriptedModel(together(call("fetch", page=page), call("edit", page=1)), "Done.")
    run(agent, "Go.", model=model)
    assert outcomes(agent)[1] == (1, outcome)


def test_a_check_that_ran_beside_an_edit_does_not_count_as_after_it(run):
    tools, rule = [fetch, edit], {"reply": {"after": "fetch", "since": "edit"}}
    both = together(call("edit", page=1), call("fetch", page=1))
    model = ScriptedModel(both, "Too early.", call("fetch", page=2), "Done.")
    agent = Agent(tools=tools, parallel=tools, requires=rule, workflows=REPLY)
    assert run(agent, "Go.", model=model).reply == "Done."


def test_each_call_is_approved_by_itself(run):
    agent, model = (
        Agent(tools=[fetch], parallel=[fetch], approve=["fetch"], workflows=REPLY),
        fetches(1, 2),
    )
    run(agent, "Go.", model=model)
    assert run(agent, decision="allow", model=model).approval["args"] == {"page": 2}
    assert outcomes(agent) == [(1, "ok")]


def test_changes_of_the_world_are_merged_and_a_clash_gives_no_receipt(run):
    def fetch(page: int, view: View) -> ToolResult:
        key = "odd" if page % 2 else "even"
        return ToolResult("Counted.", world=view.world | {key: view.world.get(key, 0) + 1})

    task = Task(start=lambda view, options: {"kept": True})
    agent = Agent(tools=[fetch], parallel=[fetch], task=task, workflows=REPLY)
    result = run(agent, "Go.", model=fetches(1, 2, 3))
    assert result.world == {"kept": True, "odd": 1, "even": 1}
    assert outcomes(agent) == [(1, "ok"), (2, "ok"), (3, "unknown")]


def test_a_tool_that_asks_a_question_leaves_its_neighbours_their_results(run):
    ran = Counter()

    def fetch(page: int) -> str:
        ran[page] += 1
        return interrupt("Which?") if page == 1 else f"page {page}"

    agent, model = Agent(tools=[fetch], parallel=[fetch], workflows=REPLY), fetches(0, 1, 2)
    assert run(agent, "Go.", model=model).interrupt == "Which?"
    assert run(agent, answer="That.", model=model).reply == "Done."
    assert results(model) == ["page 0", "That.", "page 2"] and (ran[0], ran[2]) == (1, 1)


@pytest.mark.parametrize("message", [None, "Well?"])
def test_a_cancel_repeats_only_the_call_in_flight(message):
    ran = Counter()

    async def fetch(page: int) -> str:
        ran[page] += 1
        await asyncio.sleep(60 if (page, ran[page]) == (1, 1) else 0)
        return f"page {page}"

    async def cancelled():
        task = asyncio.create_task(agent.arun("Go.", thread="t", model=model))
        while len(ran) < 3:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.05)
        task.cancel()
        await asyncio.wait([task])

    agent = Agent(tools=[fetch], read_only=[fetch], parallel=[fetch], workflows=REPLY)
    model = fetches(0, 1, 2)
    asyncio.run(cancelled())
    assert agent.run(message, thread="t", model=model).reply == "Done."
    assert ran == {0: 1, 1: 1 if message else 2, 2: 1}
    assert results(model)[::2] == ["page 0", "page 2"]
    assert outcomes(agent) == [(0, "ok"), (2, "ok"), (1, "unknown" if message else "ok")]


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"parallel": ["fecth"]}, "nearest is 'fetch'"),
        ({"parallel": [edit]}, "'edit' is not among your tools"),
        ({"parallel": ["memory_read"]}, "not among your tools"),
        ({"parallel": "fetch", "privileged": ["fetch"]}, "is privileged"),
    ],
)
def test_a_mistaken_listing_is_refused(given, problem):
    with pytest.raises(InputError, match=problem):
        Agent(tools=[fetch], **given)
