"""The types of the dicts that an author writes and reads. Type checkers use them; pydantic models
elsewhere check the same keys at run time.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, NotRequired, Required, TypedDict

from memory_bandit.events import Outcome
from memory_bandit.state import ToolSet
from memory_bandit.tools.tool import View


class Rule(TypedDict, total=False):
    """What must hold before a call or the answer; see docs/rules.md."""

    name: str
    reason: str
    mode: Literal["enforce", "shadow"]
    after: str | Sequence[str]
    same: str | Sequence[str] | Mapping[str, str]
    since: str | Sequence[str]
    within: Literal["thread", "turn"]
    check: Callable[[dict[str, Any], View], str | Awaitable[str | None] | None]
    where: str
    at_most: float | Decimal
    per: str | Sequence[str]
    of: str
    not_after: str | Sequence[str]
    confirm: Literal[True] | str
    accept: Callable[[str], bool]


Sources = Mapping[str, Sequence[str] | None]  # for `grounded`, by argument


class PastCall(TypedDict, total=False):
    """An earlier call, for `Policy.check`."""

    name: Required[str]
    args: Mapping[str, Any]
    data: Any  # what it returned
    result: str  # or else its text
    outcome: Outcome
    turn: int


class LearningBounds(TypedDict, total=False):
    min: float | str
    max: float | str


class Entry(TypedDict, total=False):
    """One entry of a workflow; see docs/workflows.md."""

    tool_name: Required[str]
    prob: float | str  # or a percentage, such as "40%"
    times: int
    every: int | None
    exec_mode: Literal["persistent", "once"]
    aux_prompt: str
    arg: str | None
    args: Mapping[str, Any] | None
    when: Callable[[View], object] | None
    tools_name: ToolSet | None
    pin: Literal["none", "stack", "write"] | None
    max_calls: int | None
    learn: bool | LearningBounds | None


class TitledWorkflow(TypedDict):
    bandits: Sequence[str | Entry]
    title: NotRequired[str]
    pin: NotRequired[str]


class Approval(TypedDict):
    """A call that waits for a person. `args` are what it will run with."""

    tool: str
    args: dict[str, Any]
    id: str
    interrupted: NotRequired[bool]  # an earlier try was cut short, and may have taken effect
    thread: NotRequired[str]  # the child's, if the call is a child's


class Decision(TypedDict, total=False):
    """A person's decision on the call that waits."""

    decision: Required[Literal["allow", "edit", "refuse"]]
    id: str | None
    args: Mapping[str, Any] | None  # with `edit`
    reason: str  # with `refuse`


class Review(TypedDict):
    """A decision as LangChain's human-in-the-loop clients send it."""

    decisions: Sequence[Mapping[str, Any]]
    id: NotRequired[str]
