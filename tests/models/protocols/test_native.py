"""Answers under `native`. The models are scripts."""

import random

import pytest
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk

from memory_bandit import Agent
from memory_bandit.testing import ScriptedModel
from tests.support.states import call_model, context, enforce, owing, state

CALL = '{"name": "weather", "arguments": {"city": "Oslo"}}'
PROSE = [
    "It is sunny.",
    "Call `weather` for more, or weather(city) from Python.",
    "I will use the weather tool.",
    "Now answer the user.",
    "An answer is still owed.",
    "Use a <think> tag.",
    "晴れです。",
]
PARTS = [
    *PROSE,
    "reply",
    "[owed] reply",
    "[owed] Ann 20 EUR",
    "[1] is the source, and [[2]] is not.",
    "</think>",
    "<tools>\nweather\n</tools>",
    "<b>bold</b> <tool_response>1</tool_response>",
    f"`<tool_call>{CALL}</tool_call>`",
    f"```json\n{CALL}\n```",
    f"```xml\n<tool_call>{CALL}</tool_call>\n```",
    '```python\nweather(city="Oslo")\n```',
    "def f(x):\n    return {x: [x] | {}}",
    '{"city": "Oslo", "degrees": [1, 2]}',
    CALL,
    "Action: weather\nFinal Answer: rain",
    '{"call": {"name": "reply"}}',
]


class Typing(ScriptedModel):
    """Streams its reply a few characters at a time."""

    def _stream(self, messages, stop=None, run_manager=None, **bound):
        text = self._generate(messages, **bound).generations[0].text
        for start in range(0, len(text), 5):
            yield ChatGenerationChunk(message=AIMessageChunk(text[start : start + 5]))


def weather(city: str) -> str:
    """Give the weather."""
    return "Sunny."


def ordinary_answers(count):
    """Each has prose somewhere, since a reply that is nothing but a call is taken for one."""
    chance = random.Random(0)
    for _ in range(count):
        parts = [chance.choice(PROSE), *chance.choices(PARTS, k=chance.randint(1, 3))]
        chance.shuffle(parts)
        yield chance.choice(["\n", "\n\n"]).join(parts)


@pytest.mark.parametrize("streamed", [False, True])
def test_an_ordinary_answer_arrives_unchanged(streamed):
    answers, shown = [*ordinary_answers(300), '{"a": 1}', "[]", "reply"], []
    ctx = context(model=Typing(answers), tools=[weather])
    ctx.listeners.on_text = shown.append if streamed else None
    asked = [{"kind": "user", "round": 1, "text": "Well?"}]
    before = state(ctx, obligation=owing("reply"), history=asked)
    for answer in answers:
        shown.clear()
        after = before | call_model(before, ctx)
        assert enforce(after, ctx).get("reply") == answer
        assert all(map(answer.startswith, shown)) and shown[-1:] == [answer] * streamed


@pytest.mark.parametrize("streamed", [False, True])
def test_so_it_does_through_the_whole_graph(streamed):
    agent, shown = Agent(tools=[weather], workflows={"main": ["reply"]}), []
    for answer in ordinary_answers(8):
        how = {"on_text": shown.append} if streamed else {}
        assert agent.run("Well?", thread="t", model=Typing(answer), **how).reply == answer
        assert shown[-1:] == [answer] * streamed
