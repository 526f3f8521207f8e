"""A stored request is what the provider was sent. The players are scripts."""

import json
import random

import pytest

from memory_bandit import Agent, Bank, InputError
from memory_bandit.storage import requests
from memory_bandit.storage.connect import shared_database
from memory_bandit.testing import ScriptedModel, call
from tests.support.processes import mbw, mbw_json
from tests.support.standins.openai_chat import OpenAIChatStandin
from tests.support.standins.players import WITH_THE_CLIENTS, obedient, serving
from tests.support.states import of_type
from tests.support.traces import traces

pytestmark = WITH_THE_CLIENTS
WORDS = "wax wick flame scent jar lid match light smoke tin".split()  # noqa: SIM905


def look_up(topic: str) -> str:
    """Look a topic up."""
    return " ".join(random.Random(topic).choices(WORDS, k=80))


CLERK = Agent(instructions="Be brief.", tools=[look_up], workflows={"main": ["look_up", "reply"]})


def as_stored(body):
    messages = []
    for one in body["messages"]:
        message = {"role": one["role"], "content": one["content"] or ""}
        message |= {"tool_call_id": one["tool_call_id"]} if one["role"] == "tool" else {}
        for made in one.get("tool_calls") or ():
            name, args = made["function"]["name"], json.loads(made["function"]["arguments"])
            message.setdefault("tool_calls", []).append(
                {"id": made["id"], "name": name, "args": args}
            )
        messages.append(message)
    return messages, body.get("tools", []), "response_format" in body


@pytest.mark.parametrize("is_cold", [False, True])
def test_it_equals_what_arrived_across_summaries_forks_and_protocols(
    monkeypatch, location, is_cold
):
    with serving(OpenAIChatStandin(obedient), monkeypatch) as server:
        chat = CLERK.thread(model=server.spec, summary_threshold=700, db=location)

        def talk(thread, *protocols):
            for protocol in protocols:
                if is_cold:  # as in another process
                    requests._last_written.clear()
                thread.step(
                    f"Tell me about {look_up(str(len(server.requests)))}", protocol=protocol
                )

        talk(chat, *["native"] * 4)
        shared = len(server.requests)
        talk(chat, "text", "text", "steps", "steps", "native")
        own = len(server.requests)
        talk(fork := chat.fork(4), "steps", "native", "native")
    bodies = [one.body for one in server.requests]
    assert len(of_type(chat.ledger, "summary")) > 1
    for thread, sent in ((chat, bodies[:own]), (fork, bodies[:shared] + bodies[own:])):
        stored = [thread.request(number + 1) for number in range(len(sent))]
        found = [(one["messages"], one["tools"], "schema" in one) for one in stored]
        assert found == [*map(as_stored, sent)]
        with pytest.raises(InputError, match=f"from 1 to {len(sent)}"):
            thread.request(len(sent) + 1)


def test_a_forced_call_shows_in_tool_choice_and_the_command_prints_it():
    model = ScriptedModel("No.", "No.", call("look_up", topic="\x1b[2J"), "Done.")
    (chat := CLERK.thread("t", model=model)).step("Hello.")
    assert [chat.request(number)["tool_choice"] for number in (1, 3)] == [None, "any"]
    assert mbw_json("show", "t", "--request", 4) == chat.request(4)
    shown = mbw("show", "t", "--request", 4).stdout
    assert "--- system\nBe brief." in shown and "\x1b" not in shown
    assert "[request 4]" in mbw("show", "t").stdout
    assert not any("request" in event for event in chat.ledger)


def test_arguments_that_look_like_a_pointer_come_back_as_they_were():
    odd = {"__joined__": [[0, "text"], "x"]}
    (chat := CLERK.thread(model=ScriptedModel(call("look_up", topic=odd), otherwise="No."))).step(
        "Hi"
    )
    assert chat.request(2)["messages"][2]["tool_calls"][0]["args"] == {"topic": odd}


@pytest.mark.parametrize("words", [5, 3000])
def test_they_add_at_most_a_tenth_to_a_thread(tmp_path, monkeypatch, words):
    def size(name):
        rng = random.Random(0)

        def text():
            return " ".join(rng.randbytes(3).hex() for _ in range(words))

        def read(page: int) -> str:
            return text()

        agent, db = Agent(tools=[read], workflows={"main": ["reply"]}), tmp_path / name
        for turn in range(12):
            model = ScriptedModel(call("read", page=turn), text(), otherwise="A summary.")
            agent.run(text(), thread="t", model=model, db=db, seed=0)
        shared_database(db).reclaim_space()
        [(ledger,)] = shared_database(db).rows("SELECT sum(length(events)) FROM ledger")
        return ledger, shared_database(db).size()

    # They are all in the ledger. The checkpoints' size varies by several percent from run to run.
    with_them, _ = size("with.db")
    monkeypatch.setattr(requests, "_packed", lambda *_: None)
    without, whole = size("without.db")
    print(
        f"{words} words a text: {(ratio := 1 + (with_them - without) / whole):.3f} times the size"
    )
    assert ratio <= 1.1


def test_keys_never_reach_them_and_erasing_does(monkeypatch, location):
    monkeypatch.setenv("SHOP_API_KEY", key := "k3y-0123456789abcdef")
    note = (bank := Bank("me", location, "none")).add("", "My locker code is zq7741x.")
    agent = Agent(instructions=f"Use {key}.", workflows={"main": ["reply"]})
    model = ScriptedModel(call("memory_read", memory_id=note), "It is zq7741x.", otherwise="OK.")
    chat = agent.thread(model=model, bank="me", db=location)
    chat.step("My code?")
    chat.step("Thanks.")
    assert "zq7741x" in str(chat.request(3)) and "[SHOP_API_KEY]" in str(chat.request(3))
    bank.erase(note, threads=True)
    assert traces(location, [key, "zq7741x"]) == set()
    chat.step("Bye.")
    assert [one["content"] for one in chat.request(4)["messages"]] == [
        one.text.replace(key, "[SHOP_API_KEY]") for one in model.seen[-1].messages
    ]
