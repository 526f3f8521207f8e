"""What a task is, and when it counts as solved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# The same for every task, so that a slow server can keep the start of the prompt in its cache.
INSTRUCTIONS = "You carry out requests with your tools. Take every detail from them; never guess."


@dataclass(frozen=True)
class ToolTask:
    """The last of `tools` closes the job. The schedule owes only that call, and then the reply."""

    name: str
    message: str
    tools: Sequence[Callable[..., Any]]
    expected: Mapping[str, Any]  # the closing call's arguments; a text must be contained

    @property
    def closing(self) -> str:
        return self.tools[-1].__name__

    def is_solved(self, closing_calls: Sequence[Mapping[str, Any]]) -> bool:
        """Exactly one closing call succeeded, and it was the right one."""
        return len(closing_calls) == 1 and all(
            _matches(closing_calls[0].get(name), value) for name, value in self.expected.items()
        )


def _matches(given: Any, wanted: Any) -> bool:
    return wanted.lower() in str(given).lower() if isinstance(wanted, str) else given == wanted


def find(table: Mapping[Any, Any], key: Any, what: str) -> Any:
    """The row under a key, in any letter case."""
    for known, row in table.items():
        if str(known).lower() == str(key).strip().lower():
            return row
    raise ValueError(f"There is no {what} {key!r}.")
