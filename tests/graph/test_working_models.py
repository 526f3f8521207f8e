"""ScriptedModel models that work, idle or misbehave, through the whole graph."""

import json
import random
from itertools import count, pairwise

import pytest
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage

from benchmarks.long_work import long_turn
from memory_bandit import Agent, MemoryBanditError, ToolResult, load_agent
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import obediently
from tests.support.states import of_type


def edit(text: str) -> str:
    return "Edited."


def read(number: int, size: int = 6000) -> str:
    return f"file {number} ".ljust(size, ".")


def rungs(agent, thread="t"):
    return [event["rung"] for event in of_type(agent.ledger(thread), "instruction")]


def test_an_edit_and_test_loop_is_never_hurried():
    runs = count(1)

    def run_tests() -> ToolResult:
        return ToolResult("1 failed", ok=False) if next(runs) < 9 else ToolResult("passed")

    agent = Agent(tools=[edit, run_tests], workflows={"main": ["run_tests", "reply"]})
    loop = [reply for n in range(9) for reply in (call("edit", text=str(n)), call("run_tests"))]
    model = ScriptedModel(*loop, "Fixed.")
    assert agent.run("Fix it.", thread="t", model=model).reply == "Fixed."
    assert set(rungs(agent)) == {"instruction"} and all("edit" in s.tools for s in model.seen)


@pytest.mark.parametrize("closing", ["reply", "subwork_done"])
def test_long_work_goes_on_and_what_was_read_stays_in_view(closing):
    agent = Agent(tools=[read], workflows={"main": list({closing: 0, "reply": 0})})
    model = ScriptedModel(*(call("read", number=n) for n in range(26)), otherwise=obediently)
    result = agent.run("Read them.", thread="t", model=model)
    assert (result.reply, result.forced) == ("The answer.", [])
    assert all(read(number) in model.seen[-1].text for number in range(26))


def test_a_model_that_repeats_itself_is_pressed_and_its_finish_is_marked():
    agent = Agent(tools=[read], workflows={"main": ["reply"]})
    model = ScriptedModel(otherwise=lambda seen: call("read", number=1) if seen.tools else "There.")
    assert agent.run("Read it.", thread="t", model=model).forced == ["reply"]
    assert len(model.seen) == 5 and of_type(agent.ledger("t"), "verdict")[0]["forced"]


@pytest.mark.parametrize("protocol", ["native", "text", "json", "steps"])
@pytest.mark.parametrize("before", ["", "I will do it now.\n"])
@pytest.mark.parametrize(
    "tagged",
    [
        '<tool_call>{"name": "edit", "arguments": {"text": "x"}}</tool_call>',
        '[TOOL_CALLS]edit[ARGS]{"text": "x"}',
    ],
)
def test_a_tagged_call_is_delivered_on_no_rung(before, tagged, protocol):
    agent = Agent(tools=[edit], workflows={"main": ["reply"]})
    result = agent.run("Edit.", model=ScriptedModel(otherwise=before + tagged), protocol=protocol)
    assert (result.reply, result.obligations["given_up"]) == (None, 1)


@pytest.mark.parametrize("tool", ["memory_read", "express_thought"])
def test_endless_new_errors_or_thoughts_come_to_an_end(tool):
    numbers, key = count(2000), "thought" if tool == "express_thought" else "memory_id"
    model = ScriptedModel(otherwise=lambda seen: call(tool, **{key: str(next(numbers))}))
    assert Agent(workflows={"main": ["reply"]}).run("Hi.", model=model).status == "stopped"
    assert len(model.seen) <= 12


@pytest.mark.parametrize("idling", ["I did it.", call("no_such_tool")])
def test_the_rung_that_works_is_remembered_for_that_model_and_checked_now_and_then(idling):
    class Other(ScriptedModel):
        model_name: str = "other"

    def only_json(seen):
        if "one JSON object" in seen.messages[-1].text:
            return '{"text": "a"}'
        return idling if seen.owed else "I did it."

    agent, calls = Agent(tools=[edit], workflows={"main": ["edit", "reply"]}), []
    for kind in [ScriptedModel] * 10 + [Other]:
        model = kind(otherwise=only_json)
        assert agent.run("Go.", thread="t", model=model).reply
        calls.append(len(model.seen) - 1)
    assert calls == [4, 2, 1, 1, 1, 1, 1, 1, 2, 1, 4]


def test_between_summaries_a_request_is_the_last_one_and_more():
    def player(seen):
        return call("command", action="wait") if "command" in str(seen.owed) else obediently(seen)

    model = ScriptedModel(otherwise=player)
    load_agent("maze").run(model=model, seed=2, max_turns=10, summary_threshold=2000)
    assert 0 < sum(seen.wants_summary for seen in model.seen) < 4
    for before, after in pairwise(model.seen):
        assert before.tools == after.tools
        if after.wants_summary:
            assert after.messages[:-1] == before.messages[: len(after.messages) - 1]
        elif not before.wants_summary:
            assert after.messages[: len(before.messages)] == before.messages


