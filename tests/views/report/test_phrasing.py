import pytest

from memory_bandit.common.text import failure_text, score_text
from memory_bandit.errors import ModelError


@pytest.mark.parametrize(
    ("score", "text"),
    [
        (1234567, "1,234,567"),
        (1234567.5, "1,234,567.5"),
        (100.0, "100"),
        (0.0003, "0.0003"),
        (-0.00003, "-0.00003"),
        (0.1 + 0.2, "0.3"),
        (2 / 3, "0.666667"),
        (-0.0, "0"),
        (1e300, "1e+300"),
        (float("nan"), "nan"),
        (None, None),
    ],
)
def test_scores(score, text):
    assert score_text(score) == text


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        (repr(ModelError('It\'s "down".\nTry later.')), 'It\'s "down".\nTry later.'),
        (repr(KeyError("order")), "KeyError: order"),
        (repr(TimeoutError()), "TimeoutError"),
        ("Odd(<object at 0x1>)", "Odd(<object at 0x1>)"),
        ("Plain words.", "Plain words."),
    ],
)
def test_failures(stored, text):
    assert failure_text(stored) == text
