"""The examples, played by scripts."""

import runpy
import sys

from memory_bandit import load_agent
from tests.support.gemini_standin import Reply
from tests.support.obedient import Obedient, owed
from tests.support.processes import ROOT
from tests.support.scripted import Scripted, call, obediently
from tests.support.states import of_type


def test_the_support_agent_checks_first_and_waits_for_approval():
    refunds = [
        call("subtool_do", subtool_name="/shop/refund", args_dict={"order_id": 7, "amount": 9})
    ]

    def clerk(seen):
        return refunds.pop() if not seen.owed and refunds else obediently(seen)

    agent, model = (
        load_agent(ROOT / "examples/support/agent.yaml"),
        Scripted("Done!", otherwise=clerk),
    )
    assert (
        agent.run("Order 7 is broken.", thread="t", model=model).approval["tool"] == "/shop/refund"
    )
    assert agent.run(thread="t", model=model, decision="allow").reply == "The answer."
    results = {event["name"]: event["result"] for event in of_type(agent.ledger("t"), "tool")}
    assert "beeswax" in results["lookup_order"]
    assert results["/shop/refund"] == "Refunded 9 yen for order 7."


def test_the_writer_goes_back_once_and_writes_markdown(gemini, monkeypatch, tmp_path):
    script = {
        "/paper/set_outline": [("paper__set_outline", {"title": "Wax", "headings": ["A", "B"]})],
        "/paper/write_chapter": [("paper__write_chapter", {"text": t}) for t in ("a", "b", "a2")],
        "/paper/accept": [
            ("paper__send_back", {"chapter": 1, "problem": "Too thin."}),
            ("paper__accept", {}),
        ],
        "memory_read": [("memory_read", {"memory_id": "1000"})] * 20,
    }

    def author(request):
        steps = script.get("".join(owed(request)[:1]))
        return Reply(calls=[steps.pop(0)]) if steps else Obedient()(request)

    gemini.policy, paper = author, tmp_path / "paper.md"
    monkeypatch.setattr(sys, "argv", ["writer.py", "Candles", "--output", str(paper)])
    runpy.run_path(str(ROOT / "examples/writer/writer.py"), run_name="__main__")
    assert paper.read_text() == "# Wax\n\n## A\n\na2\n\n## B\n\nb\n"
    assert any("The review said: Too thin." in str(request.body) for request in gemini.requests)
