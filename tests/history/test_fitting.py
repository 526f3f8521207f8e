import random

import pytest

from memory_bandit.history.items import model_item, result_item, tokens
from memory_bandit.history.messages import to_messages
from memory_bandit.history.trimming import first_bytes, fitted
from memory_bandit.testing import call, together
from tests.history.test_trimming import assert_well_formed


def holds(whole, text):
    """`text in whole`, which is slow for a long run of one character, so its start goes first."""
    return whole.startswith(text, max(whole.find(text[:12]), 0)) or text in whole


@pytest.mark.parametrize("seed", range(40))
def test_anything_is_made_to_fit_and_nothing_is_lost(seed):
    rng, stored = random.Random(seed), []

    def text(mark):
        return mark + rng.choice("x熊") * rng.choice([5, 300, 40_000])

    def set_aside(whole, shown):
        stored.append(whole)
        return f"{first_bytes(whole, shown)} [set aside]"

    reply = model_item(together(*[call("x", a=text("args"))] * rng.choice([1, 8, 200])), 1, [])
    history = [{"kind": "user", "round": 1, "text": text("user")}, reply]
    for number, made in enumerate(reply["message"]["tool_calls"]):
        history.append(result_item({**made, "called": "x"}, text(f"result {number}"), True, 1))
    history.append({"kind": "instruction", "round": 1, "text": "[owed] x"})
    after = fitted(history, room := rng.choice([400, 3000, 50_000]), set_aside)
    assert tokens(after) <= room and after[-1] == history[-1]
    assert_well_formed(to_messages(after, "go on"))
    everything = "".join([*stored, *(item["text"] for item in after)])
    assert all(holds(everything, item["text"]) for item in history)
