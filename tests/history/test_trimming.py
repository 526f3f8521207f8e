import random

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from memory_bandit.history.items import model_item, result_item, tokens
from memory_bandit.history.messages import to_messages
from memory_bandit.history.trimming import choose_cut, old_results, shortened, summary_is_due
from memory_bandit.testing import call, together


def play(rng, history, round_):
    """Grow the history by one round, yielding wherever a model call would be made."""
    history.append({"kind": "briefing", "round": round_, "text": f"brief {round_}", "short": ""})
    for _ in range(rng.randint(1, 4)):
        history.append({"kind": "instruction", "round": round_, "text": "[owed] x", "short": ""})
        yield
        calls = together(*[call("x")] * rng.randint(0, 3))
        entry = model_item(calls if calls.tool_calls else AIMessage("text"), round_, history)
        history.append(entry)
        for made in entry["message"].get("tool_calls", []):
            text = "r" * rng.choice([10, 200, 200, 3000])
            result = result_item({"id": made["id"], "called": "x"}, text, True, round_)
            history.append(result | rng.choice([{}, {"short": "gone"}]))


def assert_well_formed(messages):
    assert isinstance(messages[0], HumanMessage)
    waiting = []
    for before, message in zip([None, *messages], messages, strict=False):
        if isinstance(message, ToolMessage):
            assert waiting.pop(0) == message.tool_call_id
            continue
        assert not waiting
        if isinstance(message, AIMessage):
            assert not isinstance(before, AIMessage)
            waiting = [made["id"] for made in message.tool_calls]


@pytest.mark.parametrize("seed", range(15))
def test_any_history_stays_well_formed_and_loses_nothing_unseen(seed):
    rng, history, threshold = random.Random(seed), [], 2000
    calls = summaries = 0
    for round_ in range(1, 40):
        for _ in play(rng, history, round_):
            calls += 1
            last = max((i for i, e in enumerate(history) if e["kind"] == "model"), default=0)
            unseen = [entry for entry in history[last:] if entry["kind"] == "result"]
            assert all(entry["text"] != "gone" for entry in unseen)
            if summary_is_due(history, round_, threshold):
                recent = [entry for entry in history if entry["round"] >= round_ - 1]
                kept = choose_cut(history, round_, threshold).kept
                assert all(entry in kept for entry in unseen)
                assert tokens(recent) > threshold or kept[-len(recent) :] == recent
                summary = {"kind": "summary", "round": 0, "text": "s" * 300}
                history[:] = [summary, *shortened(kept, round_)]
                for index in old_results(history, round_, threshold):
                    assert history[index] not in unseen
                    history[index] = history[index] | {"text": "set aside"}
                summaries += 1
                assert not summary_is_due(history, round_, threshold)
            assert_well_formed(to_messages(history, "go on"))
            assert history[-1]["kind"] == "instruction"
            assert f"brief {round_}" in [entry["text"] for entry in history]
    assert 0 < summaries < calls / 2


def looked_up(thought):
    reply = model_item(call("x").model_copy(update={"content": thought}), 1, [])
    result = {"kind": "result", "round": 1, "text": "long", "short": "gone", "message": {}}
    return [reply, result, {"kind": "model", "round": 2, "text": "seen", "message": {}}]


def test_results_stay_whole_for_this_round_and_the_next():
    assert shortened(looked_up(""), 2) == looked_up("")
    assert [entry["text"] for entry in shortened(looked_up("Hm."), 3)] == ["Hm.", "gone", "seen"]
