"""An open request under `steps`: the model's plan, its calls and the answer. Scripts play it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.tools import ToolException

from memory_bandit import Agent, Bank, View, inline_tool, load_agent
from memory_bandit.models.protocols.plans import calls_in, sentences_with, taken_up
from memory_bandit.models.request import SCHEMA_NAME
from memory_bandit.prompts import LANGUAGES
from memory_bandit.testing import ScriptedModel
from tests.models.protocols.test_native import Typing
from tests.models.protocols.test_steps import say, step
from tests.support.traces import traces

MESSAGE = "Lock the doors. Then start the car, please."
LOCK, START, BRAKE = step("lock"), step("start", mode="eco"), step("brake")


def planned(first, **quotes):
    plan = [{"quote": quote, "tool": tool} for tool, quote in quotes.items()]
    return json.dumps({"plan": plan, **json.loads(first)})


class Car:
    def __init__(self, needs_brake=False, main=("reply",)):
        self.ran = ran = []

        def lock() -> str:
            ran.append("lock")
            return "Locked."

        def brake() -> str:
            ran.append("brake")
            return "Pressed."

        def start(mode: str) -> str:
            if needs_brake and "brake" not in ran:
                raise ToolException("The brake is not pressed.")
            ran.append("start")
            return "Started."

        def fuel() -> int:
            ran.append("fuel")
            return 30

        tools = [lock, brake, start, fuel]
        self.agent = Agent(tools=tools, read_only=[fuel], workflows={"main": list(main)})

    def run(self, *replies, message=MESSAGE, **choices):
        model = ScriptedModel(*replies)
        self.result = self.agent.run(message, thread="t", model=model, protocol="steps", **choices)
        assert model.replies == []
        return model.seen


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_planned_calls_are_made_in_order_and_then_no_action_is_on_offer(lang):
    car, first = Car(), planned(LOCK, lock="Lock the doors", start="start the car")
    seen = car.run(first, START, say("It runs."), lang=lang)
    assert (car.ran, car.result.reply) == (["lock", "start"], "It runs.")
    assert [list(one.steps) for one in seen[1:]] == [["start"], ["reply", "fuel"]]
    assert "Then start the car, please." in seen[1].messages[-1].text


def test_an_action_after_the_plan_is_not_run_though_the_server_lets_it_through():
    car = Car()
    car.run(planned(LOCK, lock="Lock it"), START, say("Locked."), message="Lock it.")
    assert car.ran == ["lock"]


def test_small_talk_takes_one_request():
    car = Car()
    assert len(car.run(planned(say("You are welcome."), reply="Thanks"), message="Thanks!")) == 1
    assert (car.ran, car.result.reply) == ([], "You are welcome.")


def test_an_action_whose_quotation_is_not_in_the_message_is_dropped():
    car = Car()
    car.run(planned(START, start="get going", lock="Lock it"), LOCK, say("Ok."), message="Lock it.")
    assert car.ran == ["lock"]


def test_a_look_up_needs_no_quotation():
    car = Car()
    car.run(planned(step("fuel"), fuel="the tank"), say("Yes."), message="Will we get there?")
    assert car.ran == ["fuel"]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_sentences_after_the_last_quotation_get_a_plan_of_their_own(lang):
    car, rest = Car(), planned(START, start="start the car")
    seen = car.run(planned(LOCK, lock="Lock the doors"), rest, say("Done."), lang=lang)
    assert car.ran == ["lock", "start"]
    asked = seen[1].messages[-1].text
    assert "Then start the car" in asked and "Lock the doors" not in asked


def test_an_answer_that_comes_with_a_plan_of_calls_is_neither_shown_nor_delivered():
    car, shown = Car(), []
    model = Typing(planned(say("All locked."), lock="Lock it"), LOCK, say("Locked now."))
    result = car.agent.run("Lock it.", model=model, protocol="steps", on_text=shown.append)
    assert (car.ran, result.reply) == (["lock"], "Locked now.")
    assert all(map("Locked now.".startswith, shown))


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_failed_call_is_made_again_after_what_it_lacked(lang):
    car = Car(needs_brake=True)
    first = planned(START, start="Start it")
    car.run(first, BRAKE, START, say("It runs."), message="Start it.", lang=lang)
    assert car.ran == ["brake", "start"]


def test_a_tool_that_has_failed_twice_is_withdrawn():
    car, replies = Car(needs_brake=True), (step("start", mode="sport"), say("It will not."))
    seen = car.run(planned(START, start="Start it"), *replies, message="Start it.")
    assert ["start" in one.steps for one in seen] == [True, True, False]


@pytest.mark.parametrize(
    ("entry", "replies", "has_plan"),
    [
        ("lock", [step("ready"), LOCK], False),
        ({"tool_name": "lock", "args": {}}, [], False),
        ({"tool_name": "fuel", "args": {}}, [], True),
    ],
)
def test_what_the_schedule_has_had_done_is_not_planned_again(entry, replies, has_plan):
    seen = Car(main=[entry, "reply"]).run(*replies, say("Locked."), message="Lock it.")
    assert ("plan" in seen[-1].schemas[SCHEMA_NAME]["properties"]) == has_plan


@pytest.mark.parametrize(("is_scheduled", "has_plan"), [(False, True), (True, False)])
def test_an_inline_tool_is_planned_as_any_other_of_the_authors(is_scheduled, has_plan):
    @inline_tool()
    def roll(view: View) -> str:
        return "Six."

    search = {"tool_name": "memory_semantic_search", "args": {"search_str": "{message}"}}
    rolling = [{"tool_name": "roll", "args": {}}] * is_scheduled
    agent = Agent(tools=[roll], workflows={"main": [search, *rolling, "reply"]})
    model = ScriptedModel(say("Fine."))
    agent.run("Roll the die.", model=model, protocol="steps", embeddings="none")
    plan = model.seen[0].schemas[SCHEMA_NAME]["properties"].get("plan")
    assert ('"roll"' in json.dumps(plan)) == has_plan


@pytest.mark.parametrize(
    ("message", "tools"), [("I keep bees.", None), ("Forget Ana.", ["forget"])]
)
def test_in_a_chat_a_plan_has_only_the_tools_that_the_entry_names(message, tools):
    model = ScriptedModel(say("Fine."))
    load_agent("assistant").run(message, model=model, protocol="steps", embeddings="none", seed=1)
    plan = model.seen[0].schemas[SCHEMA_NAME]["properties"].get("plan")
    assert (plan and plan["items"]["properties"]["tool"]["enum"][:-1]) == tools


def test_a_plan_outlasts_a_stop():
    car = Car()
    car.run(planned(LOCK, lock="Lock the doors", start="start the car"), max_calls=1)
    seen = car.run(START, say("It runs."), message=None)
    assert list(seen[0].steps) == ["start"] and car.ran == ["lock", "start"]


def test_erasing_reaches_the_plan_and_the_instructions_that_quote_it(tmp_path):
    db = tmp_path / "mbw.db"
    car, bank = Car(needs_brake=True), Bank("me", db, "none")
    note = bank.add("", "The key word is Zanzibar77.")
    first = planned(LOCK, lock="Lock up", start="Start it")
    message = "Lock up. Start it with Zanzibar77. The key word is Zanzibar77."
    choices = {"db": db, "bank": "me", "embeddings": "none"}
    car.run(first, message=message, max_calls=1, **choices)
    failing = step("start", mode="Zanzibar77")
    car.run(failing, BRAKE, START, say("Done."), message=None, **choices)
    assert traces(db, ["Zanzibar77"])
    bank.erase(note, threads=True)
    assert traces(db, ["Zanzibar77"]) == set()


@given(st.text("ab .!。", max_size=30), st.text("ab .!。", max_size=12))
def test_what_is_kept_of_a_plan_stands_in_the_message(message, quote):
    draft = taken_up([{"quote": quote, "tool": "act"}], message, "", [])
    assert all(one["quote"] in message for one in draft["plan"]) and draft["uncovered"] in message
    assert not quote or quote not in message or sentences_with(quote, message)


@pytest.mark.parametrize("odd", [None, 3, "lock", {"tool": ["lock"]}, {"tool": "fly"}, {}])
def test_an_entry_that_is_no_call_is_passed_over(odd):
    assert calls_in([odd, {"tool": "lock"}], ["lock"]) == [{"quote": "", "tool": "lock"}]