def test_a_call_that_had_ended_keeps_its_result_though_its_step_was_lost():
    def stop(event):
        if event["type"] == "tool":
            raise KeyboardInterrupt

    agent = Agent(tools=[edit], workflows={"main": ["reply"]})
    with pytest.raises(KeyboardInterrupt):
        both = together(call("edit", text="a"), call("edit", text="b"))
        agent.run("Go.", thread="t", model=ScriptedModel(both), on_event=stop)
    agent.run("Well?", thread="t", model=(model := ScriptedModel("Let me see.")))
    first, second = (message.text for message in model.seen[0].messages if message.type == "tool")
    assert first == "Edited." and "was not run" in second


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(s, marks=pytest.mark.slow) for s in range(4, 150))]
)
def test_after_anything_the_next_plain_message_is_answered_and_no_cut_off_call_has_run(seed):
    rng, ran = random.Random(seed), []
    window = rng.choice([1500, 4000])

    def pay(amount: int, memo: str = "") -> str:
        ran.append(amount)
        return rng.choice(["Paid.", "NaN", "\ud800", "領収書" * 9000, "9 " * 30_000])

    def cut(reply):
        return reply.model_copy(update={"response_metadata": {"finish_reason": "length"}})

    unreadable = {"name": "pay", "args": '{"amount": 12', "id": "a", "error": None}
    same_id = {"name": "pay", "args": {"amount": 1250}, "id": "same"}
    bad = [
        cut(call("pay", amount=12)),
        cut(AIMessage("The fee is 1")),
        AIMessage("", invalid_tool_calls=[unreadable]),
        '<tool_call>{"name": "pay", "arguments": {"amount": 12',
        AIMessage("", tool_calls=[same_id] * 2),
        together(*[call("pay", amount=1250)] * 12),
        call("pay", amount=1250, memo="m" * 50_000),
        call("update_scratchpad", new_scratchpad="p" * 19_000),
        call("no such tool", amount=float("nan")),
        "long " * 20_000,
        "<think>only this</think>",
        "",
    ]

    def within_window(choose):
        def reply(seen):
            sent = [(m.text, getattr(m, "tool_calls", None)) for m in seen.messages]
            size = len(json.dumps(sent, ensure_ascii=False, allow_nan=False).encode()) // 3
            said = rng.choice(["too long", f"maximum context length is {window} tokens"])
            return ContextOverflowError(said) if size > window else choose(seen)

        return ScriptedModel(otherwise=reply)

    agent = Agent(
        tools=[pay], workflows={"main": rng.choice([["reply"], ["subwork_done", "reply"]])}
    )
    for _ in range(3):
        message = rng.choice(["Pay.", "word " * 40_000, "熊" * 5000])
        wild = within_window(lambda seen: rng.choice(bad))
        assert (
            agent.run(message, thread="t", model=wild, max_calls=rng.randint(1, 5)).reply
            != "The fee is 1"
        )
        assert (
            agent.run("Hello?", thread="t", model=within_window(obediently)).reply == "The answer."
        )
    assert 12 not in ran


def test_a_request_that_can_never_fit_fails_with_the_cause_and_a_larger_model_goes_on():
    agent = Agent(workflows={"main": [{"tool_name": "reply", "aux_prompt": "Be kind. " * 220}]})
    with pytest.raises(MemoryBanditError, match="not the cause"):
        agent.run(
            "word " * 5000, thread="t", model=ScriptedModel(otherwise=ContextOverflowError("no"))
        )
    assert agent.run(thread="t", model=ScriptedModel(otherwise="Hello.")).reply == "Hello."


def test_an_answer_beside_the_call_that_meets_the_obligation_is_delivered():
    agent = Agent(tools=[edit], workflows={"main": ["reply OR edit"]})
    both = call("edit", text="a").model_copy(update={"content": "It is edited."})
    assert agent.run("Go.", model=ScriptedModel(both)).reply == "It is edited."


@pytest.mark.parametrize("seed", range(12))
def test_no_mix_of_idle_replies_goes_on_for_long(seed):
    rng = random.Random(seed)
    rambling = AIMessage("I will call `read`", response_metadata={"finish_reason": "length"})
    idle = [
        "Let me call `read`.",
        "I have called `edit`.",
        "Done.",
        rambling,
        call("read", number=1),
    ]
    habits = rng.sample(idle, rng.randint(1, 3))
    model = ScriptedModel(otherwise=lambda seen: rng.choice(habits))
    agent = Agent(tools=[read, edit], workflows={"main": ["edit", "reply"]})
    assert "gave up" in agent.run("Go.", model=model, max_calls=20).reason


def test_a_loop_of_calls_is_named_as_the_cause_and_not_the_empty_reply_after_it():
    def look() -> str:
        """Look."""
        return "Rain."

    model = ScriptedModel(otherwise=lambda seen: call("look") if seen.tools else "")
    result = Agent(tools=[look], workflows={"main": ["reply"]}).run("Well?", model=model)
    assert "repeated one call of look" in result.reason


def test_a_long_turns_old_results_are_set_aside_and_can_be_read_again():
    found = long_turn(None, calls=24, threshold=4000)
    assert found["first_result_was_set_aside"] and found["first_result_read_again"]
    assert found["largest_request"] < 8000  # the results alone are 18,000
