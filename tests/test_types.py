"""What mypy finds in a user's program."""

import re
import subprocess
import sys
from typing import get_type_hints

from memory_bandit import Decision, Entry
from memory_bandit.runtime.decisions import DecisionSpec
from memory_bandit.workflows.entries import AuthoredEntrySpec
from tests.support.processes import ROOT

PROGRAM = """
from pydantic import BaseModel
from memory_bandit import Agent, Decision, Entry, LedgerEvent, Rule, View

class Answer(BaseModel):
    shipped: bool

def once(args: dict[str, object], view: View) -> str | None:
    return "No." if any(one.outcome == "unknown" for one in view.attempts) else None

look: Entry = {"tool_name": "look", "prob": 0.5, "when": lambda view: view.message}
rule: Rule = {"after": "look", "same": ["id"], "within": "turn", "check": once}
edit: Decision = {"decision": "edit", "args": {"id": 8}}
agent = Agent(requires={"pay": [rule]}, workflows={"main": [look, "reply"]}, output=Answer)
result = agent.run("Hi.", decision=edit)
first: LedgerEvent = agent.ledger("t")[0]
if result.output and result.approval:
    agent.run(decision={"decision": "allow", "id": result.approval["id"]})
    print(result.output.shipped, first["type"] == "tool")
    print(result.output.shiped)  # slip
    print(result.approval["arguments"])  # slip
print(result.output.shipped)  # slip
Agent(requires={"pay": {"afer": "look"}})  # slip
Agent(requires={"pay": [{"after": "look", "within": "day"}]})  # slip
Agent(requires={"pay": {"check": "once"}})  # slip
Agent(workflows={"main": [{"tool_name": "look", "probability": 0.5}]})  # slip
Agent(workflows={"main": [{"prob": 0.5}]})  # slip
Agent(workflows={"main": [{"tool_name": "look", "times": "twice"}]})  # slip
agent.run(decision={"decision": "alow"})  # slip
agent.run(decision={"decision": "edit", "arguments": {}})  # slip
agent.run(decision="approve")  # slip
agent.run(max_turn=3)  # slip
print(first["nmae"])  # slip
"""


def test_it_finds_each_slip_and_nothing_else(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    # From the root, so that it shares the cache of `make lint`.
    command = [sys.executable, "-m", "mypy", str(program)]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    slips = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# slip")}
    assert set(map(int, re.findall(r"program\.py:(\d+): error", report))) == slips, report


def test_the_types_have_the_keys_that_are_taken_at_run_time():
    assert get_type_hints(Entry).keys() == AuthoredEntrySpec.model_fields.keys()
    assert get_type_hints(Decision).keys() == DecisionSpec.model_fields.keys()
