"""Approvals as agent-chat-ui and Agent Inbox read and answer them."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from memory_bandit import Agent
from memory_bandit.testing import ScriptedModel, call

CONFIG = {"configurable": {"thread_id": "t"}}
ASKED = {"amount": 5, "tags": ["a"], "code": "007"}
AS_TEXT = {"amount": "8", "tags": '["a", "b"]', "code": "12"}
EDITED = {"amount": 8, "tags": ["a", "b"], "code": "12"}


class Client:
    def __init__(self, *replies):
        def pay(amount: int, tags: list[str], code: str) -> str:
            self.paid.append({"amount": amount, "tags": tags, "code": code})
            return "Paid."

        self.paid, model = [], ScriptedModel(call("pay", **ASKED), *replies, "Done.")
        agent = Agent(tools=[pay], approve="pay", workflows={"main": ["reply"]})
        self.graph = agent.graph(InMemorySaver(), model=model)
        self.send({"messages": ["Pay."]})

    def send(self, given):
        [self.card] = [
            one.value for one in self.graph.invoke(given, CONFIG).get("__interrupt__", [])
        ] or [None]

    def answer(self, value):
        self.send(Command(resume=value))

    @property
    def description(self):
        return self.card["action_requests"][0]["description"]


def chat_ui(kind, args=None):
    edit = {"edited_action": {"name": "pay", "args": args}} if args else {}
    return {"decisions": [{"type": kind, **edit}]}


@pytest.mark.parametrize(
    ("answer", "paid"),
    [
        (chat_ui("approve"), [ASKED]),
        (chat_ui("edit", AS_TEXT), [EDITED]),
        (chat_ui("reject"), []),
        ([{"type": "accept"}], [ASKED]),
        ([{"type": "accept", "args": {"action": "pay", "args": ASKED}}], [ASKED]),
        ([{"type": "edit", "args": {"action": "pay", "args": AS_TEXT}}], [EDITED]),
        ([{"type": "response", "args": "Too much."}], []),
        ([{"type": "ignore", "args": None}], []),
    ],
)
def test_each_answer_is_taken(answer, paid):
    client = Client()
    assert client.card["action_requests"][0]["arguments"] == ASKED
    client.answer(answer)
    assert (client.card, client.paid) == (None, paid)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (chat_ui("edit", AS_TEXT | {"amount": "eight"}), "amount"),
        ([{"type": "accept"}] * 2, "one decision"),
        ([{"type": "accept", "args": {"action": "pay", "args": EDITED}}], "other arguments"),
    ],
)
def test_the_card_says_why_an_answer_was_not_taken(answer, cause):
    client = Client()
    client.answer(answer)
    assert "was not taken" in client.description and cause in client.description
    client.answer(chat_ui("approve"))
    assert client.paid == [ASKED]


def test_an_old_approval_does_not_fit_the_call_that_took_its_place():
    client = Client(call("pay", **EDITED))
    client.send({"messages": ["No, eight."]})
    assert client.card["review_configs"][0]["allowed_decisions"] == ["edit", "reject"]
    client.answer(chat_ui("approve"))
    assert client.paid == [] and "as an edit" in client.description
    client.answer(chat_ui("edit", AS_TEXT))
    assert client.paid == [EDITED]
