"""The `steps` protocol, through the whole graph. The models are scripts."""

import json
from itertools import pairwise

import pytest
from pydantic import BaseModel

from memory_bandit import Agent
from memory_bandit.models.protocols.step_format import Step
from memory_bandit.prompts import LANGUAGES
from memory_bandit.testing import ObedientModel, ScriptedModel, call
from tests.models.protocols.test_native import Typing
from tests.support.states import of_type

READY = str(Step("ready"))
ran = []


def step(name, /, **args):
    return str(Step(name, args))


def say(text):
    return step("reply", text=text)


def find_order(customer: str) -> dict:
    """Find a customer's order."""
    ran.append("find_order")
    return {"order": "A-17", "price": 40, "count": 3}


def get_policy() -> str:
    """Give the refund policy."""
    ran.append("get_policy")
    return "Refunds are allowed."


def refund(order: str, amount: int, note: str = "") -> str:
    """Pay an order back."""
    ran.append((order, amount))
    return "Refunded."


def cancel(order: str) -> str:
    """Cancel an order."""
    return "Cancelled."


FIND, REFUND = step("find_order", customer="Ann"), step("refund", order="A-17", amount=40)


def shop(main=("refund", "reply"), tools=(find_order, get_policy, refund, cancel), **more):
    tools = list(tools)
    readers = [tool for tool in tools if tool in (find_order, get_policy)]
    return Agent(tools=tools, read_only=readers, workflows={"main": list(main)}, **more)


def run(agent, *replies, message="Refund Ann.", **choices):
    model = ScriptedModel(*replies)
    result = agent.run(message, thread="t", model=model, protocol="steps", **choices)
    assert model.replies == []
    return result, model.seen


@pytest.fixture(autouse=True)
def nothing_has_run():
    ran.clear()


@pytest.mark.parametrize("lang", LANGUAGES)
def test_look_ups_come_first_and_the_owed_call_after_them(lang):
    result, seen = run(shop(), FIND, READY, REFUND, say("It is paid back."), lang=lang)
    assert [list(one.steps) for one in seen] == [
        ["find_order", "get_policy", "ready"],
        ["find_order", "get_policy", "ready"],
        ["refund", "find_order", "get_policy", "cancel"],
        ["reply", "find_order", "get_policy", "refund", "cancel"],
    ]
    assert (result.reply, result.forced) == ("It is paid back.", [])
    assert ran == ["find_order", ("A-17", 40)]
    unused = seen[1].messages[-1].text.splitlines()[-1]
    assert "get_policy" in unused and "find_order" not in unused and "cancel" not in unused


def test_requests_only_grow():
    again = step("get_policy")
    _, first = run(shop(), FIND, again, REFUND, say("Done."))
    _, second = run(shop(), READY, REFUND, say("Done again."))
    written = ["".join(f"<{m.type}>{m.text}" for m in one.messages) for one in first + second]
    assert all(later.startswith(earlier) for earlier, later in pairwise(written))


def test_a_repeated_look_up_is_not_run_and_ends_the_look_ups():
    _, seen = run(shop(), FIND, FIND, REFUND, say("Done."))
    assert ran == ["find_order", ("A-17", 40)] and "refund" in seen[2].steps


def test_a_repeat_is_left_out_of_the_history_and_withdrawn_until_the_next_call():
    _, seen = run(shop(["reply"]), FIND, FIND, REFUND, say("Done."))
    assert ran == ["find_order", ("A-17", 40)]
    assert ["find_order" in one.steps for one in seen] == [True, True, False, True]
    assert seen[2].text == seen[1].text


def test_with_many_tools_it_chooses_first_and_fills_the_arguments_second():
    def numbered(number):
        def tool(size: int) -> str:
            ran.append((number, size))
            return "Set."

        tool.__name__ = f"set_{number}"
        return tool

    agent = shop(["reply"], map(numbered, range(9)))
    _, seen = run(agent, str(Step("set_4")), step("set_4", size=2), say("Set."), message="Size 2.")
    assert [name for name, takes in seen[0].steps.items() if takes] == ["reply"]
    assert list(seen[1].steps["set_4"]["properties"]) == ["size"] and len(seen[1].steps) == 1
    assert ran == [(4, 2)]


def test_a_subtools_arguments_are_asked_for_under_its_own_schema():
    agent = Agent(subtools={"/shop": [find_order]}, workflows={"main": ["reply"]})
    chosen = step("subtool_do", subtool_name="/shop/find_order")
    _, seen = run(agent, chosen, step("shop__find_order", customer="Ann"), say("It is A-17."))
    assert list(seen[1].steps["shop__find_order"]["properties"]) == ["customer"]
    assert ran == ["find_order"]


def test_a_rule_stops_a_call_and_what_it_wants_comes_first():
    agent = shop(requires={"refund": {"after": "get_policy"}})
    _, seen = run(agent, FIND, READY, REFUND, step("get_policy"), REFUND, say("Done."))
    assert next(iter(seen[3].steps)) == "get_policy"
    assert ran == ["find_order", "get_policy", ("A-17", 40)]


