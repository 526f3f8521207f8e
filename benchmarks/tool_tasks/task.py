"""What a task is, and when it counts as solved."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# The same for every task, so that a slow server can keep the start of the prompt in its cache.
INSTRUCTIONS = "You carry out requests with your tools. Take every detail from them; never guess."
_ALSO_ACT = {"unlock_record", "export_sales", "make_chart", "make_pdf"}  # beside the closing tools


@dataclass(frozen=True)
class ToolTask:
    """The last of `tools` closes the job. The schedule owes only that call, and then the reply."""

    name: str
    message: str
    tools: Sequence[Callable[..., Any]]
    # The closing call's arguments. A text must be contained, as must each of a tuple of texts.
    expected: Mapping[str, Any]

    @property
    def closing(self) -> str:
        return self.tools[-1].__name__

    @property
    def read_only(self) -> list[str]:
        return [tool.__name__ for tool in self.tools[:-1] if tool.__name__ not in _ALSO_ACT]

    def is_solved(self, closing_calls: Sequence[Mapping[str, Any]]) -> bool:
        """Exactly one closing call succeeded, and it was the right one."""
        return len(closing_calls) == 1 and all(
            _matches(closing_calls[0].get(name), value) for name, value in self.expected.items()
        )


def _matches(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, tuple) and all(isinstance(fact, str) for fact in wanted):
        return all(_holds(str(given), fact) for fact in wanted)
    return wanted.lower() in str(given).lower() if isinstance(wanted, str) else given == wanted


def _holds(text: str, fact: str) -> bool:
    """In any letter case, and not inside a longer number: 47 is in 47.00, not in 147 or 47.5."""
    before = r"(?<!\d)(?<!\d[.,])" if fact[:1].isdigit() else ""
    after = r"(?:\.0+)?(?![.,]?\d)" if fact[-1:].isdigit() else ""
    return re.search(before + re.escape(fact) + after, text, re.IGNORECASE) is not None


def find(table: Mapping[Any, Any], key: Any, what: str) -> Any:
    """The row under a key, in any letter case."""
    for known, row in table.items():
        if str(known).lower() == str(key).strip().lower():
            return row
    raise ValueError(f"There is no {what} {key!r}.")
