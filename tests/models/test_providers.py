"""Each real client against its strict stand-in, with scripted players."""

from contextlib import ExitStack
from itertools import permutations

import pytest
from langchain_core.messages import AIMessage

from memory_bandit import Agent, MemoryBanditError, load_agent
from memory_bandit.history.items import model_item
from memory_bandit.models.protocols.step_format import Step
from memory_bandit.models.providers import GEMINI, load_chat_model
from tests.support.standins.base import Reply
from tests.support.standins.dialects import (
    LlamaCppStandin,
    LmStudioStandin,
    OllamaAsOpenAIStandin,
    VllmStandin,
)
from tests.support.standins.ollama import OllamaStandin
from tests.support.standins.openai_chat import OpenAIChatStandin
from tests.support.standins.players import (
    STANDINS,
    WITH_THE_CLIENTS,
    obedient,
    owed,
    point_at,
    serving,
)
from tests.support.states import of_type

pytestmark = [pytest.mark.usefixtures("waits"), WITH_THE_CLIENTS]
every_provider = pytest.mark.parametrize("provider", STANDINS)
STREAMED = {"on_text": lambda text: None}
paid = []


def look_up(topic: str) -> str:
    """Look a topic up."""
    return f'{{"topic": "{topic}", "score": NaN, "text": "{"words " * 40}"}}'


def pay(amount: int) -> str:
    """Pay a bill."""
    paid.append(amount)
    return "Paid."


CLERK = Agent(tools=[look_up, pay], workflows={"main": ["look_up", "reply"]})
PAYER = Agent(tools=[look_up, pay], workflows={"main": ["pay", "reply"]})
TALKER = Agent(tools=[look_up, pay], workflows={"main": ["reply"]})


@pytest.fixture
def serve(monkeypatch):
    """Starts a stand-in that gives `replies` in order, and then obeys."""
    paid.clear()
    with ExitStack() as running:

        def start(provider, *replies, **options):
            left = list(replies)
            standin = STANDINS[provider](lambda r: left.pop(0) if left else obedient(r), **options)
            return running.enter_context(serving(standin, monkeypatch))

        yield start


def sizes(quick, full):
    """Streamed and small for every run; the full size, both ways, among the slow tests."""
    slow = [pytest.param(full, how, marks=pytest.mark.slow) for how in ({}, STREAMED)]
    return pytest.mark.parametrize(("turns", "how"), [(quick, STREAMED), *slow])


def check_anthropic(server):
    thinking = sum(request.carries_thinking for request in server.requests) / len(server.requests)
    print(f"valid thinking in {thinking:.0%} of {len(server.requests)} requests")
    assert thinking >= 0.7


@every_provider
@sizes(3, 28)
def test_a_maze_game(serve, provider, turns, how):
    server = serve(provider)
    result = load_agent("maze").run(model=server.spec, seed=0, max_turns=turns, **how)
    assert (result.turns, result.obligations["given_up"]) == (turns, 0)
    assert result.status == ("done" if turns == 28 else "stopped")
    if provider == "anthropic":
        check_anthropic(server)


@every_provider
@sizes(9, 30)
def test_a_chat_with_summaries(serve, provider, turns, how):
    server = serve(provider)
    for turn in range(turns):
        result = CLERK.run(
            f"Question {turn}.", thread="t", model=server.spec, summary_threshold=1200, **how
        )
        assert result.reply == "That is all for now."
    assert [event["ok"] for event in of_type(CLERK.ledger("t"), "summary")][:1] == [True]
    assert result.usage["input_tokens"] == sum(request.tokens for request in server.requests)
    assert result.usage["cached_tokens"] == sum(
        request.cached_tokens for request in server.requests
    )
    if provider == "anthropic":
        check_anthropic(server)
        assert result.usage["cached_tokens"] > result.usage["input_tokens"] / 2


@every_provider
@sizes(2, 28)
def test_a_maze_game_and_a_chat_under_steps(serve, provider, turns, how):
    server = serve(provider)
    choices = {"model": server.spec, "protocol": "steps", **how}
    result = load_agent("maze").run(seed=0, max_turns=turns, **choices)
    assert (result.turns, result.obligations["given_up"], result.forced) == (turns, 0, [])
    assert result.status == ("done" if turns == 28 else "stopped")
    for turn in range(turns):
        result = PAYER.run(f"Pay {turn}.", thread="t", summary_threshold=1200, **choices)
        assert (result.reply, result.forced) == ("That is all for now.", [])
    assert len(paid) == turns