def test_a_call_waits_for_approval():
    agent = shop(approve=["refund"])
    result, _ = run(agent, FIND, READY, REFUND)
    assert result.approval["args"]["order"] == "A-17" and ran == ["find_order"]
    result, _ = run(agent, say("Done."), message=None, decision="allow")
    assert (result.reply, ran[1:]) == ("Done.", [("A-17", 40)])


def test_a_call_waits_for_the_users_yes():
    agent = shop(requires={"refund": {"confirm": "Refund {order}?"}})
    result, _ = run(agent, FIND, READY, REFUND)
    assert result.reply.startswith("Refund A-17?") and ran == ["find_order"]
    agent.run("Yes.", thread="t", model=ObedientModel(), max_calls=1)
    assert ran[1:] == [("A-17", 40)]


def test_a_run_that_stops_inside_a_call_goes_on_with_it():
    agent = shop()
    stopped, _ = run(agent, FIND, READY, max_calls=2)
    result, seen = run(agent, REFUND, say("Done."), message=None)
    assert (stopped.status, result.reply) == ("stopped", "Done.") and "refund" in seen[0].steps


def test_a_typed_answer_is_the_arguments_of_the_reply():
    class Verdict(BaseModel):
        allowed: bool

    result, seen = run(shop(["reply"], output=Verdict), step("reply", allowed=True))
    assert result.output == Verdict(allowed=True)
    assert list(seen[0].steps["reply"]["properties"]) == ["allowed"]


def test_the_answer_is_streamed_without_its_json():
    answer, shown = 'It is "paid",\nand 完了 too: {a} \\ b.', []
    model = Typing(FIND, json.dumps(json.loads(say(answer))))
    result = shop(["reply"]).run("Well?", model=model, protocol="steps", on_text=shown.append)
    assert result.reply == shown[-1] == answer
    assert len(shown) > 3 and all(map(answer.startswith, shown))


@pytest.mark.parametrize("broken", ['{"call": {"name": "reply", "argu', READY, say("")])
def test_a_step_that_is_no_answer_is_never_delivered(broken):
    assert run(shop(["reply"]), broken, say("Hello."))[0].reply == "Hello."


@pytest.mark.parametrize(
    "always", [READY, FIND, str(Step("refund")), step("cancel", order="Z-9"), "Done!", "{}"]
)
def test_a_model_that_is_stuck_is_given_up_on_soon(always):
    model = ScriptedModel(otherwise=always)
    result = shop(["refund"]).run("Refund Ann.", model=model, protocol="steps")
    assert result.obligations["given_up"] == 1 and len(model.seen) <= 16


def test_the_obedient_model_follows_the_schedule():
    agent = shop(["memory_new", "/sys/show_plan", "refund", "reply"])
    model = ObedientModel({"refund": {"order": "B-2", "amount": 5}})
    result = agent.run("Go.", thread="t", model=model, protocol="steps")
    assert (result.reply, result.obligations["given_up"], ran) == ("The answer.", 0, [("B-2", 5)])
    assert all(event["ok"] for event in of_type(agent.ledger("t"), "tool"))


def test_a_model_that_keeps_needing_force_gets_one_word_about_steps(caplog):
    def unwilling(seen):
        return step_call if seen.tool_choice else "Done!"

    step_call = '{"name": "get_policy", "arguments": {}}'
    for _ in range(5):
        shop(["get_policy"]).run("Go.", thread="t", model=ScriptedModel(otherwise=unwilling))
    assert caplog.text.count("`protocol=steps`") == 1


def test_reading_a_note_between_two_searches_does_not_make_the_second_one_new():
    search, read = (
        step("memory_semantic_search", search_str="x"),
        step("memory_read", memory_id="9998"),
    )
    model, events = ScriptedModel(search, read, search, say("No idea.")), []
    talker = Agent(workflows={"main": ["reply"]})
    talker.run("Hm?", model=model, protocol="steps", bank="me", on_event=events.append)
    assert len(of_type(events, "tool")) == 2
    assert "memory_semantic_search" not in model.seen[-1].steps


def test_a_search_that_the_harness_has_made_is_not_offered_again():
    search = {"tool_name": "memory_semantic_search", "args": {"search_str": "{message}"}}
    model = ScriptedModel(say("No idea."))
    Agent(workflows={"main": [search, "reply"]}).run("Hm?", model=model, protocol="steps")
    assert [*model.seen[0].steps] == ["reply"]


def test_a_reply_that_the_server_turned_into_a_call_is_read_as_a_step():
    model = ScriptedModel(call("get_policy"), call("get_policy"), call("reply", text="Allowed."))
    agent, events = Agent(tools=[get_policy], workflows={"main": ["reply"]}), []
    assert (
        agent.run("Hm?", model=model, protocol="steps", on_event=events.append).reply == "Allowed."
    )
    assert len(of_type(events, "tool")) == 1
