"""The functions that expressions have beyond CEL's own: for sums, money and plain dates."""

from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from memory_bandit.rules.arguments import as_number


def _number(value: Any) -> Decimal:
    if (number := as_number(value)) is None:
        raise ValueError("a value is no number")
    return number


def total(values: list[Any]) -> int | float:
    """Add up in decimal, so that 0.1 and 0.2 make 0.3."""
    exact = sum(map(_number, values), Decimal(0))
    return int(exact) if all(isinstance(value, int) for value in values) else float(exact)


def cents(amount: Any) -> int:
    return int((_number(amount) * 100).to_integral_value(ROUND_HALF_UP))


def date(text: str) -> datetime:
    """Read an ISO date, with or without a time. With no zone it is taken as UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def days(count: int) -> timedelta:
    return timedelta(days=count)
