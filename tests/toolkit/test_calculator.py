import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_bandit.errors import Refusal
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.toolkit.arithmetic import calculate
from tests.support.strategies import any_text


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("97 × 100", "9700"),
        ("（２０２５−１９２８）＊１００　＝", "9700"),
        ("100 – 1", "99"),
        ("1,234,567.50 ÷ 2", "617283.75"),
        ("10x4 x (1 + 1)", "80"),
        ("0.1 + 0.2", "0.3"),
        ("1 / 3 * 3 - 1", "0"),
        ("2 / 3", "≈ 0.66666666666666666667"),
        ("-2 ^ 2", "-4"),
        ("2 ** 3 ** 2", "512"),
        ("2 ^ -2", "0.25"),
        ("2 ^ 0.5", "≈ 1.4142135623730950488"),
        ("12²", "144"),
        ("17 % 5", "2"),
        ("1.5e3", "1500"),
        ("2 ^ 100", str(2**100)),
        ("(-1) ^ 9 ^ 9", "-1"),
        ("1000 * 1.05 ^ 30", "≈ 4321.9423751506620092"),
    ],
)
def test_arithmetic_as_people_write_it(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    ("expression", "key"),
    [
        ("__import__('os').getcwd()", "not_arithmetic"),
        ("().__class__", "not_arithmetic"),
        ("100 yen * 3", "not_arithmetic"),
        ("0x10", "not_arithmetic"),
        ("1,5 + 1", "not_arithmetic"),
        ("0,500", "not_arithmetic"),
        ("200 + 10%", "not_arithmetic"),
        ("1 2", "not_arithmetic"),
        ("(1", "not_arithmetic"),
        ("", "not_arithmetic"),
        ("9**9**9", "too_large"),
        ("0.5 ^ 99999999.5", "too_large"),
        ("1e999999999", "too_large"),
        ("9^999 * 9^999", "too_large"),
        ("1/3^999 + 1/7^999", "too_large"),
        ("(" * 400 + "1" + ")" * 400, "too_long"),
        ("-" * 900 + "1", "too_long"),
        ("1+" * 600 + "1", "too_long"),
        ("1 / 0", "undefined"),
        ("1 % 0", "undefined"),
        ("0 ^ -0.5", "undefined"),
        ("(-8) ^ 0.5", "undefined"),
    ],
    ids=lambda value: value[:20],
)
def test_code_and_blow_ups_are_refused_in_both_languages(expression, key):
    with pytest.raises(Refusal) as refusal:
        calculate(expression)
    assert refusal.value.key == f"assistant.{key}"
    assert all(Wording(lang)(refusal.value.key, **refusal.value.values) for lang in LANGUAGES)


def random_sum(chance, depth):
    """An expression and its value, built together."""
    text, total = "", Fraction(0)
    for _ in range(chance.randint(1, 3)):
        number, divisor = chance.randint(0, 99), chance.randint(1, 9)
        inner, value = random_sum(chance, depth - 1) if depth else (str(number), number)
        sign = chance.choice([1, -1])
        text += f"{'+' if sign > 0 else '-'} {number} / {divisor} * ({inner}) ^ 2"
        total += sign * Fraction(number, divisor) * value**2
    return text, total


def test_precedence_agrees_with_exact_fractions():
    chance = random.Random(5)
    for _ in range(300):
        text, value = random_sum(chance, 2)
        assert abs(Fraction(calculate(text).lstrip("≈ ")) - value) <= abs(value) / 10**19


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text("0199.,e+-*/%^() ", max_size=14) | any_text(max_size=6))
def test_any_text_gives_a_number_or_a_refusal(text):
    try:
        answer = calculate(text)
    except Refusal as refusal:
        assert refusal.key.startswith("assistant.")
    else:
        assert isinstance(Fraction(answer.lstrip("≈ ")), Fraction)
