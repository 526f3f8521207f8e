"""The dicts that an author writes and reads, for type checkers. Pydantic checks them elsewhere."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, NotRequired, Required, TypedDict

from memory_bandit.events import Approver, Outcome
from memory_bandit.state import ToolSet
from memory_bandit.tools.view import View

Outcomes = Literal["undone", "all", "none"]


class Rule(TypedDict, total=False):
    """What must hold before a call or the answer.

    It has one or more of `after`, `not_after`, `at_most`, `where`, `check`, `confirm` and
    `approve`.

    Attributes:
        name: Its name in events, reports and errors. Default: those of these keys that it has.
        reason: The sentence that the model is told, in the system prompt and at a stop. Default: a
            plain wording of the rule.
        mode: `enforce`, the default, or `shadow`, which only records what it would stop.
        after: A tool, `A OR B`, or a list of those. Each needs an earlier successful call.
        same: With `after` or `not_after`, the arguments on which that call and this one agree.
            `{order: order_id}` pairs this call's name with that call's.
        since: With `after`, a tool or a list. The `after` tool's latest call must have succeeded,
            and have begun after they last acted.
        within: With `after`, `not_after` or `at_most`, how far back a call counts: `thread`, the
            default, or `turn`. Trying a missed turn again is the same turn. With `not_after` or
            `at_most` it may be `bank`: all the threads and forks of the thread's bank.
        check: A function `check(args, view)`, which returns `None` to allow, or the reason as text.
        where: A CEL expression that must be true. It needs the `cel` extra.
        at_most: A limit on the calls that have or may have acted, this one included.
        per: With `at_most`, the arguments for each of whose values the limit holds.
        of: With `at_most`, the argument whose sum is limited in place of the count.
        not_after: A tool or a list. The call is refused once one of them has or may have acted.
        confirm: `True`, or a question with `{argument}` in it. The user must say yes to this very
            call.
        accept: With `confirm`, a function `accept(message)` or `accept(message, question)` that
            tells whether the user's message is a yes. It may be async.
        approve: When a person must decide on the call: `True`, a CEL expression, or a function
            `approve(args, view)`.
        or_say: With `after` in a rule on `reply`, a sentence, or one by language. Once the call has
            been tried and has failed, the answer is delivered after this sentence.
    """

    name: str
    reason: str
    mode: Literal["enforce", "shadow"]
    after: str | Sequence[str]
    same: str | Sequence[str] | Mapping[str, str]
    since: str | Sequence[str]
    within: Literal["thread", "turn", "bank"]
    check: Callable[[dict[str, Any], View], str | Awaitable[str | None] | None]
    where: str
    at_most: float | Decimal
    per: str | Sequence[str]
    of: str
    not_after: str | Sequence[str]
    confirm: Literal[True] | str
    accept: Callable[[str], object] | Callable[[str, str], object]
    approve: Literal[True] | str | Callable[[dict[str, Any], View], object]
    or_say: str | Mapping[str, str]


Sources = Mapping[str, Sequence[str] | None]  # for `grounded`, by argument


class PastCall(TypedDict, total=False):
    """An earlier call, for `Policy.check`."""

    name: Required[str]
    args: Mapping[str, Any]
    data: Any  # what it returned
    result: str  # or else its text
    outcome: Outcome
    may_have_acted: bool  # though it failed
    turn: int


class LearningBounds(TypedDict, total=False):
    min: float | str
    max: float | str


class Entry(TypedDict, total=False):
    """One entry of a workflow, also called a bandit. A tool's bare name is an entry too.

    Attributes:
        tool_name: A tool, a subtool's path, alternatives joined by ` OR `, or `reply`, which a text
            answer meets. It is required.
        prob: The chance of each draw, 0 to 1, or a percentage such as `40%`. Default: 1.
        times: Independent draws each time the workflow runs, 0 to 100. The hits are owed together.
            Default: 1.
        every: Has it drawn after each so many of the model's calls, 1 to 1,000, and not at its
            place in the list.
        exec_mode: `persistent`, the default, or `once`: each obligation met lowers `times`, and an
            unpinned entry goes at 0.
        aux_prompt: Guidance that is shown with the instruction, or such a text by language.
        arg: A fixed target for `memory_read`, `workflow_do` or `subtool_show`. The harness makes
            the call, with no model call and no approval. If the target is gone, the draw is
            skipped, or, if the entry is mandatory, given up.
        args: Fixed arguments for any tool. The harness makes the call, with no model call; rules
            and approval apply. `{message}` in a text stands for the user's message. If the call
            fails, the entry is given up.
        when: A function `when(view)`. If it is false, the entry is not drawn in this run of the
            workflow.
        tools_name: What else may be called meanwhile: `default_tools`, `read_tools` (no note
            writes), `null_tools` (nothing) or `all_tools` (the default set and the privileged tool
            owed). An owed tool is always on offer.
        pin: What the model may do to it. `none` allows anything, `stack` allows changing `prob` and
            `times`, and `write` freezes it. Default: `write` if `prob` is 1, which makes it
            mandatory.
        max_calls: A limit on the model calls for each obligation, whose last three use the most
            pressure. Default: work goes on to the run's budget.
        learn: `True`, or the bounds `min` and `max`, to let `prob` move with the reward.
    """

    tool_name: Required[str]
    prob: float | str
    times: int
    every: int | None
    exec_mode: Literal["persistent", "once"]
    aux_prompt: str | Mapping[str, str]
    arg: str | None
    args: Mapping[str, Any] | None
    when: Callable[[View], object] | None
    tools_name: ToolSet | None
    pin: Literal["none", "stack", "write"] | None
    max_calls: int | None
    learn: bool | LearningBounds | None


class TitledWorkflow(TypedDict):
    bandits: Sequence[str | Entry]
    title: NotRequired[str | Mapping[str, str]]
    pin: NotRequired[str]


class Approval(TypedDict):
    """A call that waits for a person. `args` are what it will run with."""

    tool: str
    args: dict[str, Any]
    id: str
    interrupted: NotRequired[bool]  # an earlier try was cut short, and may have taken effect
    thread: NotRequired[str]  # the child's, if the call is a child's
    description: NotRequired[str]  # from `describe`
    approver: NotRequired[Approver]  # only if it is `staff`
    messages: NotRequired[list[str]]  # what the user has written while it waited for staff


class Confirmation(TypedDict):
    """The question that ended the last turn. A decision with this `id` answers it."""

    question: str
    id: str


class Action(TypedDict):
    """A call of an action, and what came of it."""

    name: str
    args: dict[str, Any]
    outcome: Outcome
    reason: str | None  # why it did not succeed; it is for you, and not for the user
    description: str


class Decision(TypedDict, total=False):
    """A person's decision on the call that waits, or on the question that the user was asked.

    Attributes:
        decision: `allow`, `edit` or `refuse`.
        id: The `id` of the result's `approval` or `confirmation`. The decision is refused if
            something else waits.
        args: With `edit`, all the arguments to call with.
        reason: With `refuse`, what the model is told.
    """

    decision: Required[Literal["allow", "edit", "refuse"]]
    id: str | None
    args: Mapping[str, Any] | None
    reason: str


class Review(TypedDict):
    """A decision as LangChain's human-in-the-loop clients send it."""

    decisions: Sequence[Mapping[str, Any]]
    id: NotRequired[str]
