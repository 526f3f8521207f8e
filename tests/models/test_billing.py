"""Tokens and cost are what the provider bills, however its server reports them."""

import json

import pytest
from genai_prices import Usage, calc_price, extract_usage
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

from memory_bandit import Agent
from memory_bandit.models.providers import GEMINI
from memory_bandit.models.specs import at_list_prices
from tests.support.standins.base import Reply, sse
from tests.support.standins.openai_chat import OpenAIChatStandin
from tests.support.standins.players import STANDINS, WITH_THE_CLIENTS, serving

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


# The price library's name for each provider, and for its kind of API. A local server has no price.
LISTED = {
    "anthropic": ("anthropic", "default"),
    "responses": ("openai", "responses"),
    "chat": ("openai", "chat"),
    "mistral": ("mistral", "default"),
    "deepseek": ("deepseek", "chat"),
    "openrouter": ("openrouter", "chat"),
}
TALKER = Agent(instructions="Be brief. " * 900, workflows={"main": ["reply"]})


def check_two_turns(spec, bodies, read, on_text):
    """The second turn reads the first from the cache, where the stand-in has one."""
    for said in ("Hi.", "And then?"):
        usage = TALKER.run(said, thread="t", model=spec, on_text=on_text, embeddings="none").usage
    counts, costs = zip(*map(read, bodies), strict=True)
    assert usage == {
        "model_calls": 2,
        "input_tokens": sum(one.input_tokens for one in counts),
        "cached_tokens": sum(one.cache_read_tokens or 0 for one in counts),
        "output_tokens": sum(one.output_tokens for one in counts),
        "cost": None if None in costs else pytest.approx(sum(costs)),
    }
    return usage


def as_the_library_reads(provider, flavor):
    def read(body):
        found = extract_usage(body, provider_id=provider, api_flavor=flavor)
        return found.usage, float(found.calc_price().total_price)

    return read


@pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])
@pytest.mark.parametrize("provider", STANDINS)
def test_each_stand_in_is_billed_as_the_price_library_reads_its_replies(
    provider, on_text, monkeypatch
):
    def local(body):
        counts = body.get("usage", {})
        return Usage(
            input_tokens=body.get("prompt_eval_count") or counts["prompt_tokens"],
            cache_read_tokens=counts.get("prompt_tokens_details", {}).get("cached_tokens"),
            output_tokens=body.get("eval_count") or counts["completion_tokens"],
        ), None

    is_local, bodies = provider in ("ollama", "llama.cpp"), []
    model = {"model": "a-local-model"} if is_local else {}
    server = STANDINS[provider](lambda request: Reply("A long answer, in pieces."), **model)
    whole = server._whole
    server._whole = lambda *given: bodies.append(whole(*given)) or bodies[-1]
    with serving(server, monkeypatch):
        read = local if is_local else as_the_library_reads(*LISTED[provider])
        usage = check_two_turns(server.spec, bodies, read, on_text)
    assert usage["cached_tokens"] or provider in ("ollama", "mistral")


@pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])
def test_so_is_gemini(gemini, on_text):
    generate, bodies = gemini._generate, []

    def with_thoughts_and_a_cache(request):
        chunks = generate(request)
        counts = chunks[-1]["usageMetadata"]
        counts |= {"thoughtsTokenCount": REASONED, "cachedContentTokenCount": CACHED}
        counts["totalTokenCount"] += REASONED
        bodies.append(chunks[-1])
        return chunks

    gemini._generate = with_thoughts_and_a_cache
    usage = check_two_turns(GEMINI, bodies, as_the_library_reads("google", "default"), on_text)
    assert usage["output_tokens"] > 2 * REASONED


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
