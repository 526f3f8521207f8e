"""Threads whose agent has changed."""

import shutil

import pytest

from memory_bandit import Agent, InputError
from memory_bandit.hosting.stored_threads import thread_state
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import find_thread
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.rules.shop import ran, shop
from tests.support.processes import ROOT, mbw, mbw_json
from tests.support.states import of_type

THINK = {"tool_name": "express_thought", "prob": 0.5}
CHECK = {"tool_name": "check", "args": {}}


def say(agent, *replies, message="Go.", **choices):
    model = ScriptedModel(*replies, otherwise=obediently)
    return agent.run(message, thread="t", model=model, seed=0, **choices)


def stored():
    return thread_state(shared_database(), find_thread(shared_database(), "t"))


def entries(workflow="workflow:main"):
    bandits = stored()["schedule"]["workflows"][workflow]["bandits"]
    return [(one["tool_name"], one["prob"]) for one in bandits]


def test_by_default_a_thread_keeps_its_schedule_with_a_warning(caplog):
    say(shop())
    say(shop(main=[THINK, "reply"]))
    assert caplog.text == ""
    say(shop(main=[CHECK, "reply"]))
    assert "mandatory check" in caplog.text and "--update" in caplog.text and ran(shop()) == []


def test_an_update_keeps_the_models_edits_and_is_recorded_once():
    reading = {"tool_name": "memory_read", "prob": 0.001}
    edits = [
        call("/sys/bandit_schedule", tool_name="express_thought", prob=0.9),
        call("/sys/bandit_schedule", tool_name="memory_read", times=0),
        call("/sys/bandit_schedule", tool_name="memory_new", prob=0.2),
        call("/sys/workflow_new", title="Mine", bandits=[{"tool_name": "memory_new"}]),
        call("/sys/bandit_schedule_workflow", workflow_id_to_schedule="1001", prob=0.001),
    ]
    say(shop(main=[THINK, reading, "reply"]), *edits)
    workflows = {"main": [CHECK, THINK, reading, "reply"], "1001": ["edit"]}
    for _ in range(2):
        say(newer := shop(workflows=workflows, update_threads=True))
    assert entries() == [
        *[("workflow_do", 0.001), ("memory_new", 0.2)],
        *[("check", 1), ("express_thought", 0.9), ("reply", 1)],
    ]
    assert (entries("workflow:1001"), entries("workflow:1002")) == (
        [("edit", 1)],
        [("memory_new", 1)],
    )
    by_author = [e for e in of_type(newer.ledger("t"), "schedule") if e.get("by") == "author"]
    assert {event["turn"] for event in by_author} == {2} and ran(newer).count("check") == 2
    say(shop(workflows=workflows | {"main": [THINK, "reply"]}, update_threads=True))
    assert (
        stored()["schedule"]["workflows"]["workflow:main"]["bandits"][0]["arg"] == "workflow:1002"
    )


def test_an_entry_that_the_author_makes_mandatory_overrides_the_models_edit():
    say(
        shop(main=[THINK, "reply"]),
        call("/sys/bandit_schedule", tool_name="express_thought", times=0),
    )
    say(shop(main=["express_thought", "reply"], update_threads=True))
    assert entries() == [("express_thought", 1), ("reply", 1)]


@pytest.mark.parametrize("pin", ["write", "none"])
def test_a_once_entry_that_was_met_stays_met(pin):
    once = CHECK | {"exec_mode": "once", "pin": pin}
    say(shop(main=[once, "reply"]))
    say(newer := shop(main=[once, THINK, "reply"], update_threads=True))
    assert ran(newer).count("check") == 1


def test_what_was_learned_is_kept():
    for _ in range(3):
        say(shop(main=[THINK | {"learn": True}, "reply"]))
    [(key, before)] = stored()["learning"]["evidence"].items()
    say(shop(main=[CHECK, THINK | {"learn": True}, "reply"], update_threads=True))
    assert stored()["learning"]["evidence"][key][0][0] > before[0][0] > 0


def renamed(**more):
    def verify() -> str:
        return "Verified."

    return Agent(tools=[verify], workflows={"main": ["verify", "reply"]}, **more)


@pytest.mark.parametrize("message", [None, "Hello?"])
def test_a_renamed_tool_says_how_to_update_and_that_works(message):
    say(shop(main=["check", "reply"]))
    with pytest.raises(InputError, match=r"no longer has.*update_threads"):
        say(renamed())
    assert say(renamed(update_threads=True), message=message).reply == "The answer."
    assert ran(renamed()) == ["check", "verify"]


@pytest.mark.slow
def test_resume_update_takes_effect_at_once(tmp_path, gemini):
    path = tmp_path / "agent.yaml"
    path.write_text("workflows: {main: [reply]}")
    mbw("run", path, "--input", "Hi.", "--thread", "t")
    path.write_text("workflows: {main: [express_thought, reply]}")
    assert "1 change" in mbw("resume", "t", "--update").stderr
    assert mbw_json("resume", "t", "--input", "Hi.")["obligations"]["met"] == 3


def test_a_format_1_thread_resumes_under_a_new_rule_and_a_renamed_tool(tmp_path):
    """It waits for approval of a refund that was never looked up, and still owes `log_action`."""

    def find_order(order_id: int) -> str:
        return "Found."

    def refund(order_id: int) -> str:
        return "Refunded."

    def write_log() -> str:
        return "Logged."

    db = shutil.copy(ROOT / "tests/fixtures/format_1_shop.db", tmp_path)
    agent = Agent(
        "shop",
        tools=[find_order, refund, write_log],
        approve=["refund"],
        requires={"refund": {"after": "find_order", "same": "order_id"}},
        workflows={"main": ["find_order", "write_log", "reply"]},
        update_threads=True,
    )
    before = agent.ledger("old", db=db)
    # Order 7 was looked up under format 1, and that counts.
    model = ScriptedModel(
        call("refund", order_id=7), call("find_order", order_id=9), otherwise=obediently
    )
    choices = {"thread": "old", "db": db, "model": model, "decision": "allow"}
    assert agent.run(**choices).approval["args"] == {"order_id": 7}
    assert agent.run(**choices).reply.startswith("The answer.\n\nNot done")
    events = agent.ledger("old", db=db)
    assert events[: len(before)] == before
    made = [(event["name"], event["ok"]) for event in of_type(events[len(before) :], "tool")]
    assert made == [("refund", False), ("refund", True), ("find_order", True), ("write_log", True)]
