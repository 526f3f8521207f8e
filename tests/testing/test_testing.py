from typing import Literal

import pytest

from memory_bandit import Agent, InputError, MemoryBanditError
from memory_bandit.testing import ObedientModel, ScriptedModel, call, run_node, state_before


def refund(order_id: int, how: Literal["card", "cash"], note: str = "") -> str:
    return f"{order_id} by {how}"


AGENT = Agent(tools=[refund], workflows={"main": ["refund", "reply"]})


@pytest.mark.parametrize(
    ("arguments", "result"),
    [(None, "1 by card"), ({"refund": {"order_id": 7, "how": "cash"}}, "7 by cash")],
)
def test_the_obedient_model_takes_arguments_or_makes_fitting_ones_up(arguments, result):
    state = state_before(AGENT, "run_tool", "Hi.", model=ObedientModel(arguments))
    assert run_node(AGENT, "run_tool", state)["events"][0]["result"] == result


def test_one_node_runs_on_an_edited_state():
    state = state_before(AGENT, "enforce", "Hi.", model=ScriptedModel("Done!"))
    assert run_node(AGENT, "enforce", state)["obligation"]["rung"] == "reminder"
    met = state | {"receipts": [{"name": "refund", "ok": True, "target": None}]}
    assert run_node(AGENT, "enforce", met)["obligation"] is None


def test_mistakes_are_named():
    with pytest.raises(InputError, match="never reached approve"):
        state_before(AGENT, "approve", "Hi.")
    with pytest.raises(MemoryBanditError, match="run out; owed: refund"):
        AGENT.run("Hi.", model=ScriptedModel([call("refund")]))


def test_run_node_draws_with_the_states_seed():
    agent = Agent(workflows={"main": [{"tool_name": "memory_new", "prob": 0.5}, "reply"]})
    for seed in range(6):
        state = state_before(agent, "sample_bandit", "Hi.", seed=seed)
        run = agent.run("Hi.", model=ObedientModel(), embeddings="none", seed=seed)
        drawn = next(event for event in agent.ledger(run.thread) if event["type"] == "draw")
        assert run_node(agent, "sample_bandit", state)["events"][0] == drawn
