"""A model that repeats, alternates or stalls. The models are scripts."""

import json
import random
from itertools import count, cycle

import pytest
from langchain_core.messages import AIMessage

from memory_bandit import Agent
from memory_bandit.testing import ScriptedModel, call
from tests.support.states import of_type

PROTOCOLS = ["native", "steps", "text", "json"]
numbers = count()


def look(topic: str) -> str:
    """Look a topic up."""
    return f"All about {topic}."


def make(name: str) -> str:
    """Make a folder."""
    return "Made."


def broken(size: int) -> str:
    """Never works."""
    raise ValueError(f"It failed, for the {next(numbers)}th time.")


def plan(*tools):
    calls = [{"quote": "Make a folder", "tool": tool} for tool in tools]
    return json.dumps({"plan": calls, "call": {"name": tools[0]}})


HABITS = [
    call("look", topic="a"),
    call("make", name="a"),
    call("make", name="b"),
    call("make"),
    call("broken", size=1),
    lambda seen: call("broken", size=next(numbers)),
    lambda seen: call(f"unheard_of_{next(numbers)}"),
    lambda seen: call("express_thought", thought=f"Hm {next(numbers)}."),
    "",
    AIMessage("I was about to", response_metadata={"finish_reason": "length"}),
    '{"call": {"name": "ready"}}',
    '{"call": {"name": "make"}}',
    '{"call": {"name": "subtool_do", "arguments": {"subtool_name": "/sys/show_plan"}}}',
    "call:make{name:a}",
    plan("make", "make", "look"),
    plan("broken"),
]
WORKFLOWS = [
    ["reply"],
    ["make", "reply"],
    ["broken", "reply"],
    [{"tool_name": "broken", "pin": "write"}, "reply"],
    ["make OR reply"],
]


def agent_with(main, **more):
    return Agent(tools=[look, make, broken], read_only=[look], workflows={"main": main}, **more)


def longest_fruitless_run(events):
    """Count the requests in a row that bring no answer, and no call that is new and succeeds."""
    longest = run = 0
    made = set()
    for event in events:
        run += event["model_calls"] if event["type"] == "model" else 0
        mark = event["type"] == "tool" and event["ok"] and repr((event["name"], event["args"]))
        if event["type"] == "reply" or (mark and mark not in made and "thought" not in mark):
            longest, run = max(longest, run - 1), 0
            made.add(mark)
    return max(longest, run)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "seeds", [range(40), pytest.param(range(40, 600), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_every_loop_ends_in_an_answer_or_a_notice_within_ten_fruitless_requests(protocol, seeds):
    for seed in seeds:
        rng, events = random.Random(seed), []
        habits = cycle(rng.choices(HABITS, k=rng.randint(1, 4)))
        gives_in = rng.random() < 0.5

        def reply(seen, habits=habits, gives_in=gives_in):
            if gives_in and [*seen.steps] == ["reply"]:
                return "That is all."
            return habit(seen) if callable(habit := next(habits)) else habit

        result = agent_with(rng.choice(WORKFLOWS)).run(
            "Make a folder. Then rest.",
            model=ScriptedModel(otherwise=reply),
            protocol=protocol,
            on_event=events.append,
            embeddings="none",
        )
        met_by_a_call = result.obligations["met"] and not result.obligations["given_up"]
        assert result.reply or result.notice or met_by_a_call, seed
        assert "budget" not in (result.reason or ""), seed
        assert longest_fruitless_run(events) <= 10, seed


def busy(seen):
    """Has one more thing to look up, until no tool is on offer."""
    if "No more calls" in seen.messages[-1].text or [*seen.steps] == ["reply"]:
        return "Here is what I found."
    return call("look", topic=f"part {next(numbers)}")


@pytest.mark.parametrize("protocol", ["native", "steps", "text"])
@pytest.mark.parametrize("budget", [{"max_calls": 4}, {"max_tokens": 440}])
def test_the_last_call_of_a_budget_is_kept_for_the_answer(protocol, budget):
    model = ScriptedModel(otherwise=busy)
    result = agent_with(["reply"]).run("Find it all.", model=model, protocol=protocol, **budget)
    assert (result.reply, len(model.seen)) == ("Here is what I found.", 4)
    assert "look" not in [*model.seen[-1].tools, *model.seen[-1].steps]


@pytest.mark.parametrize("protocol", ["native", "steps", "text"])
def test_a_call_in_the_last_reply_is_not_run(protocol):
    model, events = ScriptedModel(call("look", topic="a"), call("make", name="a")), []
    choices = {"protocol": protocol, "max_calls": 2, "on_event": events.append}
    agent_with(["reply"]).run("Make a folder.", model=model, **choices)
    assert [one["name"] for one in of_type(events, "tool") if one["ok"]] == ["look"]
    assert "what is left undone" in model.seen[-1].messages[-1].text


@pytest.mark.parametrize("budget", range(2, 8))
def test_no_child_is_started_with_its_parents_last_request(budget):
    def delegating(seen):
        return (
            call("finder", task=f"Part {next(numbers)}.") if "finder" in seen.tools else busy(seen)
        )

    parent = Agent(
        tools=[agent_with(["reply"], name="finder").as_tool(max_calls=2)],
        workflows={"main": ["reply"]},
    )
    result = parent.run("Go.", model=ScriptedModel(otherwise=delegating), max_calls=budget)
    assert result.reply.startswith("Here is what I found.")


def test_a_run_of_one_call_can_still_use_a_tool_and_an_owed_call_is_never_skipped():
    model = ScriptedModel(otherwise=busy)
    agent_with(["reply"]).run("Find it all.", model=model, max_calls=1)
    assert "look" in model.seen[0].tools
    result = agent_with(["make", "reply"]).run("Find it all.", model=model, max_calls=3)
    assert (result.status, result.obligations["given_up"]) == ("stopped", 0) and result.notice


@pytest.mark.parametrize(
    ("main", "given"),
    [
        (["reply"], "Here is what I found."),
        ([{"tool_name": "make", "pin": None}, "reply"], "Here is what I found."),
        (["make", "reply"], "The agent did not finish its task."),
    ],
)
def test_a_child_that_uses_up_its_calls_answers_unless_a_mandatory_call_is_owed(main, given):
    child = agent_with(main, name="finder").as_tool(
        model=ScriptedModel(otherwise=busy), max_calls=3
    )
    model, events = ScriptedModel(call("finder", task="Find it all."), "Thanks."), []
    Agent(tools=[child], workflows={"main": ["reply"]}).run(
        "Go.", model=model, on_event=events.append
    )
    assert of_type(events, "tool")[-1]["result"].startswith(given)


def test_a_child_leaves_its_parent_a_call_for_the_answer():
    child = agent_with(["reply"], name="finder").as_tool()
    model = ScriptedModel(call("finder", task="Find it all."), otherwise=busy)
    result = Agent(tools=[child], workflows={"main": ["reply"]}).run(
        "Go.", model=model, max_calls=5
    )
    assert (result.reply, len(model.seen)) == ("Here is what I found.", 5)
    assert "Here is what I found." in model.seen[-1].text
