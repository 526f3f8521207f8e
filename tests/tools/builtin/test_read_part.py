"""A result past `max_result` can be read on, a part at a time. A script is the model."""

import re

from memory_bandit import Agent
from memory_bandit.testing import ScriptedModel, call


def read(source: str) -> str:
    """Read one source."""
    return "Filler sentence here. " * 1200 + "The answer is ZEBRA."


def read_on(seen):
    number, offset = re.search(r"text_id=(\d+), offset=(\d+)", seen.messages[-1].text).groups()
    return call("/sys/read_part", text_id=int(number), offset=int(offset))


def test_the_rest_of_a_cut_result_is_where_its_last_line_says():
    model = ScriptedModel(call("read", source="big.md"), read_on, "Done.")
    agent = Agent(tools=[read], workflows={"main": ["reply"]})
    agent.run("What is the answer?", model=model, embeddings="none", context_window=1_000_000)
    assert ["ZEBRA" in one.text for one in model.seen] == [False, False, True]
