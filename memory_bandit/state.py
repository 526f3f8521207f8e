"""The typed state of a thread. It holds plain values, so that any later release can read it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, cast

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from pydantic import ConfigDict, Field, FiniteFloat, with_config
from typing_extensions import TypedDict

from memory_bandit.events import Approver
from memory_bandit.settings import kept_settings_type

MESSAGES_KEPT = 20
# The built-in nodes. Stored threads are paused at these names, so none may change.
NODE_NAMES = (
    *("begin_turn", "push_workflow", "sample_bandit", "instruct", "summarize", "call_model"),
    *("check_rules", "confirm", "approve", "run_tool", "enforce", "pop_workflow", "end_turn"),
)

Json = dict[str, Any]
Status = Literal["running", "waiting", "done", "stopped"]
Rung = Literal["instruction", "reminder", "forced", "json"]
FORCING: tuple[Rung, ...] = ("forced", "json")
ToolSet = Literal["default_tools", "read_tools", "all_tools", "null_tools"]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Every = Annotated[int, Field(ge=1, le=1000)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Bounds(TypedDict):
    min: Probability
    max: Probability


class Bandit(TypedDict):
    """One entry of a workflow. `tool_name` is canonical: full names joined by ` OR `."""

    tool_name: str
    prob: Probability
    times: Annotated[int, Field(ge=0, le=100)]
    exec_mode: Literal["persistent", "once"]
    aux_prompt: str
    arg: str | None
    tools_name: ToolSet
    pin: Literal["stack", "write"] | None
    max_calls: Annotated[int, Field(ge=1, le=1000)] | None
    learn: Bounds | None
    args: Json | None  # with these, the harness makes the call
    when: str | None  # the name under which the agent keeps the entry's condition
    by_model: NotRequired[bool]  # the model wrote its guidance
    every: NotRequired[Every]  # it is drawn after each so many calls, and not at its place


class Workflow(TypedDict):
    title: str
    pin: Annotated[str, Field(pattern="^[wde]*$")]
    bandits: list[Bandit]


class Schedule(TypedDict):
    workflows: dict[str, Workflow]
    next_id: Count


class Effort(TypedDict):
    """What the model has done since the obligation was drawn, to tell work from idling."""

    seen: list[str]  # the fingerprints of its latest calls
    fruitless: Count  # requests since one brought a new, successful call


class Planned(TypedDict):
    """A call that the model has said that it needs."""

    quote: str  # the words that ask for it
    tool: str


class Draft(TypedDict, total=False):
    """What the `steps` protocol keeps from one request of an obligation to the next."""

    ready: bool  # the model has said that it needs no more look-ups
    chosen: str  # the tool whose arguments are still to come
    withdrawn: list[str]  # tools that it tried to repeat, since its last call
    plan: list[Planned]  # what is left of the model's latest plan
    plans: Count  # how many plans and repairs it has made
    has_called: bool  # the first call of `plan` has been made
    uncovered: str  # the user's sentences after the last one that it quoted


class Obligation(TypedDict):
    """The draws of one entry that came up, owed together."""

    bandit: Bandit
    drawn: Count
    met: Count
    calls: Count  # model calls since the last one was met
    rung: Rung
    instruction_current: bool  # whether the latest instruction still says what is owed
    effort: Effort
    draft: Draft
    answer_prefix: str  # text that came with successful calls, and will open the answer
    text_with_calls: str  # the text that came with the calls that are running
    problem: str | None  # why the latest reply was unusable
    needs: list[str]  # tools that a rule wants before the owed call
    vetoed: list[str]  # alternatives that a person has refused
    output_invalid: bool  # the latest answer did not fit the agent's `output`
    # Goes on after this one: a reply that a rule has stopped, or work that `every` has interrupted.
    postponed: "Obligation | None"
    depth: NotRequired[Count]  # of the open workflow whose `every` entry this is


class Frame(TypedDict):
    """One run of a workflow, on its own copy of the entries."""

    workflow_id: str
    title: str
    remaining: list[Bandit]
    suspended: Obligation | None  # the parent's, to go on with afterwards
    owed: bool  # whether finishing meets the suspended obligation
    failed: str | None  # the mandatory entry that was given up


class Usage(TypedDict):
    model_calls: Count
    input_tokens: Count
    output_tokens: Count
    cached_tokens: Count  # of the input tokens, those that the provider's cache held
    cost: Annotated[float, Field(ge=0)] | None  # in US dollars; None if any price is unknown


def no_usage() -> Usage:
    return Usage(model_calls=0, input_tokens=0, output_tokens=0, cached_tokens=0, cost=0.0)


def added_usage(one: Usage, other: Usage, times: Literal[1, -1] = 1) -> Usage:
    first, second = cast(Json, one), cast(Json, other)
    sums = {
        key: None
        if None in (first[key], second[key])
        else round(first[key] + times * second[key], 12)
        for key in first
    }
    return cast(Usage, sums)


class Relayed(TypedDict):
    """What a child, or a child of that, waits for. Its parent puts it to the person."""

    kind: Literal["approval", "confirmation", "interrupt"]
    shown: Any  # the call that waits, the question, or what the tool gave `interrupt`
    asker: str  # the name of the thread that asks
    path: list[str]  # the tools that lead to that thread's agent
    calls: list[Json]  # those that it asks about, each a name and the args as written
    moment: str  # where the child stood. An answer is good for no other
    answer: NotRequired[Any]


class Delegation(TypedDict):
    """A call of an agent, once that has its thread."""

    thread: str
    charged: Usage  # what the parent's usage holds of it
    overlapped: list[str]
    asks: NotRequired[Relayed]


class Call(TypedDict):
    """A call that has not run yet."""

    id: str | None  # None when the harness makes the call
    called: str  # the name as the model wrote it
    name: str  # the tool meant, seen through `subtool_do`
    args: Any
    approval: Literal["needed", "refused", "unconfirmed"] | None
    shown: NotRequired[Json]  # the validated arguments, for the person who decides
    described: NotRequired[str]  # the author's description, as that person or the user saw it
    approver: NotRequired[Approver]  # who that person is
    edited: NotRequired[bool]  # by that person
    changed_from: NotRequired[str]  # the call before that edit, in words
    key: NotRequired[str]  # random; `View.call_id` is made from it
    interruptions: NotRequired[Count]  # how often an action was cut short; each is on the record
    perhaps_started: NotRequired[bool]  # and if so, that try is not on the record
    repeats: NotRequired[bool]  # an action that may have taken effect already
    remark: NotRequired[str]  # what the person said when refusing, or a rule's reasons
    stopped: NotRequired[str]  # what the model is told of a call that may not run
    missing: NotRequired[str]  # the tool, or alternatives, that the rule wants first
    by_author: NotRequired[bool]  # made between turns, and never saved
    alone: NotRequired[bool]  # it asks a question, so it cannot run beside others
    child: NotRequired[Delegation]


class Doubt(TypedDict):
    """A call that may have taken effect."""

    name: str
    args: Any  # as they were written
    shown: Json  # validated, with secrets masked
    # While it is `open`, the call is not made again. Once `told`, the next turn drops it, but for
    # an idempotent call's, which is `lapsing` in that turn so that a retry has the same `call_id`.
    stage: Literal["open", "past", "told", "lapsing"]
    call_id: NotRequired[str]  # unless it was a child's
    description: NotRequired[str]


class Receipt(TypedDict):
    """What came of one call, or of a text answer (`name` is then `reply`)."""

    name: str
    ok: bool
    target: str | None
    text: NotRequired[str]
    vetoed: NotRequired[bool]  # a person refused the call, and gave nothing to work from
    fingerprint: NotRequired[str]  # of the call, a colon, and of its result
    doubted: NotRequired[bool]  # the action may have taken effect, so it must not be pressed for
    idle: NotRequired[bool]  # the tool was not on offer, or does nothing
    missing: NotRequired[str]  # a rule stopped it for want of this tool, or one of these


class Attachment(TypedDict):
    """An image or a PDF: at a URL, or in the database under an id."""

    id: str | None
    url: str | None
    mime_type: str
    name: str | None
    size: Count


class HistoryItem(TypedDict):
    """One item of the history that the model sees."""

    kind: Literal["summary", "pad", "user", "briefing", "notice", "instruction", "model", "result"]
    round: Count
    text: str
    short: NotRequired[str]  # replaces the text once it is old; empty drops the item
    message: NotRequired[Json]  # the provider's own fields of a reply or a result
    origin: NotRequired[str]  # the model that wrote a reply; no other is sent those fields
    prefix: NotRequired[str]  # a digest of the request that a reply answered
    written: NotRequired[str]  # a reply whose calls came as text, as it came
    from_tool: NotRequired[bool]  # a notice that is a tool's output, and is marked as such
    attachments: NotRequired[list[Attachment]]


class Spoken(TypedDict):
    speaker: str | None  # the message's `name`
    text: str


class UserMessage(TypedDict):
    text: str
    attachments: list[Attachment]
    spoken: list[Spoken]  # its parts, if any of them has a name


class Turn(TypedDict):
    number: Count
    round: Count  # also counts exchanges that are no turn, such as a quiz
    counts: bool
    open: bool  # begun, and not yet ended
    message: str | None  # the user's, until a turn has dealt with it
    spoken: NotRequired[list[Spoken]]  # what that message was joined from, if any part has a name
    met: list[str]  # the tools that met obligations
    forced: list[str]  # those of them that the model called only when it was made to
    privileged_used: list[str]
    children: Count
    calls_before: Count
    missed: str | None  # the mandatory entry that was given up
    missed_in_a_row: Count
    asides_in_a_row: Count
    pauses: NotRequired[bool]  # the run stops when this round ends
    stalled: NotRequired[Effort | None]  # what ended in a give-up, until the model meets an entry
    seen: NotRequired[list[str]]  # calls for its met entries, which are no news while it answers
    check_failed: NotRequired[bool]  # a mandatory call with the author's `args` was given up
    question: NotRequired[str | None]  # the turn ended with it, and goes on if the answer is yes
    unnamed_yes: NotRequired[bool]  # that yes was a decision with no id, so it could come twice


class Pad(TypedDict):
    """The texts that are in every briefing, and so survive summaries."""

    core: str
    plan: str
    scratchpad: str


class Tally(TypedDict):
    drawn: Count
    met: Count
    given_up: Count
    declined: NotRequired[Count]  # open when the user did not confirm; left out while it is 0


class Counters(TypedDict):
    """Positions in the seed's random streams, and the number of the last text set aside."""

    draws: Count
    tool_calls: Count
    set_aside: Count
    since_draw: NotRequired[dict[str, Count]]  # the calls since each `every` entry was drawn
    unnoted_since: NotRequired[Count]  # the first round that a missed writing chore has yet to note


