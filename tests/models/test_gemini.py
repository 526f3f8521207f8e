"""The real Gemini client against the strict local stand-in, with a scripted player behind it."""

import json

import pytest
from google.genai.types import FinishReason

from memory_bandit import Agent, InputError, load_agent
from memory_bandit.agents.agent import definition_of
from memory_bandit.errors import ModelError
from memory_bandit.storage.connect import shared_database
from tests.support.gemini_standin import FINISHES, Fault, Reply
from tests.support.obedient import Obedient, owed
from tests.support.states import of_type

CORRIDOR = {"map": "#####\n#S.G#\n#####", "quiz": False}
FATAL = {Fault.BAD_KEY: "GOOGLE_API_KEY", Fault.DAILY_QUOTA: "daily quota"}


@pytest.mark.slow
@pytest.mark.parametrize("lang", ["en", "ja"])
def test_a_whole_game(gemini, lang):
    gemini.min_deadline = 10
    maze = load_agent("maze")
    result = maze.run(lang=lang, seed=1)
    assert (result.status, result.turns, result.obligations["given_up"]) == ("done", 28, 0)
    assert result.usage["model_calls"] == len(gemini.requests)
    assert of_type(maze.ledger(result.thread), "summary")
    assert {request.model for request in gemini.requests} == {"gemini-3.8-flash"}
    assert "skip_thought" not in json.dumps([request.body for request in gemini.requests])


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("turns", [2, pytest.param(28, marks=pytest.mark.slow)])
def test_a_game_and_a_chat_under_steps(gemini, lang, turns):
    choices = {"lang": lang, "seed": 1, "protocol": "steps"}
    result = load_agent("maze").run(max_turns=turns, **choices)
    assert (result.turns, result.obligations["given_up"], result.forced) == (turns, 0, [])
    assert result.status == ("done" if turns == 28 else "stopped")
    for turn in range(turns):
        assert load_agent("assistant").run(f"I am {turn}.", thread="t", **choices).reply == "OK."


def throw_at(gemini, fault, wanted):
    """Queue the fault for the first valid request that is `wanted`."""
    take, thrown = gemini._take_fault, []

    def take_fault(request):
        if not thrown and wanted(request):
            thrown.append(request)
            gemini.queue(fault, retry_delay=7)
        take(request)

    gemini._take_fault = take_fault
    return thrown


TARGETS = {
    "move": lambda request: request.is_chat and owed(request) == ["/maze_game/command"],
    "summary": lambda request: request.is_chat and not owed(request),
    "embedding": lambda request: not request.is_chat,
}
CASES = [(f, t) for f in Fault for t in TARGETS if not (t == "embedding" and f in FINISHES)]


@pytest.mark.parametrize(("fault", "target"), CASES)
def test_every_fault_ends_in_a_finished_game(gemini, waits, monkeypatch, fault, target):
    if fault is Fault.HANG:
        monkeypatch.setenv("MBW_TIMEOUT", "2")
    walker = Obedient(["right"] * 2)
    search = [("memory_semantic_search", {"search_str": "bear"})] * (target == "embedding")
    gemini.policy = lambda request: Reply(calls=[search.pop()]) if search else walker(request)
    thrown, maze = throw_at(gemini, fault, TARGETS[target]), load_agent("maze")
    game = {"thread": "t", "seed": 1, "options": CORRIDOR, "summary_threshold": 300}
    if fault in FATAL:
        with pytest.raises(ModelError, match=FATAL[fault]):
            maze.run(**game)
        assert waits == []
    result = maze.run(**game)
    assert [request.fault for request in thrown] == [fault]
    assert (result.status, result.turns, result.obligations["given_up"]) == ("done", 2, 0)
    assert all(event["ok"] for event in of_type(maze.ledger("t"), "tool"))
    assert fault is not Fault.RATE_LIMIT or waits == [7]


def test_an_outage_is_tried_six_times_and_then_resumes(gemini, waits):
    gemini.queue(Fault.OVERLOADED, times=6)
    agent = Agent(workflows={"main": ["reply"]})
    with pytest.raises(ModelError, match="not answering"):
        agent.run("Hi.", thread="t")
    assert (len(gemini.requests), waits) == (6, [1, 2, 4, 8, 16])
    assert agent.run(thread="t").reply == "OK."


def test_an_unknown_model_stops_at_once_and_another_can_take_over(gemini):
    agent = Agent(workflows={"main": ["reply"]})
    with pytest.raises(ModelError, match="`model`"):
        agent.run("Hi.", thread="t", model="gemini-1.0-nothing")
    assert gemini.requests.pop().rejection
    assert agent.run(thread="t", model="gemini-3.6-flash").reply == "OK."


def test_a_context_overflow_leads_to_a_summary(gemini):
    agent = Agent(workflows={"main": ["reply"]})
    for _ in range(4):
        agent.run("long " * 400, thread="t")
    gemini.max_input_tokens = gemini.requests[-1].tokens
    assert agent.run("long " * 400, thread="t").reply == "OK."
    (overflow,) = [request for request in gemini.requests if request.rejection]
    gemini.requests.remove(overflow)
    assert [event["ok"] for event in of_type(agent.ledger("t"), "summary")] == [True]


