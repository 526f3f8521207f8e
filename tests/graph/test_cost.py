"""What a run costs, and budgets in dollars."""

import time

import pytest

from memory_bandit import Agent, InputError
from memory_bandit.testing import ScriptedModel, call, together
from tests.support.processes import mbw, mbw_json

PRICES = {"input": 1000, "output": 10_000}  # a scripted reply then costs 20 cents


def read(page: int) -> str:
    return f"page {page}"


AGENT = Agent(tools=[read], workflows={"main": ["reply"]})


def test_a_run_stops_at_its_cost_and_goes_on_at_the_prices_that_the_thread_keeps(run):
    model = ScriptedModel(*(call("read", page=page) for page in range(4)), "Done.")
    result = run(AGENT, "Go.", model=model, prices=PRICES, max_cost=0.5)
    assert (result.status, result.usage["cost"]) == ("stopped", pytest.approx(0.6))
    assert result.reason == "The budget of $0.5 (`max_cost`) is used up."
    result = run(AGENT, model=model, max_cost=0.5)
    assert (result.reply, result.usage["cost"]) == ("Done.", pytest.approx(1))


@pytest.mark.parametrize("budget", [{"max_cost": 0.55}, {"max_tokens": 300}])
def test_children_side_by_side_pass_a_budget_by_one_request_at_most(run, budget):
    kid = Agent("kid", workflows={"main": ["reply"]})
    boss = Agent("boss", tools=[kid], parallel=[kid], workflows={"main": ["reply"]})
    tasks = together(*(call("kid", task=f"Task {number}.") for number in range(16)))
    model = ScriptedModel(tasks, otherwise=lambda seen: time.sleep(0.05) or "Done.")
    result = run(boss, "Go.", model=model, prices=PRICES, **budget)
    assert (result.status, result.usage["model_calls"]) == ("stopped", 3)
    assert run(boss, model=model).usage["model_calls"] == 18


def test_a_budget_on_a_model_with_no_price_is_refused_before_any_request():
    model = ScriptedModel("Hi.")
    with pytest.raises(InputError, match="no price is known"):
        AGENT.run("Go.", model=model, max_cost=1)
    assert not model.seen and AGENT.run("Go.", model=model).usage["cost"] is None


def test_so_is_one_on_a_parent_whose_child_has_no_price():
    unpriced, model = ScriptedModel("Hi."), ScriptedModel("Hi.")
    parent = Agent(tools=[AGENT.as_tool("child", model=unpriced)], workflows={"main": ["reply"]})
    with pytest.raises(InputError, match="no price is known"):
        parent.run("Go.", model=model, prices=PRICES, max_cost=1)
    assert not (model.seen or unpriced.seen)


def test_gemini_has_a_listed_price_which_the_command_line_and_the_report_show(gemini, tmp_path):
    game = ["run", "maze", "--thread", "t", "--embeddings", "none", "--no-quiz"]
    listed = mbw_json(*game, "--max-cost", "0.000001", status=3)["usage"]
    assert listed["model_calls"] == 1 and 0 < listed["cost"] < 0.1
    assert "$" in mbw("resume", "t", "--max-calls", 1, "--prices", "1,2", status=3).stdout
    mbw("report", "t", "-o", tmp_path / "t.html")
    assert "<dt>Cost</dt>" in (tmp_path / "t.html").read_text("utf-8")


@pytest.mark.parametrize("prices", ["1", "a,b", {"input": -1, "output": 1}, {"input": 1}])
def test_mistaken_prices_are_refused(prices):
    with pytest.raises(InputError, match="prices"):
        AGENT.run("Go.", model=ScriptedModel(), prices=prices)
