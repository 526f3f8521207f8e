import pytest

from memory_bandit.models.protocols.written_calls import before_any_call, written_calls

PAY = '{"name": "pay", "arguments": {"amount": 5}}'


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
    [
        '<tool_call>{"name": "pay", "arguments": {"amount": 12',
        f"So: <tool_call>{PAY}</tool_call>",
        '[TOOL_CALLS]pay[ARGS]{"amount": 5}',
        "<function=pay>\n<parameter=amount>\n5\n</parameter>\n</function>\n</tool_call>",
        "pay(amount=5)",
        "call:pay{amount:5}",
        "[pay(amount=5)]",
        "```tool_code\npay(amount=5)\n```",
        '<|channel|>commentary to=functions.pay<|message|>{"amount": 5}<|call|>',
        '<function_calls>\n<invoke name="pay">\n</invoke>\n</function_calls>',
    ],
)
def test_a_doubtful_call_is_neither_run_nor_shown(said):
    read = written_calls(said, ["pay"])
    assert read.invalid_tool_calls and not read.tool_calls
    shown = {before_any_call(said[:end], ["pay"]).strip() for end in range(len(said) + 1)}
    assert all("So:".startswith(start) for start in shown)
