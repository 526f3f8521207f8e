import pytest
from langchain_core.messages import AIMessage

from memory_bandit.models.replies import problem_of, without_reasoning


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("<think>Hm.</think>\n\nYes.", "Yes."),
        ("<think>Never closed", ""),
        ("Close it with this line:\n</think>\nYes.", "Close it with this line:\n</think>\nYes."),
        ("Use a <think> tag, closed by </think>.", "Use a <think> tag, closed by </think>."),
        ("\n    return 1\n", "    return 1"),
    ],
)
def test_only_the_reasoning_that_opens_a_reply_is_removed(said, answer):
    assert without_reasoning(said) == answer


@pytest.mark.parametrize(
    ("reason", "problem"),
    [
        *((reason, None) for reason in ("STOP", "end_turn", "tool_calls", "stop_sequence", "eos")),
        ("MAX_TOKENS", "cut_off"),
        ("CONTINUATION", "cut_off"),
        ("OTHER", "unfinished"),
        ("a_reason_of_next_year", "unfinished"),
        ("MALFORMED_FUNCTION_CALL", "malformed_function_call"),
    ],
)
def test_only_a_reason_known_to_be_complete_counts(reason, problem):
    found = problem_of(AIMessage("12", response_metadata={"finish_reason": reason}))
    assert (found and found[0]) == problem