# Sums over turns, as `workflows.learning` lays them out.
Evidence = Annotated[
    list[Annotated[list[FiniteFloat], Field(min_length=7, max_length=7)]],
    Field(min_length=8, max_length=8),
]


class Learning(TypedDict):
    """What the learning entries have seen, by their keys."""

    reward: FiniteFloat  # the task's total when the last turn ended
    gain: NotRequired[FiniteFloat]  # what that turn added
    luck: dict[str, list[FiniteFloat]]  # hits less expected hits, this turn first
    evidence: dict[str, Evidence]


class Place(TypedDict):
    """A node of the spatial tree. Only an object has positions, or can block the way."""

    address: str
    positions: list[Annotated[list[int], Field(min_length=2, max_length=2)]]
    collision: bool


class Perception(TypedDict):
    """What associative memory keeps outside the notes. Every part is bounded."""

    places: list[Place]  # the longest unseen first
    seen: dict[str, Count]  # the turn in which each recent event was last in view, by its digest
    poignancy: Count  # of the events since the last reflection
    unreflected: list[str]  # their ids


class Compaction(TypedDict):
    """Why a summary is due early or late."""

    overflow: bool  # the request does not fit the model
    retry_above: Count  # after a failed summary, the size at which to try again
    fitted: Count  # the history's size when it was last made to fit


