import pytest

from memory_bandit import Agent
from memory_bandit.agents.agent import definition_of
from memory_bandit.prompts import Wording
from memory_bandit.tools.look_ups import is_look_up


@pytest.mark.parametrize(
    ("name", "description", "reads"),
    [
        ("get_order", "", True),
        ("listFiles", "", True),
        ("weather", "Looks up the weather.", True),
        ("weather", "The weather.", False),
        ("get_or_create_user", "Find a user.", False),
        ("find_replace", "", False),
        ("tidy", "Find old files and delete them.", False),
        ("refund", "Pay an order back.", False),
    ],
)
def test_a_tool_is_a_look_up_only_if_its_verb_says_so(name, description, reads):
    def tool() -> str:
        return ""

    tool.__name__, tool.__doc__ = name, description
    assert is_look_up(definition_of(Agent(tools=[tool])).toolbox.find(name), Wording("en")) == reads
