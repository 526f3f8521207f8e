"""Typed answers."""

import pytest
from pydantic import BaseModel, RootModel

from memory_bandit import Agent, InputError
from memory_bandit.testing import ScriptedModel, call
from tests.support.standins.base import Reply
from tests.support.standins.players import STANDINS, WITH_THE_CLIENTS, serving


class Answer(BaseModel):
    refunded: int
    extras: dict[str, int] = {}


def look() -> str:
    """Look."""
    return "7"


AGENT = Agent(tools=[look], output=Answer, workflows={"main": ["reply"]})


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ('{ "refunded":7 }', '{ "refunded":7 }'),
        ('```json\n{"refunded": 7}\n```', '{"refunded": 7}'),
        ('```json\n{"refunded": 7}', '{"refunded": 7}'),
        ('{"refunded": 7, "extras": "{}"}', '{"refunded": 7, "extras": {}}'),
    ],
)
def test_fitting_json_is_accepted_with_no_further_call(said, reply):
    beside = call("look").model_copy(update={"content": "Let me see."})
    result = AGENT.run("Go.", model=ScriptedModel(beside, said))
    assert (result.reply, result.output) == (reply, Answer(refunded=7))
    assert result.summary()["output"] == {"refunded": 7, "extras": {}} and not result.forced


def test_an_answer_that_never_fits_is_never_delivered():
    shown, model = [], ScriptedModel(otherwise='{"refunded": "some"}')
    result = AGENT.run("Go.", model=model, on_text=shown.append)
    assert (result.status, result.reply, result.output, shown) == ("stopped", None, None, [])
    assert "refunded: Input should be a valid integer" in model.seen[1].text


@WITH_THE_CLIENTS
@pytest.mark.parametrize("provider", STANDINS)
def test_after_prose_the_provider_is_asked_for_structured_output(provider, monkeypatch):
    replies = [Reply("I refunded seven."), Reply('{"refunded": 7}')]
    with serving(STANDINS[provider](lambda request: replies.pop(0)), monkeypatch) as server:
        assert AGENT.run("Go.", model=server.spec).output == Answer(refunded=7)
    bare = {k: v for k, v in server.requests[1].body.items() if k not in ("messages", "input")}
    assert "'refunded'" in str(bare) or provider == "deepseek"


@pytest.mark.parametrize("given", [dict, Answer(refunded=1), RootModel[list[int]]])
def test_only_a_model_with_fields_will_do(given):
    with pytest.raises(InputError, match="output: must be a pydantic model"):
        Agent(output=given)
