import pytest

from memory_bandit.nodes.instruct import instruct
from tests.support import states
from tests.support.states import context, state


def owing(*args, **fields):
    return states.owing(*args, **fields) | {"instruction_current": False}


def instruction(obligation, lang="en"):
    ctx = context(settings={"lang": lang})
    return instruct(state(ctx, obligation=obligation), ctx)["history"][-1]["text"]


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize(
    ("obligation", "line"),
    [
        (owing("memory_read", 3) | {"met": 1}, "memory_read; memory_read"),
        (owing("memory_new OR memory_delete"), "memory_new OR memory_delete"),
        (owing("/sys/show_plan", rung="forced"), "/sys/show_plan"),
        (owing("reply", rung="reminder"), "reply"),
    ],
)
def test_the_last_line_is_what_is_still_owed(obligation, line, lang):
    assert instruction(obligation, lang).splitlines()[-1] == f"[owed] {line}"


def test_a_working_model_is_told_nothing_new():
    ctx = context()
    assert instruct(state(ctx, obligation=states.owing()), ctx) == {}


def test_guidance_is_shown_as_text():
    assert "{{ 1 + 1 }}" in instruction(owing(aux_prompt="{{ 1 + 1 }}"))


def test_a_reminder_says_that_text_did_not_count():
    assert "not delivered" in instruction(owing(rung="reminder"))
    assert "not delivered" not in instruction(owing())


def test_the_last_rung_starts_from_a_clean_slate():
    ctx = context()
    asked = {"kind": "user", "round": 1, "text": "Hello."}
    tries = [
        {"kind": "instruction", "round": 1, "text": "Call it.", "short": ""},
        {"kind": "model", "round": 1, "text": "Done!", "short": "", "message": {}},
    ]
    before = state(ctx, obligation=owing(rung="json"), history=[asked, *tries * 3])
    assert instruct(before, ctx)["history"][:-1] == [asked]


def test_a_plain_answer_is_asked_for_only_if_something_has_come_since_the_message():
    ctx, said = context(), [{"kind": "user", "round": 1, "text": "Hello."}]
    before = state(ctx, turn={"message": "Hello."}, obligation=owing("reply"), history=said)
    assert "history" not in instruct(before, ctx)
    before["history"] = [*said, {"kind": "notice", "round": 1, "text": "Something else."}]
    cue = instruct(before, ctx)["history"][-1]["text"]
    assert cue == "When you are ready, answer the user."
