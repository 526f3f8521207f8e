import re

import pytest
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage

from memory_bandit.graph.routers import after_instruct
from memory_bandit.history.items import tokens
from memory_bandit.testing import ScriptedModel, call
from tests.support.states import context, of_type, state, summarize

THRESHOLD = 1000


def long_history(rounds=12):
    return [
        entry
        for number in range(1, rounds + 1)
        for entry in (
            {"kind": "user", "round": number, "text": f"question {number} " + "x" * 300},
            {"kind": "model", "round": number, "text": "answer", "message": {}},
        )
    ]


def summarized(model, lang="en", settings=(), **changes):
    ctx = context(
        model=model, settings={"summary_threshold": THRESHOLD, "lang": lang, **dict(settings)}
    )
    before = state(ctx, turn={"round": 12}, history=long_history(), **changes)
    assert after_instruct(before) == "summarize"
    return before | summarize(before, ctx)


def test_it_ends_well_under_the_threshold_and_keeps_two_rounds():
    model = ScriptedModel("Ten questions were asked.")
    after = summarized(model)
    assert "Ten questions" in after["history"][0]["text"]
    assert after["history"][1:] == long_history()[-4:]
    assert tokens(after["history"]) < THRESHOLD / 2
    assert "question 10 " in model.seen[0].text
    assert (after_instruct(after), after["usage"]["model_calls"]) == ("call_model", 1)


def test_it_is_asked_for_in_the_threads_language():
    model = ScriptedModel("要約")
    summarized(model, "ja")
    assert "日本語" in model.seen[0].text


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "  ",
        ConnectionError("down"),
        "longer than ever " * 999,
        *(
            AIMessage("Half", response_metadata={"finish_reason": why})
            for why in ("length", "refusal")
        ),
    ],
)
def test_a_failed_summary_loses_nothing_and_is_not_tried_on_the_next_call(reply, waits):
    after = summarized(ScriptedModel(otherwise=reply))
    assert after["history"] == long_history()
    assert not of_type(after, "summary")[0]["ok"]
    assert after_instruct(after) == "call_model"


def test_it_is_asked_for_as_the_next_message_and_then_without_tools():
    model = ScriptedModel(call("memory_read", memory_id="9998"), "Ten questions were asked.")
    assert "Ten questions" in summarized(model)["history"][0]["text"]
    appended, transcript = model.seen
    assert [m.text for m in appended.messages[1:-1]] == [i["text"] for i in long_history(10)]
    assert "memory_read" in appended.tools and transcript.tools == []


def test_a_model_that_cannot_read_it_all_is_given_less():
    model = ScriptedModel(ContextOverflowError("too long"), "The gist.")
    after = summarized(model, settings={"context_window": 1500})
    assert len(model.seen[-1].text) < len(model.seen[-2].text)
    assert "The gist." in after["history"][0]["text"]


def test_after_an_overflow_what_cannot_be_summarized_is_set_aside():
    after = summarized(ScriptedModel(otherwise=""), compaction={"overflow": True, "retry_above": 0})
    assert "question 1 " in of_type(after, "set_aside")[0]["text"]
    assert "/sys/read_part" in after["declared"]


def test_one_that_is_cut_off_is_asked_for_again_in_a_quarter_of_the_words():
    cut_off = AIMessage("Half", response_metadata={"finish_reason": "length"})
    model = ScriptedModel(cut_off, "The gist.")
    assert "The gist." in summarized(model)["history"][0]["text"]
    first, second = model.seen
    assert first.messages[:-1] == second.messages[:-1]
    words = [int(re.search(r"at most (\d+) words", one.text)[1]) for one in model.seen]
    assert words[1] == max(words[0] // 4, 30) < words[0]


def test_no_request_is_sent_twice():
    model = ScriptedModel(
        otherwise=AIMessage("Half", response_metadata={"finish_reason": "length"})
    )
    summarized(model)
    assert len({one.text for one in model.seen}) == len(model.seen) == 3