class ModelFacts(TypedDict):
    """What the thread has found out about its model. Another model starts afresh."""

    model: str
    window: Annotated[int, Field(ge=1)]  # in the model's tokens
    density: Annotated[float, Field(ge=1, le=10)]  # its tokens for each estimated one
    ceiling: Count | None  # estimated tokens, below a request that was refused as too long
    refused: list[Rung]  # the server refuses these kinds of request
    rung: Rung  # where the last obligation was met, if lower rungs got no call
    rung_streak: Count  # obligations in a row that needed it
    advised: NotRequired[bool]  # the user has been told of the `steps` protocol


# What a thread keeps from one invocation to the next. Its keys are declared in `settings.py`.
if TYPE_CHECKING:
    ThreadSettings = dict[str, Any]
else:
    ThreadSettings = kept_settings_type()


def recent_messages(old: Sequence[AnyMessage], new: Any) -> list[AnyMessage]:
    """Add messages, and drop the oldest so that a long chat's checkpoints do not grow.

    A longer input stays whole until a turn has taken it in. Tool messages do not count toward
    the limit.
    """
    messages = cast("list[AnyMessage]", add_messages(cast(Any, old), new))
    kept = max(MESSAGES_KEPT, len(new) if isinstance(new, list) else 1)
    if len(messages) <= kept:
        return messages
    earlier, latest = messages[:-kept], messages[-kept:]
    room = sum(map(_is_tool_traffic, latest))
    spoken = [message for message in earlier if not _is_tool_traffic(message)]
    return [*spoken[max(len(spoken) - room, 0) :], *latest]


def _is_tool_traffic(message: AnyMessage) -> bool:
    return message.type == "tool" or bool(getattr(message, "tool_calls", None))


def updated_history(old: list[HistoryItem], new: Any) -> list[HistoryItem]:
    """Replace the history with a list, or append what a step gives as `{"added": [...]}`.

    `after` says how many items come first, so that a fork can write the same change again.
    """
    return [*old[: new.get("after")], *new["added"]] if isinstance(new, dict) else list(new)


