"""An action that may have taken effect is not made again, and is told of. Models are scripts."""

import asyncio
from itertools import pairwise

import httpx
import pytest
from langchain_core.tools import StructuredTool

from memory_bandit import Agent, InputError, View
from memory_bandit.agents.agent import definition_of
from memory_bandit.storage.connect import shared_database
from memory_bandit.testing import ScriptedModel, call
from tests.support.processes import mbw_json
from tests.support.states import of_type

REPLY = {"main": ["reply"]}
PAY = call("pay", to="Ann")


class Till:
    """Its first payment is made, and then its answer is lost."""

    def __init__(self):
        self.paid = []

    def pay(self, to: str, view: View) -> str:
        self.paid.append((to, view.call_id))
        if len(self.paid) == 1:
            raise TimeoutError
        return "Paid."

    def agent(self, workflows=REPLY, **kinds):
        return Agent("till", tools=[self.pay], workflows=workflows, **kinds)


def outcomes(agent):
    return [event["outcome"] for event in of_type(agent.ledger("t"), "tool")]


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_the_model_cannot_repeat_it_until_the_user_has_been_told(run, lang):
    agent = (till := Till()).agent()
    model = ScriptedModel(PAY, call("pay", to=" ann"), call("pay", to="Bob"), "Done.")
    result = run(agent, "Pay.", model=model, lang=lang)
    assert outcomes(agent) == ["unknown", "stopped", "ok"]
    assert result.reply == f"Done.\n\n{result.notice}" and 'pay(to="Ann")' in result.notice
    later = run(agent, "It did not arrive.", model=ScriptedModel(PAY, "Done."))
    assert (later.reply, later.notice) == ("Done.", None)
    assert len({call_id for _, call_id in till.paid}) == 3


@pytest.mark.parametrize("kind", ["read_only", "idempotent"])
def test_a_declared_tool_is_tried_again_and_nothing_is_left_to_tell(run, kind):
    agent = (till := Till()).agent(**{kind: ["pay"]})
    assert run(agent, "Pay.", model=ScriptedModel(PAY, PAY, "Done.")).reply == "Done."
    assert outcomes(agent) == ["unknown", "ok"]
    assert kind == "read_only" or till.paid[0] == till.paid[1]


def test_an_idempotent_call_that_stays_unknown_is_told_of(run):
    agent = Till().agent(idempotent=["pay"])
    assert "Ann" in run(agent, "Pay.", model=ScriptedModel(PAY, "Done.")).notice


def test_the_harness_does_not_repeat_what_the_schedule_owes(run):
    owed = {"main": [{"tool_name": "pay", "args": {"to": "Ann"}}, "reply"]}
    agent, model = (till := Till()).agent(owed), ScriptedModel(otherwise="Done.")
    for message in ("Pay.", None):
        result = run(agent, message, model=model)
        assert (result.status, result.reply, len(till.paid)) == ("stopped", None, 1)
        assert "Ann" in result.notice and "new message" in result.reason
    assert run(agent, "Pay again.", model=model).reply == "Done."


@pytest.mark.parametrize("second", [PAY, call("till", task="Pay.")])
def test_a_childs_doubt_holds_for_its_parent_and_its_later_siblings(run, second):
    child = (till := Till()).agent()
    parent = Agent(tools=[till.pay, child], workflows=REPLY)
    again = [second] if second is PAY else [second, PAY, "No."]
    model = ScriptedModel(call("till", task="Pay."), PAY, "Hm.", *again, "Done.")
    assert "Ann" in run(parent, "Pay.", model=model).notice and len(till.paid) == 1


@pytest.mark.parametrize("message", [None, "Well?"])
def test_after_a_cancel_both_are_told_also_if_a_new_message_comes(message):
    async def pay(to: str) -> str:
        paid.append(to)
        running.cancel()
        await asyncio.Event().wait()

    async def cancelled():
        nonlocal running
        running = asyncio.ensure_future(agent.arun("Pay.", thread="t", model=ScriptedModel(PAY)))
        await asyncio.wait([running])

    agent, running, paid = Agent(tools=[pay], workflows=REPLY), None, []
    asyncio.run(cancelled())
    result = agent.run(message, thread="t", model=(model := ScriptedModel(PAY, "Done.")))
    assert paid == ["Ann"] and "may have taken effect" in model.seen[0].text
    assert result.reply.endswith(result.notice)