def test_every_rung_is_a_valid_request(gemini):
    def last_resort(request):
        if "responseJsonSchema" not in request.body.get("generationConfig", {}):
            return Reply("Done.")
        arguments = {"title": "a", "text": "b"}
        return Reply(json.dumps({"call": {"tool": "memory_new", "arguments": arguments}}))

    gemini.policy = last_resort
    agent = Agent(workflows={"main": ["memory_delete OR memory_new", "reply"]})
    assert agent.run("Hi.").obligations["met"] == 2
    assert [request.calling.get("mode") for request in gemini.requests[:3]] == [None, None, "ANY"]


def test_a_malformed_call_is_told_to_the_model_and_the_pressure_rises(gemini, waits):
    def policy(request):
        if not owed(request):
            return Reply("Saved.")
        malformed = Reply(finish_reason="MALFORMED_FUNCTION_CALL")
        return malformed if request.declarations else Reply('{"title": "a", "text": "b"}')

    gemini.policy = policy
    result = Agent(workflows={"main": ["memory_new", "reply"]}).run("Save.", embeddings="none")
    assert (result.reply, result.forced, waits) == ("Saved.", ["memory_new"], [])
    assert len(gemini.requests) == 5 and "could not be read" in str(gemini.requests[1].body)


@pytest.mark.parametrize("how", [{}, {"on_text": lambda text: None}], ids=["whole", "streamed"])
def test_half_an_answer_is_never_delivered_whatever_ended_it(gemini, waits, how):
    agent, replies = Agent(workflows={"main": ["reply"]}), []
    gemini.policy = lambda request: replies.pop() if replies else Reply("It is 1250.")
    for reason in {reason.name for reason in FinishReason} - {"STOP", "FINISH_REASON_UNSPECIFIED"}:
        replies.append(Reply("It is 12", finish_reason=reason))
        assert agent.run("Total?", thread="t", **how).reply == "It is 1250.", reason


def test_vertex_ai_is_chosen_by_the_environment_and_needs_no_key(gemini, monkeypatch, tmp_path):
    secrets = dict.fromkeys(("client_id", "client_secret", "refresh_token", "token"), "stand-in")
    unexpired = {"type": "authorized_user", "expiry": "2999-01-01T00:00:00Z", **secrets}
    (file := tmp_path / "credentials.json").write_text(json.dumps(unexpired))
    monkeypatch.delenv("GOOGLE_API_KEY")
    for name, value in {
        "GOOGLE_GENAI_USE_VERTEXAI": "true",
        "GOOGLE_APPLICATION_CREDENTIALS": str(file),
        "GOOGLE_CLOUD_PROJECT": "shop",
        "GOOGLE_CLOUD_LOCATION": "us-central1",
        "GOOGLE_VERTEX_BASE_URL": gemini.url,
    }.items():
        monkeypatch.setenv(name, value)
    assert Agent(workflows={"main": ["reply"]}).run("Hi.", embeddings="none").reply == "OK."


def test_every_tool_can_be_declared(gemini):
    def awkward(extra: dict, pair: tuple[int, int], anything: list, choice: int | str | None):
        return extra, pair

    toolbox = definition_of(Agent(tools=[awkward])).toolbox
    everything = " OR ".join(name for name in toolbox.tools if name != "subtool_do")
    args = {"extra": '{"a": 1}', "pair": [1, 2], "anything": [], "choice": 1}
    gemini.policy = lambda request: Reply(calls=[("awkward", args)])
    agent = Agent(tools=[awkward], workflows={"main": [everything]})
    agent.run("Hi.", thread="t")
    assert json.loads(of_type(agent.ledger("t"), "tool")[0]["result"]) == [{"a": 1}, [1, 2]]


def test_the_answer_is_streamed_and_a_broken_stream_starts_again(gemini, waits):
    answer = "This answer is long enough to arrive in several pieces, one after another."
    gemini.policy = lambda request: Reply(answer)
    gemini.queue(Fault.DROP_MIDWAY)
    shown = []
    result = Agent(workflows={"main": ["reply"]}).run("Hi.", on_text=shown.append)
    assert result.reply == shown[-1] == answer
    assert len(shown) > 3


def test_the_key_reaches_no_stored_byte(gemini, tmp_path):
    gemini.queue(Fault.BAD_KEY)
    agent = Agent(workflows={"main": ["reply"]})
    with pytest.raises(ModelError):
        agent.run("Hi.", thread="t")
    agent.run(thread="t")
    stored = [*shared_database().checkpointer().list(None), agent.ledger("t")]
    assert "stand-in-key" not in repr(stored)


def test_without_a_key_the_error_says_what_to_set():
    with pytest.raises(InputError, match="GOOGLE_API_KEY"):
        load_agent("maze").run(model="google_genai:gemini-3.8-flash")
    with pytest.raises(InputError, match="needs a language model"):
        load_agent("assistant").run("Hi.")