class Step(TypedDict):
    """What the latest node did, for a person who is watching."""

    text: str
    workflow: str | None
    stack: NotRequired[list[str]]  # the open workflows, innermost last
    owed: list[str]
    picture: str | None


def _about(text: str) -> Any:
    """Describe a field for Studio. A reducer must come after it."""
    return Field(description=text)


class Admitted(TypedDict, total=False):
    """The caller's input once it is checked. A new thread's settings are saved along with it."""

    messages: Annotated[list[AnyMessage], _about("The recent conversation."), recent_messages]
    options: Json
    settings: ThreadSettings
    user_nodes: list[list[str]]


class Output(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], _about("The recent conversation."), recent_messages]
    status: Annotated[Status, _about("Whether the thread runs, waits, is done or was stopped.")]
    reason: Annotated[str | None, _about("Why the run stopped, or why a turn was missed.")]
    reply: Annotated[str | None, _about("The answer that this turn delivered.")]
    notice: Annotated[str | None, _about("What the harness itself tells the user about the turn.")]
    score: Annotated[float | None, _about("The task's score so far.")]
    turns: Annotated[Count, _about("How many turns have ended.")]
    usage: Annotated[Usage, _about("Model calls, tokens and cost, over the whole thread.")]
    obligations: Annotated[Tally, _about("What became of the entries that were drawn.")]
    step: Annotated[Step, _about("What the last node did.")]


@with_config(ConfigDict(extra="forbid"))
class State(Output, total=False):
    format: Annotated[int, _about("The version of this state's format.")]
    settings: Annotated[ThreadSettings, _about("The model, language, seed and other choices.")]
    options: Annotated[Json, _about("The task's options, read once at the start.")]
    world: Annotated[Json, _about("The task's own state, such as the maze.")]
    heard: Annotated[str | None, _about("The id of the last message taken from `messages`.")]
    system: Annotated[str, _about("What the caller's system messages add to the instructions.")]

    schedule: Annotated[Schedule, _about("The thread's workflows, with the model's edits.")]
    authored: Annotated[str | None, _about("A digest of the agent's workflows, as last taken up.")]
    turn: Annotated[Turn, _about("The turn in progress, or the last one.")]
    turn_end: Annotated[Count, _about("Written only at the checkpoints that forks start from.")]
    stack: Annotated[list[Frame], _about("The open workflows, innermost last.")]
    entering: Annotated[str | None, _about("The workflow to push next.")]
    obligation: Annotated[Obligation | None, _about("What the model owes now.")]
    calls: Annotated[list[Call], _about("The calls that have yet to run.")]
    allowed: Annotated[str | None, _about("The call, or `reply`, that the guards just allowed.")]
    undecided: Annotated[
        bool, _about("A call was dropped while it waited for approval, and none was decided since.")
    ]
    doubts: Annotated[list[Doubt], _about("The calls that may have taken effect.")]
    news: Annotated[
        Literal["new", "told"] | None,
        _about("Whether a call of this turn did not go as asked, and the model has been told."),
    ]
    held: Annotated[list[UserMessage], _about("What the user wrote while a call waited for staff.")]
    receipts: Annotated[list[Receipt], _about("The results that `enforce` has yet to count.")]
    counters: Annotated[Counters, _about("Counts of what was drawn and called.")]
    learning: Annotated[Learning | None, _about("What was learned; none until such an entry runs.")]

    user_nodes: Annotated[list[list[str]], _about("Your nodes, in order around the built-in ones.")]
    to_tell: Annotated[list[str], _about("What your nodes have for the model's next request.")]
    stop: Annotated[str | None, _about("Why a node of yours has just stopped the run.")]

    history: Annotated[list[HistoryItem], _about("What the model is shown."), updated_history]
    pad: Annotated[Pad, _about("The core context, plan and scratchpad, which outlive summaries.")]
    compaction: Annotated[Compaction, _about("Whether the history must be made to fit.")]
    model_facts: Annotated[ModelFacts | None, _about("What is known of the model, once asked.")]
    declared: Annotated[
        list[str] | None, _about("The built-in tools and subtools in requests, until a summary.")
    ]
    perception: Annotated[Perception | None, _about("What associative memory has seen, if on.")]

    notes: Annotated[str | None, _about("The head of the thread's notes in the database.")]
    ledger: Annotated[str | None, _about("The head of the thread's ledger in the database.")]


class Update(State, total=False):
    """What a node returns. The graph moves `events` to the ledger."""

    events: list[Json]


def is_small(state: State) -> bool:
    """Return whether the thread's model is taken for a small one."""
    return bool(state["settings"]["protocol"] == "steps")
