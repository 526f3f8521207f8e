"""A kind of rule is one class. Nothing else in the package has to know of it."""

from typing import get_type_hints

import pytest

from memory_bandit import InputError, Rule
from memory_bandit.rules.guard import Stop
from memory_bandit.rules.parsing import CommonKeys
from memory_bandit.rules.rule_kind import RuleKind
from memory_bandit.testing import ScriptedModel
from tests.rules.shop import REFUND, ran, shop, stopped


@pytest.fixture
def from_turn(monkeypatch):
    monkeypatch.setattr(RuleKind, "kinds", dict(RuleKind.kinds))

    class FromTurn(RuleKind):
        from_turn: int

        def judge(self, action, record):
            return [] if record.messages[-1].turn >= self.from_turn else [Stop("Too early.")]

        def describe(self, tool, say):
            return f"{tool} waits for turn {self.from_turn}."


def test_it_is_parsed_told_to_the_model_and_kept(from_turn):
    agent, model = shop({"refund": {"from_turn": 2}}), ScriptedModel(REFUND, "No.", REFUND, "Yes.")
    for _ in range(2):
        agent.run("Refund 7.", thread="t", model=model)
    assert (stopped(agent), ran(agent)) == (["refund"], ["refund"])
    assert "refund waits for turn 2." in model.seen[0].text and "Too early." in model.seen[1].text


@pytest.mark.parametrize(
    ("rule", "problem"), [({"from_trun": 2}, "nearest is 'from_turn'"), ({"from_turn": "x"}, "int")]
)
def test_its_mistakes_are_named(from_turn, rule, problem):
    with pytest.raises(InputError, match=problem):
        shop({"refund": rule})


def test_the_type_of_a_rule_has_the_keys_of_every_kind():
    keys = {key for kind in RuleKind.kinds.values() for key in kind.model_fields}
    assert get_type_hints(Rule).keys() == keys | CommonKeys.model_fields.keys()
