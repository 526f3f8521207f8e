"""Tokens and cost are what the provider bills, however its server reports them."""

import json

import pytest
from genai_prices import Usage, calc_price
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

from memory_bandit import Agent
from memory_bandit.models.specs import at_list_prices
from tests.support.standins.base import Reply, sse
from tests.support.standins.openai_chat import OpenAIChatStandin
from tests.support.standins.players import WITH_THE_CLIENTS, serving

pytestmark = WITH_THE_CLIENTS
READ, CACHED, WRITTEN, REASONED = 1000, 400, 50, 5000


class Billing(OpenAIChatStandin):
    """Reports fixed counts, with a quirk that some servers have."""

    def __init__(self, quirk, model="gpt-5"):
        super().__init__(lambda request: Reply("A long answer, in several pieces."), model=model)
        self.quirk = quirk

    def _usage(self, request, reply):
        reasoned = REASONED * (self.quirk == "reasoning apart")
        return {
            "prompt_tokens": READ,
            "completion_tokens": WRITTEN,
            "total_tokens": READ + WRITTEN + reasoned,
            "prompt_tokens_details": {"cached_tokens": CACHED},
            "completion_tokens_details": {"reasoning_tokens": reasoned},
        }

    def _head(self, request, kind):
        tier = self.quirk if self.quirk in ("priority", "flex") else "default"
        return super()._head(request, kind) | {"service_tier": tier}

    def _events(self, request, reply):
        *events, last, done = super()._events(request, reply)
        for number, event in enumerate(events if self.quirk == "running totals" else ()):
            so_far = {"completion_tokens": number, "total_tokens": READ + number}
            chunk = json.loads(event.removeprefix("data: "))
            events[number] = sse(chunk | {"usage": self._usage(request, reply) | so_far})
        return [*events, last, done]


def usage_on(server, monkeypatch, **choices):
    with serving(server, monkeypatch):
        model = ChatOpenAI(model=server.model, use_responses_api=False, stream_usage=True)
        return Agent(workflows={"main": ["reply"]}).run("Hi.", model=model, **choices).usage


@pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])
@pytest.mark.parametrize("quirk", [None, "running totals", "reasoning apart", "priority", "flex"])
def test_they_agree_with_the_price_library(quirk, on_text, monkeypatch):
    output = WRITTEN + REASONED * (quirk == "reasoning apart")
    billed = Usage(input_tokens=READ, cache_read_tokens=CACHED, output_tokens=output)
    price = calc_price(billed, "gpt-5", provider_id="openai", price_context={"service_tier": quirk})
    assert usage_on(Billing(quirk), monkeypatch, on_text=on_text) == {
        "model_calls": 1,
        "input_tokens": READ,
        "cached_tokens": CACHED,
        "output_tokens": output,
        "cost": pytest.approx(float(price.total_price)),
    }


def test_a_tier_with_no_listed_price_has_an_unknown_cost(monkeypatch):
    assert usage_on(Billing(None, "gpt-4"), monkeypatch)["cost"] > 0
    assert usage_on(Billing("flex", "gpt-4"), monkeypatch)["cost"] is None


def test_a_cache_for_an_hour_costs_more_than_one_for_five_minutes():
    model = ChatAnthropic(model="claude-sonnet-4-5", api_key="unused")
    counts = {"input_tokens": 100_000, "output_tokens": 0, "total_tokens": 100_000}
    costs = [
        at_list_prices(model, model.model, counts | {"input_token_details": {kind: 100_000}})
        for kind in ("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
    ]
    assert costs == pytest.approx([0.375, 0.6])