@every_provider
def test_an_optional_argument_stays_optional_under_steps(serve, provider):
    def note(title: str, copies: int = 3) -> str:
        return f"{copies} copies."

    agent = Agent(tools=[note], workflows={"main": ["note", "reply"]})
    agent.run("An example.", thread="t", model=serve(provider).spec, protocol="steps")
    assert [event["result"] for event in of_type(agent.ledger("t"), "tool")] == ["3 copies."]


@pytest.mark.parametrize("every", [9, pytest.param(1, marks=pytest.mark.slow)])
def test_a_thread_moves_between_any_two_providers_even_in_mid_turn(
    serve, gemini, monkeypatch, every
):
    servers = {name: serve(name) for name in STANDINS} | {"gemini": None}

    def run(name, message, thread, **choices):
        if server := servers[name]:
            point_at(server, monkeypatch)
        spec = server.spec if server else GEMINI
        return CLERK.run(message, thread=thread, model=spec, embeddings="none", **choices)

    for first, second in list(permutations(servers, 2))[::every]:
        thread = f"{first} to {second}"
        assert run(first, "One.", thread).reply
        assert run(first, "Two.", thread, max_calls=1).status == "stopped"
        assert run(second, None, thread).reply and run(first, "Three.", thread).reply


@every_provider
def test_every_rung_is_accepted(serve, provider):
    server = serve(provider, *[Reply("I looked it up.")] * 3)
    result = CLERK.run("Go.", thread="t", model=server.spec)
    assert (result.reply, result.forced) == ("That is all for now.", ["look_up"])
    assert CLERK.run("Again.", thread="t", model=server.spec).forced == []


@every_provider
@pytest.mark.parametrize("how", [{}, STREAMED], ids=["whole", "streamed"])
def test_nothing_that_is_cut_off_is_taken_as_whole(serve, provider, how):
    stops = ["length", "dropped"]
    cut_calls = [Reply(calls=[("pay", '{"amount": 12')], stop=stop) for stop in stops]
    cut_answers = [Reply("The fee is 1", stop=stop) for stop in stops]
    server = serve(provider, *cut_calls, Reply(calls=[("pay", {"amount": 1250})]), *cut_answers)
    assert TALKER.run("Pay.", model=server.spec, **how).reply == "That is all for now."
    assert paid == [1250]


@pytest.mark.parametrize("how", [{}, STREAMED])
@pytest.mark.parametrize("provider", ["chat", "responses"])
def test_arguments_that_are_no_object_are_asked_for_again(serve, provider, how):
    for raw in ("[7]", "7", '"{\\"amount\\": 7}"'):
        server = serve(provider, Reply(calls=[("pay", raw)]), Reply(calls=[("pay", {"amount": 5})]))
        assert TALKER.run("Pay.", model=server.spec, **how).reply
        assert "could not be read" in server.requests[1].text
    assert paid == [5, 5, 5]


@every_provider
def test_a_message_larger_than_the_window_is_set_aside_and_read_in_parts(serve, provider):
    server, message = serve(provider, window=3000), "Some words. " * 3000 + "The end."
    assert TALKER.run(message, thread="t", model=server.spec).reply
    assert server.overflows <= 2
    [aside, *_] = of_type(TALKER.ledger("t"), "set_aside")
    read = Reply(calls=[("sys__read_part", {"text_id": aside["id"], "offset": len(message) - 8})])
    server.policy = lambda r: (
        Reply("Read.") if "The end." in r.text else read if r.tools else Reply("So far.")
    )
    assert TALKER.run("How does it end?", thread="t", model=server.spec).reply == "Read."


@every_provider
def test_passing_faults_are_waited_out_and_no_credit_is_not(serve, provider, waits):
    server = serve(provider)
    passing = [
        fault for fault in ("mid_stream", "rate_limit", "overloaded") if fault in server.faults
    ]
    for fault in passing:
        server.queue(fault)
    assert TALKER.run("Hi.", model=server.spec, **STREAMED).reply == "That is all for now."
    assert len(waits) == len(passing)
    if "no_credit" in server.faults:
        server.queue("no_credit")
        with pytest.raises(MemoryBanditError, match="no credit"):
            TALKER.run("Hi.", model=server.spec)
        assert len(waits) == len(passing)


@pytest.mark.parametrize("provider", ["anthropic", "responses", "chat"])
def test_a_refusal_is_no_answer_and_is_named(serve, provider):
    server = serve(provider, *[Reply("I cannot", stop="refusal")] * 4)
    result = TALKER.run("Hi.", model=server.spec)
    assert result.reply is None and "declined" in result.reason


