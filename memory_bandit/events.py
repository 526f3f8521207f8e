"""The ledger's events. None carries a time or a random id."""

from typing import Any, Literal, Required, TypedDict

EventType = Literal[
    "turn_start",
    "perception",
    "workflow_push",
    "workflow_pop",
    "draw",
    "instruction",
    "model",
    "failure",
    "rule",
    "approval",
    "tool",
    "schedule",
    "verdict",
    "reply",
    "notice",
    "held",
    "withheld",
    "stopped_answer",
    "summary",
    "set_aside",
    "turn_end",
    "custom",
    "tell",
    "stop",
]

# A call is `stopped` before it starts, and `unknown` after a timeout, a cancel or a kill.
Outcome = Literal["ok", "failed", "stopped", "unknown"]
# An idempotent tool changes things, but is safe to call twice. An action is not.
ToolKind = Literal["read_only", "idempotent", "action"]
Approver = Literal["user", "staff"]


class LedgerEvent(TypedDict, total=False):
    """One event of a ledger, as `mbw show --json` prints it too.

    Each has `turn` and `type`. Later releases may add types and keys, and events that earlier ones
    stored lack those. An event that shows or writes notes has their ids under `notes_shown` and
    `notes_written`, and a call from which something was erased has `erased_args`. The other keys,
    by type:

    - `turn_start`: `workflow`, `counts`, `message`, `briefing`, `picture`; `attachments`, if any;
      `retry` if the message is that of a missed turn; `handed_over`, a caller's earlier messages;
      `new_visit` in a parent graph; `confirmed` if the message is a yes; `held` if it came while a
      call waited for staff; `policy`, the agent's rules, when they are new to the thread.
    - `perception`: `noticed`, `retrieved`, `new_places`, `poignancy`, `reflect`.
    - `workflow_push`: `workflow`, `depth`, `title`.
    - `workflow_pop`: `workflow`, `depth`, `ok`.
    - `draw`: `workflow`, `tool_name`, `arg`, `aux_prompt`, `prob`, `times`, `hits`, `skipped`;
      `learning` and a key, `entry`, if it learns; `args`, `every`, and `when` with `holds`, if it
      has them; `by_model` if the model wrote its guidance; `before_summary` if one waits for it;
      `overdue` if ten messages wait for `/sys/consolidate`.
    - `instruction`: `owed`, `rung`, `text` (empty if the model needed no telling).
    - `model`: `purpose` (`act`, `summary`, `profile`, `forget`), `text`, `problem` and its
      `detail`, and the keys of a result's `usage`.
    - `failure`: `reason`, for which the model's provider failed and the run ended.
    - `rule`: `name` and `args` of what was stopped, `rules` (their names), `reasons`, `missing`
      (tools); `shadow` if it was only recorded.
    - `approval`: `id`, `name`, `decision`, `args`, `asked` (the model's own), `reason`; `validated`
      and `description` as for `tool`; `by`, which is `user` or `staff`; `thread` if a child asked.
    - `tool`: `name` (a subtool's path), `args` as written, `ok`, `outcome`, `result` as the model
      was shown it, `by` (`model`, `harness`, `author`). Where they differ from those: `validated`,
      the arguments that the tool took, and `returned`, its own text. If that was cut: `cut_at`, the
      characters shown, and the `id` under which the rest is read. If any: `attachments`;
      `digests` of masked arguments; `overlapped`, the other tools whose calls ran beside it;
      `waited` if it was dropped while it waited for a person; `may_have_acted` if it did not
      succeed, and counts for limits all the same. A call of one of your tools has its `kind`
      (`read_only`, `idempotent`, `action`). A call of an agent has instead the child's `thread` and
      `usage`, and `delegated`: the child's actions, and its limited and watched calls, without
      their results. For the notice: `description`; `watched` if the tool has a rule, an approval
      or a description; `invalid` if the arguments were; `earlier`, the outcome of the same call
      before; a rule's or a person's `reason`; `refused_by`; and after an edit `changed_by` and
      `changed_from`. `beside` counts the calls that ran at the same time. A note tool's call may
      have the `backlinks` that it showed, and the `dead_links` that it wrote.
    - `schedule`: `workflow`, `change`; `bandit` or `title`; `by`, which is `author` for an update
      of the agent, and `caller` for `Thread.call`.
    - `verdict`: `tool_name`, `verdict` (`met`, `given_up`, `declined`), `count`, `by` (the tools),
      `reason`, `forced`; `for_rule` if a rule made it owed.
    - `reply`: `text`; `confirms`, the calls that it asks the user about; `notice`, the harness's
      own words in the text.
    - `notice`: `text`, which the harness told the user where there was no answer to add it to.
    - `held`: `text`, a message that came while a call waited for staff.
    - `withheld`: `text`, a message that a check kept from the model.
    - `stopped_answer`: `text`, as much of an answer as the user had read when the run ended.
    - `summary`: `ok`, `tokens_before`, `tokens_after`. Setting old results aside is one too.
    - `set_aside`: `id`, `text`.
    - `turn_end`: `counts`, `missed`, `status`, `score`, `reward`, `picture`.
    - `custom`: the `name` of a node of yours, and its `data`.
    - `tell`: the `name` of a node of yours, and its `text` for the model.
    - `stop`: the `name` of a node of yours, and the `reason` for which it stopped the run.
    """

    type: Required[EventType]
    turn: Required[int]

    notes_shown: list[str]
    notes_written: list[str]
    erased_args: list[str]
    # Turns and workflows
    workflow: str
    title: str
    depth: int
    counts: bool
    message: str | None
    briefing: str
    picture: str | None
    attachments: list[dict[str, Any]]
    retry: bool  # the message is that of a turn that was missed
    new_visit: bool  # a parent graph has entered the agent
    handed_over: list[dict[str, str]]  # the caller's earlier messages, each a role and a text
    policy: list[dict[str, Any]]  # the agent's rules, if they are new to the thread
    confirmed: bool  # the message is a yes, and the turn that asked for it goes on
    held: bool
    confirms: list[dict[str, Any]]  # the calls that a reply asks the user about
    visit: str  # where a parent graph keeps the state that waits for that yes
    missed: str | None
    status: Literal["running", "waiting", "done"]
    score: float | None
    reward: float | None

    # Draws and the schedule
    tool_name: str
    arg: str | None
    aux_prompt: str
    by_model: bool  # the model wrote that guidance
    prob: float
    times: int
    hits: int
    skipped: bool
    learning: dict[str, float]
    when: str
    holds: bool
    every: int
    change: Literal["added", "changed", "removed", "created", "deleted"]
    bandit: dict[str, Any]
    was: str

    # The model
    owed: list[str]
    rung: Literal["instruction", "reminder", "forced", "json"]
    text: str
    purpose: Literal["act", "summary", "profile", "forget"]
    problem: str | None
    detail: str | None
    model_calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: float | None
    tokens_before: int
    tokens_after: int

    # Calls
    name: str
    args: Any  # as they were written
    validated: dict[str, Any]  # as the tool takes them, where that differs
    digests: dict[str, str]  # of the arguments that `validated` masks
    ok: bool
    outcome: Outcome
    result: str  # as the model was shown it
    returned: str  # the tool's own text, where that differs
    cut_at: int
    kind: ToolKind
    may_have_acted: bool  # though it failed or was stopped
    delegated: list[dict[str, Any]]
    notice: str
    description: str
    watched: bool
    invalid: bool
    earlier: Outcome
    refused_by: Approver
    changed_by: Approver
    changed_from: str  # the call that the model had asked for, in words
    beside: int
    backlinks: list[str]
    dead_links: list[str]
    overlapped: list[str]  # other tools whose calls ran beside this one
    thread: str  # the child's, for a call of an agent, or for a decision that a child asked for
    waited: bool  # for a person, until a new message came instead
    usage: dict[str, Any]  # what that call spent
    by: Any  # who made a call or a change; in a verdict, the tools that met the obligation
    rules: list[str]  # the names of those that were broken
    shadow: bool  # and nothing was stopped
    reasons: list[str]
    missing: list[str]
    id: str | int
    decision: Literal["allow", "edit", "refuse"]
    asked: Any
    reason: str | None
    verdict: Literal["met", "given_up", "declined"]
    count: int
    forced: bool
    for_rule: bool

    data: Any  # of a `custom` event

    # Associative memory
    noticed: list[str]
    retrieved: list[str]
    new_places: int
    poignancy: int
    reflect: bool


def event(kind: EventType, /, **fields: Any) -> dict[str, Any]:
    """Make an event as nodes return it; the graph adds the turn."""
    return {"type": kind, **fields}
