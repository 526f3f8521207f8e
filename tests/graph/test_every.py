"""Entries that are drawn in the midst of other work."""

import pytest

from memory_bandit import Agent, InputError
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import obediently
from tests.support.states import of_type

NOTE = {"tool_name": "memory_new", "every": 3}


def read(page: int) -> str:
    return f"page {page}"


def finish() -> str:
    return "Finished."


def reader(*work):
    """It writes a note when one is owed, and otherwise goes on with its work."""
    left = [*work]
    return ScriptedModel(
        otherwise=lambda seen: (
            left.pop(0) if left and "memory_new" not in seen.owed else obediently(seen)
        )
    )


def pages(count):
    return [call("read", page=page) for page in range(count)]


def story(agent, thread="t"):
    return "".join(event["name"][0] for event in of_type(agent.ledger(thread), "tool"))


def agent_with(*main, **workflows):
    return Agent(tools=[read, finish], workflows={"main": [*main], **workflows})


@pytest.mark.parametrize(
    ("closing", "end"), [(["reply"], ""), (["finish", "reply"], "f")], ids=["reply", "tool"]
)
def test_it_is_owed_after_each_so_many_calls_and_the_work_goes_on(run, closing, end):
    agent = agent_with(NOTE, *closing)
    result = run(agent, "Go.", model=reader(*pages(7)))
    assert story(agent) == "rrrmrrrmr" + end
    assert (result.reply, result.forced, result.obligations["given_up"]) == ("The answer.", [], 0)


def test_a_reply_of_many_calls_causes_one_draw_and_the_count_outlasts_the_turn():
    agent = agent_with(NOTE, "reply")
    agent.run("Go.", thread="t", model=reader(together(*pages(8))))
    agent.run("More.", thread="t", model=reader(*pages(1)))
    assert story(agent) == "rrrrrrrrmrm"


def test_it_interrupts_a_child_workflow_too():
    agent = agent_with(NOTE, {"tool_name": "workflow_do", "arg": "part"}, "reply", part=["finish"])
    agent.run("Go.", thread="t", model=reader(*pages(4)))
    assert story(agent) == "wrrrmrf"


def test_a_seed_gives_the_same_draws_though_the_run_stops_after_each_request():
    agent = agent_with(NOTE | {"every": 1, "prob": 0.5}, "reply")
    agent.run("Go.", thread="whole", seed=3, model=reader(*pages(12)))
    model, message = reader(*pages(12)), "Go."
    while not agent.run(message, thread="t", seed=3, model=model, max_calls=1).reply:
        message = None
    assert agent.ledger("t") == agent.ledger("whole") and 0 < story(agent).count("m") < 12


def test_a_mandatory_one_that_is_given_up_misses_the_turn():
    model = ScriptedModel(*pages(3), otherwise="No.")
    result = agent_with(NOTE, "reply").run("Go.", model=model)
    assert result.reply is None and "memory_new" in result.reason


def test_the_model_can_schedule_one():
    agent, entry = agent_with("reply"), {"tool_name": "memory_new", "prob": 1, "every": 2}
    model = ScriptedModel(call("/sys/bandit_schedule", **entry), "Scheduled.")
    agent.run("Take notes.", thread="t", model=model)
    agent.run("Go.", thread="t", model=reader(*pages(4)))
    assert story(agent) == "/rmrrmr"  # the call that scheduled it counts too


@pytest.mark.parametrize("entry", [{"tool_name": "reply", "every": 2}, NOTE | {"every": 0}])
def test_a_mistaken_entry_is_refused(entry):
    with pytest.raises(InputError, match="every"):
        agent_with(entry, "reply")