def test_a_rung_that_the_server_refuses_is_named_and_not_tried_again(monkeypatch):
    def talker(request):
        return Reply('{"topic": "a"}' if owed(request) and not request.tools else "Done.")

    with OpenAIChatStandin(talker, refuses_forcing=True) as server:
        point_at(server, monkeypatch)
        replies = [CLERK.run(said, thread="t", model=server.spec) for said in "ab"]
    assert len(server.rejections) == 2
    details = [event["detail"] for event in of_type(CLERK.ledger("t"), "model") if event["problem"]]
    assert all(said in detail for said, detail in zip(server.rejections, details, strict=True))
    assert replies[0].obligations["given_up"] == 0


def test_steps_go_on_in_words_where_the_server_refuses_a_schema(monkeypatch, caplog):
    replies = [str(Step("look_up", {"topic": "a"})), "Done."] * 2
    with OpenAIChatStandin(lambda _: Reply(replies.pop(0)), refuses_forcing=True) as server:
        point_at(server, monkeypatch)
        for said in "ab":
            assert CLERK.run(said, thread="t", model=server.spec, protocol="steps").reply == "Done."
    assert len(server.rejections) == caplog.text.count("refuses to hold the model") == 1


@pytest.mark.parametrize("tells", [True, False], ids=["asked", "from the error"])
@pytest.mark.parametrize("kind", [LlamaCppStandin, VllmStandin, LmStudioStandin])
def test_a_local_servers_window_is_kept_to(monkeypatch, kind, tells):
    if not tells:
        monkeypatch.setattr(kind, "_lookup", lambda *_: None)
    with serving(kind(obedient, window=4096), monkeypatch) as server:
        for said in ("word " * 2000, "more " * 2000, "Hi?"):
            assert TALKER.run(said, thread="t", model=server.spec).reply
    assert bool(server.overflows) != tells


def test_a_long_name_and_a_made_up_one_do_not_spoil_the_thread(serve):
    agent = Agent(
        subtools={"/" + "long/" * 20: [pay]},
        workflows={"main": ["/" + "long/" * 20 + "pay", "reply"]},
    )
    server, strays = serve("anthropic"), [Reply(calls=[("no such tool!", {})])]

    def player(request):
        paying = Reply(calls=[(list(request.tools)[-1], {"amount": 1})])
        return strays.pop() if strays else paying if owed(request) else Reply("Hi.")

    server.policy = player
    assert agent.run("Pay.", model=server.spec).reply == "Hi." and paid == [1]


def test_the_text_protocol_sends_no_stop_to_a_model_that_refuses_it(serve):
    server = serve("chat", Reply("Final Answer: Hi."))
    assert TALKER.run("Hi.", model=server.spec, protocol="text").reply == "Hi."


def test_a_repeated_call_id_is_renamed_in_every_copy():
    block = {"type": "tool_use", "id": "same", "name": "pay", "input": {}}
    reply = AIMessage([block, block], tool_calls=[{"name": "pay", "args": {}, "id": "same"}] * 2)
    message = model_item(reply, 1, [])["message"]
    ids = [call["id"] for call in message["tool_calls"]]
    assert [one["id"] for one in message["content"]] == ids and len(set(ids)) == 2


@pytest.mark.parametrize(("address", "responses"), [("", True), ("http://127.0.0.1:9/v1", False)])
def test_only_openai_itself_gets_the_responses_api(monkeypatch, address, responses):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    if address:
        monkeypatch.setenv("OPENAI_BASE_URL", address)
    assert bool(load_chat_model("openai:gpt-5.6").use_responses_api) == responses


@pytest.mark.parametrize("given", [None, 100_000])
def test_through_openais_api_ollama_drops_nothing_in_silence(given, monkeypatch):
    with serving(OllamaAsOpenAIStandin(obedient, window=4096), monkeypatch) as server:
        for said in ("word " * 2000, "more " * 2000, "Hi?"):
            assert TALKER.run(said, thread="t", model=server.spec, context_window=given).reply
    assert server.is_loaded and not server.overflows


@pytest.mark.parametrize(("given", "used"), [(None, 8192), (100_000, 8192), (6000, 6000)])
def test_ollamas_window_is_never_larger_than_the_models(given, used, monkeypatch):
    with serving(OllamaStandin(obedient, window=8192, model=f"m{given}"), monkeypatch) as server:
        Agent(workflows={"main": ["reply"]}).run("Hi.", model=server.spec, context_window=given)
    assert server.requests[-1].body["options"]["num_ctx"] == used
