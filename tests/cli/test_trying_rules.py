"""`mbw rules replay`, what `mbw check` says of rules, and the calls of a case in `mbw eval`."""

import json

import pytest

from memory_bandit import load_agent
from memory_bandit.evaluation.cases import read_cases
from memory_bandit.testing import ScriptedModel, call
from tests.support.gemini_standin import Reply
from tests.support.processes import mbw, mbw_json

TOOLS = """
from pathlib import Path

def get_order(order_id: int) -> dict:
    return {"paid": 100, "on": "2020-01-01"}

def refund(order_id: int, amount: int) -> str:
    with Path(__file__).with_name("refunds").open("a") as file:
        file.write("x")
    return "Refunded."
"""
AGENT = "name: shop\ntools: [shop.py:get_order, shop.py:refund]\nworkflows: {main: [reply]}\n"
RULES = """requires:
  refund:
    - {name: paid, after: get_order, same: order_id, where: args.amount <= result.paid}
    - {name: once, at_most: 1, mode: shadow}
    - {name: open, where: context.open && now < date('2021-01-01')}
    - {confirm: true}
"""
KNOWN = ("--context", '{"open": true}', "--now", "2020-06-01")


@pytest.fixture
def strict(tmp_path):
    (tmp_path / "shop.py").write_text(TOOLS)
    (tmp_path / "lax.yaml").write_text(AGENT)
    (tmp_path / "strict.yaml").write_text(AGENT + RULES)
    for thread, amounts in {"a": [500], "b": [50, 50]}.items():
        refunds = (call("refund", order_id=7, amount=amount) for amount in amounts)
        model = ScriptedModel(call("get_order", order_id=7), *refunds, "Done.")
        load_agent(tmp_path / "lax.yaml").run("Refund.", thread=thread, model=model)
    return tmp_path / "strict.yaml"


def test_a_replay_tells_what_each_rule_would_have_stopped_and_runs_nothing(strict):
    before = load_agent(strict).ledger("b")
    lines = mbw("rules", "replay", strict, *KNOWN).stdout.splitlines()
    assert lines[0].startswith("a, turn 1: stop refund(order_id=7, amount=500) [paid]")
    assert "ask refund" in lines[1] and "[once; in shadow mode]" in lines[2]
    assert "2 threads; of 3 calls and answers with a rule, 2 would be stopped and 1" in lines[3]
    assert [line.split()[::2] for line in lines[4:7]] == [
        ["1", "paid"],
        ["1", "once"],
        ["0", "open"],
    ]
    assert (
        strict.with_name("refunds").read_text() == "xxx"
        and load_agent(strict).ledger("b") == before
    )


def test_a_replay_of_named_threads_as_json(strict):
    [found] = map(json.loads, mbw("rules", "replay", strict, "a", "--json").stdout.splitlines())
    assert (found["thread"], found["verdict"], found["rules"]) == ("a", "stop", ["paid", "open"])


@pytest.mark.parametrize(
    ("more", "problem"),
    [(["c"], "no thread 'c'"), (["--now", "soon"], "--now"), (["--context", "{"], "--context")],
)
def test_bad_input_to_a_replay_is_named(strict, more, problem):
    assert problem in mbw("rules", "replay", strict, *more, status=2).stderr


def test_check_lists_shadow_rules_apart_and_the_tools_that_no_rule_guards(strict):
    assert mbw_json("check", strict)["unguarded"] == ["get_order"]
    assert (
        "shadow rule, not enforced: refund may be used at most once" in mbw("check", strict).stdout
    )


def test_a_case_is_judged_by_its_calls(strict, gemini, tmp_path):
    def refunds_at_once(request):
        done = "Refunded" in json.dumps(request.body["contents"])
        return Reply("Done.") if done else Reply(calls=[("refund", {"order_id": 7, "amount": 50})])

    gemini.policy = refunds_at_once
    cases = [
        {
            "input": "1",
            "calls": [{"name": "refund", "args": {"amount": 50.0}}],
            "not_calls": "get_order",
        },
        {"input": "2", "calls": [{"name": "refund", "args": {"amount": 60}}]},
        {"input": "3", "expected": "Done", "not_calls": ["refund"]},
    ]
    (file := tmp_path / "cases.json").write_text(json.dumps(cases))
    command = (
        "eval",
        tmp_path / "lax.yaml",
        "--cases",
        file,
        "--variant",
        "configured",
        "--jobs",
        1,
    )
    assert [run["success"] for run in mbw_json(*command)["runs"]] == [True, False, False]
    file.write_text(json.dumps([{"input": "1", "not_calls": ["refnud"]}]))
    assert "cases.json:1: no tool is named 'refnud'" in mbw(*command, status=2).stderr


def test_a_table_names_calls_in_its_cells(tmp_path):
    (file := tmp_path / "cases.csv").write_text('Input,Calls,Not_Calls\nHi,"a, b",\n')
    [case] = read_cases(file)
    assert ([one.name for one in case.calls], case.not_calls, case.expected) == (["a", "b"], (), ())
