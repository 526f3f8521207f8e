import pytest

from memory_bandit.models.protocols.written_calls import written_calls
from memory_bandit.models.replies import as_answer, fit_to_stream

ANSWERS = [
    ("<think>Hm.</think>\n\nYes.", "Yes."),
    ("<think>Never closed", ""),
    ("Hm, the template opened it.\n</think>\nYes.", "Yes."),
    ("Use a <think> tag, closed by </think>.", "Use a <think> tag, closed by </think>."),
    ("reply\n\nIt is sent.", "It is sent."),
    ("It is sent.\n[owed] reply", "It is sent."),
    ("reply to them by Friday.", "reply to them by Friday."),
    ("[1] is the source.", "[1] is the source."),
]
PAY = '{"name": "pay", "arguments": {"amount": 5}}'


@pytest.mark.parametrize(("said", "answer"), ANSWERS)
def test_an_answer_holds_no_reasoning_and_no_scaffolding(said, answer):
    assert as_answer(said) == answer


@pytest.mark.parametrize(
    ("said", "answer"),
    [*ANSWERS[:2], *ANSWERS[3:], (f"<tool_call>{PAY}</tool_call>", ""), (PAY, "")],
)
def test_what_is_streamed_is_always_the_start_of_the_answer(said, answer):
    assert all(answer.startswith(fit_to_stream(said[:end])) for end in range(len(said) + 1))


@pytest.mark.parametrize(
    ("said", "count"),
    [
        (f"<tool_call>\n{PAY}\n</tool_call>", 1),
        (f"<tool_call>{PAY}</tool_call>\n<tool_call>{PAY}", 2),
        (f"```json\n{PAY}\n```", 1),
        (f"[{PAY}, {PAY}]", 2),
        (f"[TOOL_CALLS][{PAY}]", 1),
        (f"{PAY} \n\n{PAY}", 2),
        ('{"name": "pay", "parameters": "{\\"amount\\": 5}"}', 1),
    ],
)
def test_a_reply_that_is_only_calls_is_read_as_calls(said, count):
    calls = written_calls(said, ["pay"]).tool_calls
    assert [(call["name"], call["args"]) for call in calls] == [("pay", {"amount": 5})] * count


@pytest.mark.parametrize(
    "said",
    [
        f"You could write {PAY}",
        f"{PAY}\nis how to pay.",
        f"Write <tool_call>{PAY}</tool_call> to pay.",
        '{"name": "Ada"}',
        '{"name": "pay", "price": 3}',
        "[]",
    ],
)
def test_an_example_or_other_json_is_an_answer(said):
    assert written_calls(said, ["pay"]) is None


@pytest.mark.parametrize(
    "said",
    ['<tool_call>{"name": "pay", "arguments": {"amount": 12', f"So: <tool_call>{PAY}</tool_call>"],
)
def test_a_doubtful_call_is_neither_run_nor_delivered(said):
    read = written_calls(said, ["pay"])
    assert read.invalid_tool_calls and not read.tool_calls


@pytest.mark.parametrize(
    "said",
    [
        "It has shipped. [owed] reply",
        "<tools>\n{'type': 'function'}\n</tools>\n\nIt has shipped.",
        '{"name": "track", "arguments": {"order": "A1"}}\n\nIt has shipped.',
    ],
)
def test_a_copied_tool_list_or_call_or_a_trailing_owed_line_is_no_part_of_the_answer(said):
    assert as_answer(said) == "It has shipped."
    assert not any("tools" in fit_to_stream(said[:end]) for end in range(len(said)))