@pytest.mark.parametrize(
    ("hints", "kind"),
    [
        ({}, "action"),
        ({"readOnlyHint": True}, "read_only"),
        ({"idempotentHint": True}, "idempotent"),
        ({"readOnlyHint": True, "destructiveHint": True}, "action"),
        ({"readOnlyHint": "false"}, "action"),
    ],
)
def test_hints_give_the_kind_and_a_name_does_not(hints, kind):
    tool = StructuredTool.from_function(
        lambda: "", name="get_it", description="Get", metadata=hints
    )
    assert definition_of(Agent(tools=[tool])).toolbox.tools["get_it"].kind == kind


@pytest.mark.parametrize(
    ("kinds", "problem"),
    [({"read_only": ["pai"]}, "pay"), ({"read_only": ["pay"], "idempotent": ["pay"]}, "read_only")],
)
def test_a_mistake_in_the_kinds_is_named(kinds, problem):
    with pytest.raises(InputError, match=problem):
        Till().agent(**kinds)


def test_check_lists_the_kinds(tmp_path):
    (tmp_path / "t.py").write_text("".join(f"def {name}() -> str: ...\n" for name in "abc"))
    text = "tools: [t.py:a, t.py:b, t.py:c]\nread_only: [a]\nidempotent: [t.py:b]\n"
    (tmp_path / "agent.yaml").write_text(text)
    kinds = mbw_json("check", tmp_path / "agent.yaml")["kinds"]
    assert [kinds[name] for name in "abc"] == ["read_only", "idempotent", "action"]


def test_steps_says_once_that_no_tool_is_read_only(caplog):
    for kinds, said in (({"read_only": ["pay"]}, 0), ({}, 1)):
        agent = Till().agent({"main": ["pay OR reply"]}, **kinds)
        for _ in range(2):
            model = ScriptedModel(
                '{"tool": "reply", "arguments": {"text": "Hi."}}', otherwise="Hi."
            )
            agent.run("Hello.", model=model, protocol="steps")
        assert caplog.text.count("read_only") == said


@pytest.mark.parametrize(("kinds", "syncs"), [({}, 1), ({"read_only": ["pay"]}, 0)])
def test_an_action_is_on_the_disk_before_it_starts(kinds, syncs):
    statements = []
    shared_database().connection.set_trace_callback(statements.append)
    Till().agent(**kinds).run("Pay.", model=ScriptedModel(PAY, "Done."))
    synced = [after for sql, after in pairwise(statements) if sql == "PRAGMA synchronous = FULL"]
    assert [sql.split()[2] for sql in synced] == ["unsaved_events"] * syncs


def test_an_idempotent_call_keeps_its_id_when_the_user_says_to_try_again(run):
    agent = (till := Till()).agent(idempotent=["pay"])
    run(agent, "Pay.", model=ScriptedModel(PAY, "Hm."))
    for message in ("Try again.", "And once more."):
        assert run(agent, message, model=ScriptedModel(PAY, "Done.")).reply == "Done."
    assert till.paid[0] == till.paid[1] != till.paid[2]


@pytest.mark.parametrize(
    ("status", "outcome"), [(504, "unknown"), (502, "unknown"), (402, "failed")]
)
def test_a_gateways_failure_leaves_the_outcome_unknown(status, outcome):
    def pay(to: str) -> None:
        httpx.Response(
            status, request=httpx.Request("POST", "http://bank.invalid")
        ).raise_for_status()

    (agent := Agent(tools=[pay], workflows=REPLY)).run(
        "Pay.", thread="t", model=ScriptedModel(PAY, "Hm.")
    )
    assert outcomes(agent) == [outcome]
