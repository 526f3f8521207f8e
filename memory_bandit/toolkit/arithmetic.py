"""Exact arithmetic by a parser. Nothing is ever run as code, and no number grows past a limit."""

import re
from decimal import Context, Decimal
from fractions import Fraction
from math import log10

from memory_bandit.errors import Refusal

MAX_LENGTH = 1000
MAX_DEPTH = 50
MAX_DIGITS = 1000
_SHOWN = Context(prec=20)
_ROOTS = Context(prec=40)

# Not NFKC, which would read 2² as 22.
_PLAIN = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
    | dict.fromkeys("‐‑‒–—―−ー", "-")
    | dict.fromkeys("×✕·⋅", "*")
    | {"÷": "/", "²": "^2", "³": "^3"}
)
_NUMBER = re.compile(
    r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d*)?|\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII
)
_TOKEN = re.compile(rf"{_NUMBER.pattern}|\*\*|[A-Za-z_]+|\S", re.ASCII)
# A letter x between operands, but not the one of 0x10.
_TIMES = re.compile(r"(?<=[\d) ])(?<!\b0)[xX](?=[\d( ])")


def calculate(expression: str) -> str:
    """Calculate whole numbers exactly, and others to 20 digits, marked `≈` if that rounds."""
    if len(expression) > MAX_LENGTH:
        raise Refusal("assistant.too_long", length=MAX_LENGTH, depth=MAX_DEPTH)
    plain = " ".join(expression.translate(_PLAIN).split()).rstrip("=? ")
    plain = _TIMES.sub("*", plain)
    parser = _Parser(_TOKEN.findall(plain))
    try:
        value = parser.whole()
    except ZeroDivisionError:
        raise Refusal("assistant.undefined") from None
    shown = Decimal(value.numerator) if value.denominator == 1 else _decimal(value, _SHOWN)
    mark = "" if parser.exact and shown == value else "≈ "
    return f"{mark}{shown:f}" if abs(shown.adjusted()) < 100 or not mark else f"{mark}{shown:.19e}"


class _Parser:
    """Recursive descent; each method reads one level of precedence, the loosest first."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = [*tokens, ""]
        self._depth = 0
        self.exact = True

    def whole(self) -> Fraction:
        value = self._sum()
        self._expect("")
        return value

    def _sum(self) -> Fraction:
        value = self._product()
        while sign := self._take("+", "-"):
            term = self._product()
            value = _bounded(value + term if sign == "+" else value - term)
        return value

    def _product(self) -> Fraction:
        value = self._signed()
        while operator := self._take("*", "/", "%"):
            factor = self._signed()
            if operator == "%":
                value = _bounded(value % factor)
            else:
                value = _bounded(value * factor if operator == "*" else value / factor)
        return value

    def _signed(self) -> Fraction:
        """Evaluate a signed term. All nesting passes through here, so the depth is checked here."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Refusal("assistant.too_long", length=MAX_LENGTH, depth=MAX_DEPTH)
        if sign := self._take("+", "-"):
            value = self._signed() if sign == "+" else -self._signed()
        else:
            value = self._operand()
            if self._take("^", "**"):
                value = self._power(value, self._signed())
        self._depth -= 1
        return value

    def _operand(self) -> Fraction:
        if self._take("("):
            value = self._sum()
            self._expect(")")
            return value
        if not _NUMBER.fullmatch(self._tokens[0]):
            raise self._unexpected()
        digits, _, exponent = self._tokens.pop(0).lower().replace(",", "").partition("e")
        return _bounded(Fraction(digits) * self._power(Fraction(10), Fraction(exponent or 0)))

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        """Raise to a power, after checking the size of the result."""
        digits = Fraction(log10(max(abs(base.numerator), base.denominator)))
        if digits * abs(exponent) > MAX_DIGITS:
            raise Refusal("assistant.too_large", digits=MAX_DIGITS)
        if exponent.denominator == 1:
            return base**exponent.numerator
        if base < 0 or (base == 0 and exponent < 0):
            raise Refusal("assistant.undefined")
        self.exact = False
        root = _ROOTS.power(_decimal(base, _ROOTS), _decimal(exponent, _ROOTS))
        return Fraction(root)

    def _take(self, *wanted: str) -> str:
        return self._tokens.pop(0) if self._tokens[0] in wanted else ""

    def _expect(self, token: str) -> None:
        if self._tokens[0] != token:
            raise self._unexpected()
        self._tokens.pop(0)

    def _unexpected(self) -> Refusal:
        return Refusal("assistant.not_arithmetic", found=self._tokens[0][:30])


def _bounded(value: Fraction) -> Fraction:
    if log10(max(abs(value.numerator), value.denominator)) > MAX_DIGITS:
        raise Refusal("assistant.too_large", digits=MAX_DIGITS)
    return value


def _decimal(value: Fraction, context: Context) -> Decimal:
    return context.normalize(context.divide(value.numerator, value.denominator))
