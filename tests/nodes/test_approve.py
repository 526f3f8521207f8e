import pytest

from memory_bandit.nodes.approve import approve
from tests.support.states import context, pending, state

CTX = context()


def decide(monkeypatch, *answers):
    questions, answers = [], iter(answers)

    def interrupt(question):
        questions.append(question)
        return next(answers)

    monkeypatch.setattr("memory_bandit.nodes.approve.interrupt", interrupt)
    calls = [pending("pay", approval="needed", amount=5), pending("pay", "c2", "needed")]
    return approve(state(CTX, calls=calls), CTX)["calls"], questions


@pytest.mark.parametrize(
    ("answer", "approval", "amount"),
    [
        ("Allow", None, 5),
        ("refuse", "refused", 5),
        ({"decision": "edit", "args": {"amount": 2}}, None, 2),
    ],
)
def test_a_decision_settles_one_call(monkeypatch, answer, approval, amount):
    (first, second), (question,) = decide(monkeypatch, answer)
    assert (question["tool"], question["args"]) == ("pay", {"amount": 5})
    assert (first["approval"], first["args"]["amount"]) == (approval, amount)
    assert first.get("edited", False) == (amount == 2)
    assert second["approval"] == "needed"


@pytest.mark.parametrize("unclear", ["maybe", 1, None, {"decision": "edit"}, {"args": {}}])
def test_an_unclear_answer_allows_nothing_and_asks_again(monkeypatch, unclear):
    (first, _), questions = decide(monkeypatch, unclear, "refuse")
    assert first["approval"] == "refused"
    assert "no decision" in questions[1]["help"]
