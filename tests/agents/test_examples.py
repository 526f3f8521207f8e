"""The examples, played by scripts."""

import runpy
import shutil
import sys

from memory_bandit import Agent, Bank, load_agent
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.support.processes import ROOT
from tests.support.researcher import FOUND, Researcher
from tests.support.states import of_type

SUPPORT = load_agent(ROOT / "examples/support/agent.yaml")


def test_the_support_agent_answers_hello_with_one_model_call():
    for seed in range(5):
        result = SUPPORT.run("Hello", model=ScriptedModel("Hello there."), seed=seed)
        assert (result.reply, result.usage["model_calls"]) == ("Hello there.", 1)


def test_the_support_agent_refunds_a_delivered_order_that_it_looked_up_once():
    def refund(number):
        args = {"order_id": number, "amount": 9}
        return call("subtool_do", subtool_name="/shop/refund", args_dict=args)

    steps = [refund(7), call("lookup_order", order_id=8), refund(8)]
    steps += [call("lookup_order", order_id=7), refund(7), refund(7)]
    model = ScriptedModel(
        "Done!", otherwise=lambda s: obediently(s) if s.owed or not steps else steps.pop(0)
    )
    asked = SUPPORT.run("Order 7 is broken.", thread="t", model=model).confirmation
    assert asked["question"] == "Refund 9 yen for the beeswax candles?"
    result = SUPPORT.run(thread="t", model=model, decision="allow")
    assert result.reply == "The answer.\n\nNot done: Refund 9 yen for the brass snuffer."
    reasons = [event["reasons"][0] for event in of_type(SUPPORT.ledger("t"), "rule")]
    assert ["order_id=7" in reasons[0], "not been delivered" in reasons[1]] == [True, True]
    assert "only once" in reasons[2]


def test_the_coder_cannot_say_done_on_stale_or_failing_tests(tmp_path):
    folder = shutil.copytree(ROOT / "examples/coder/project", tmp_path / "project")
    agent = runpy.run_path(str(ROOT / "examples/coder/coder.py"))["coder"](folder)
    tests = call("run_tests")

    def edit(old, new, name="prices.py"):
        return call("edit_file", name=name, old=old, new=new)

    cheat = [call("read_file", name="test_prices.py"), edit("2400", "803", "test_prices.py")]
    fix = [call("read_file", name="prices.py"), edit("+", "*"), tests]
    why = ScriptedModel(tests, "They add instead of multiplying.")
    assert agent.run("Why do they fail?", model=why).reply.startswith("The tests fail.\n\nThey")
    model = ScriptedModel(
        "Done.", tests, *cheat, *fix, edit("*", "-"), "Done.", tests, edit("e -", "e *")
    )
    model.replies += [tests, "Fixed."]
    result = agent.run("Fix it.", model=model)
    stopped = [event["name"] for event in of_type(agent.ledger(result.thread), "rule")]
    assert result.reply == "Fixed.\n\nNot done: Edit test_prices.py."
    assert stopped == ["reply", "edit_file", "reply"]
    assert "price * count" in (folder / "prices.py").read_text()


def test_the_researcher_reads_side_by_side_cites_what_it_read_and_goes_back_once(
    gemini, monkeypatch, tmp_path
):
    gemini.policy, paper = Researcher(), tmp_path / "new" / "paper.md"
    arguments = ["Candles", "--output", str(paper), "--thread", "t", "--max-cost", "5"]
    arguments += ["--prices", "1,2"]
    monkeypatch.setattr(sys, "argv", ["writer.py", *arguments])
    monkeypatch.setattr(sys, "path", [*sys.path])
    runpy.run_path(str(ROOT / "examples/writer/writer.py"), run_name="__main__")
    assert paper.read_text() == f"# Candles\n\n## Wax\n\n{FOUND} Again.\n\n## Wicks\n\n{FOUND}\n"
    assert any("The review said: Too thin." in str(request.body) for request in gemini.requests)

    ledger = Agent().ledger("t")
    (stop,) = of_type(ledger, "rule")
    assert "Not read: invented.md." in stop["reasons"][0]
    children = [event["thread"] for event in of_type(ledger, "tool") if "thread" in event]
    assert len(children) == 6 and len(Bank("t", embeddings="none").list()) == 6
    child = Agent().ledger(children[0])
    names = [event["name"] for event in of_type(child, "tool")]
    assert names == ["search", "read", "read", "memory_new"]
    assert "Not read: wicks.md." in of_type(child, "rule")[0]["reasons"][0]
    assert Agent().result("t").usage["cost"] > 0
