"""The provider stand-ins, driven through the real clients."""

import contextlib
import operator
from functools import reduce

import pytest
from langchain.chat_models import init_chat_model
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from tests.support.standins.anthropic import BINDING_BETA, AnthropicStandin
from tests.support.standins.base import Reply
from tests.support.standins.dialects import (
    DeepSeekStandin,
    LlamaCppStandin,
    MistralStandin,
    OpenRouterStandin,
)
from tests.support.standins.ollama import OllamaStandin
from tests.support.standins.openai_chat import OpenAIChatStandin
from tests.support.standins.openai_responses import OpenAIResponsesStandin
from tests.support.standins.players import WITH_THE_CLIENTS

pytestmark = WITH_THE_CLIENTS
PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOL = {"name": "weather", "description": "Look up the weather.", "parameters": PARAMETERS}
OPENING = [SystemMessage("Be brief."), HumanMessage("Weather in Kyoto?")]
REFUSING = [AnthropicStandin, OpenAIChatStandin, OpenAIResponsesStandin, MistralStandin]
REFUSING += [DeepSeekStandin, OpenRouterStandin, LlamaCppStandin]


def forecaster(request):
    if "sunny" in request.text:
        return Reply("It is sunny in Kyoto today.")
    return Reply(calls=[("weather", {"city": "Kyoto"})])


@pytest.fixture
def serve(monkeypatch):
    with contextlib.ExitStack() as stack:

        def start(kind, policy=forecaster, **options):
            pytest.importorskip(f"langchain_{kind.provider}")
            standin = stack.enter_context(kind(policy, **options))
            for name, value in standin.env.items():
                monkeypatch.setenv(name, value)
            return standin

        yield start


def client(standin, **options):
    if isinstance(standin, OpenAIResponsesStandin):
        options.setdefault("use_responses_api", True)
    return init_chat_model(standin.spec, **options).bind_tools([TOOL])


def ask(model, messages, stream=False):
    return reduce(operator.add, model.stream(messages)) if stream else model.invoke(messages)


def with_result(model, messages=OPENING, stream=False):
    call = ask(model, messages, stream)
    return [*messages, call, ToolMessage("sunny", tool_call_id=call.tool_calls[0]["id"])]


def refused(standin, model, messages, reason):
    with pytest.raises(Exception, match=reason):
        model.invoke(messages)
    assert reason in standin.requests[-1].rejection


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kind", [*REFUSING, OllamaStandin])
def test_a_call_and_its_result_make_a_round_trip(serve, kind, stream):
    standin = serve(kind)
    model = client(standin)
    history = with_result(model, stream=stream)
    assert history[2].tool_calls[0]["args"] == {"city": "Kyoto"}
    if kind is DeepSeekStandin:  # its client does not return the reasoning by itself
        refused(standin, model, history, "must be passed back")
        messages = standin.requests[-1].body["messages"]
        messages[2]["reasoning_content"] = history[2].additional_kwargs["reasoning_content"]
        model = model.bind(extra_body={"messages": messages})
    assert ask(model, history, stream).text == "It is sunny in Kyoto today."
    seen = standin.requests[-1]
    assert (seen.system, seen.user_texts) == ("Be brief.", ["Weather in Kyoto?"])
    assert seen.tools["weather"]["required"] == ["city"]
    assert seen.carries_thinking == (kind is AnthropicStandin)


@pytest.mark.parametrize("kind", REFUSING)
def test_overflows_and_faults_are_not_rejections(serve, kind):
    standin = serve(kind, window=500)
    model = client(standin)
    with pytest.raises(Exception, match=r"context|too long"):
        model.invoke("word " * 500)
    standin.queue("bad_key")
    with pytest.raises(Exception, match=kind.faults["bad_key"][1]):
        model.invoke(OPENING)
    assert (standin.overflows, standin.rejections) == (1, [])


@pytest.mark.parametrize("kind", REFUSING)
def test_a_call_needs_its_result(serve, kind):
    standin = serve(kind)
    model = client(standin)
    refused(standin, model, [*with_result(model)[:-1], HumanMessage("Well?")], "tool")


def test_thinking_is_bound_to_what_came_before(serve):
    standin = serve(AnthropicStandin)
    history = [SystemMessage("Be thorough."), *with_result(client(standin))[1:]]
    refused(standin, client(standin), history, "bound to a different conversation")
    thinking = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    client(standin, thinking=thinking, betas=[BINDING_BETA]).invoke(history)
    assert not standin.requests[-1].carries_thinking
    unannounced = client(standin).bind(extra_body={"thinking": thinking})
    refused(standin, unannounced, history, "block_binding")


def test_thinking_may_leave_from_the_front_but_not_the_middle(serve):
    standin = serve(AnthropicStandin, lambda request: Reply("Yes."))
    model, history = client(standin), [HumanMessage("Ready?")]
    for _ in range(3):
        history += [model.invoke(history), HumanMessage("Sure?")]
    model.invoke([history[0], AIMessage("Yes."), *history[2:]])
    assert standin.requests[-1].carries_thinking
    refused(standin, model, [*history[:3], AIMessage("Yes."), *history[4:]], "bound to a different")


def test_anthropic_refuses_forcing_and_caches_only_when_asked(serve):
    standin = serve(AnthropicStandin)
    model = client(standin)
    refused(
        standin, model.bind(extra_body={"tool_choice": {"type": "any"}}), OPENING, "tool_choice"
    )
    for asked in (False, True):
        model = model.bind(cache_control={"type": "ephemeral"}) if asked else model
        details = model.invoke(with_result(model)).usage_metadata["input_token_details"]
        assert details["cache_read"] == standin.requests[-1].cached_tokens
        assert bool(details["cache_read"]) == asked


def test_responses_needs_the_reasoning_item_and_the_right_api(serve):
    standin = serve(OpenAIResponsesStandin)
    model = client(standin)
    history = with_result(model)
    assert model.invoke(history).usage_metadata["input_token_details"]["cache_read"]
    history[2].content = [block for block in history[2].content if block["type"] != "reasoning"]
    refused(standin, model, history, "required 'reasoning' item")
    refused(standin, client(standin, use_responses_api=False), OPENING, "reasoning_effort")


def test_a_server_may_refuse_forcing(serve):
    standin = serve(OpenAIChatStandin, refuses_forcing=True)
    refused(standin, client(standin).bind(tool_choice="required"), OPENING, "tool_choice")


def test_mistral_refuses_a_user_message_after_a_result(serve):
    standin = serve(MistralStandin)
    model = client(standin)
    refused(standin, model, [*with_result(model), HumanMessage("Go on.")], "Unexpected role")


def test_ollama_drops_old_messages_in_silence(serve):
    standin = serve(OllamaStandin)
    history = [OPENING[0], HumanMessage("word " * 4000), AIMessage("Noted."), OPENING[1]]
    client(standin).invoke(history)
    client(standin, num_ctx=8192).invoke(history)
    assert [len(request.user_texts) for request in standin.requests] == [1, 2]
    assert standin.truncations == 1
    standin = serve(OllamaStandin, tools=False)
    refused(standin, client(standin), OPENING, "does not support tools")


def test_a_crash_in_the_policy_is_raised_on_leaving():
    pytest.importorskip("langchain_openai")
    with (
        pytest.raises(ZeroDivisionError),
        OpenAIChatStandin(lambda request: 1 / 0) as standin,
        contextlib.suppress(Exception),
    ):
        client(standin, base_url=f"{standin.url}/v1", api_key="none").invoke(OPENING)
