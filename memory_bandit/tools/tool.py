"""What a tool is: arguments and a view of the thread in; text, success and changes out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from langchain_core.messages.tool import ToolOutputMixin

from memory_bandit.errors import ModelError
from memory_bandit.events import Outcome, ToolKind
from memory_bandit.prompts import Text, Wording
from memory_bandit.rules.consent import is_plain_yes
from memory_bandit.rules.record import Attempt, Message
from memory_bandit.tools.mistakes import argument_errors, argument_problems
from memory_bandit.tools.schemas import options_of, portable, resolved, usable_options

if TYPE_CHECKING:
    from numpy.random import Generator

    from memory_bandit.history.media import Media
    from memory_bandit.memory.store import Memory
    from memory_bandit.models.chat import Answer
    from memory_bandit.models.request import Request
    from memory_bandit.runtime.calls.children import Child
    from memory_bandit.state import Json, State, Update
    from memory_bandit.tools.adapters.in_flight import Slot
    from memory_bandit.tools.toolbox import Toolbox
    from memory_bandit.waiting import Waiting

# The built-in tools look theirs up only when it is needed.
Description = Text | Callable[[Wording], str]


@dataclass(frozen=True, kw_only=True)
class View:
    """What a task's functions, and your tools, checks and conditions, see of the thread.

    Attributes:
        world: Your own copy of the task's world. Change it freely, and return it to keep the
            change.
        turn: The turn's number. In `brief`, the number that the new turn will have.
        lang: The thread's language.
        seed: The thread's seed.
        message: The user's, if one began this turn. The model is shown it already.
        met: The tools that have met this turn's obligations, in order. It tells which alternative
            the model chose.
        missed: Whether a mandatory entry of this turn was given up.
        attempts: Every call of the thread, oldest first, the harness's own and its children's
            actions included. Each is an `Attempt`.
        calls: The thread's own attempts whose outcome is `ok`.
        messages: What the user said and was told, each with `role` (`user` or `assistant`), `text`
            and `turn`. An answer that was withheld is not there.
        context: What the caller gave the run as `context`.
        call_id: In a tool, an id of this call and no other. Every try of the call has the same one,
            so it can serve as an idempotency key. Elsewhere it is `None`.
    """

    world: dict[str, Any] = field(default_factory=dict)
    turn: int = 0
    lang: str = "en"
    seed: int = 0
    message: str | None = None
    met: tuple[str, ...] = ()
    missed: bool = False
    attempts: Sequence[Attempt] = field(default=(), repr=False, compare=False)
    calls: Sequence[Attempt] = field(default=(), repr=False, compare=False)
    messages: Sequence[Message] = field(default=(), repr=False, compare=False)
    context: Any = field(default=None, repr=False)
    call_id: str | None = None


@dataclass(frozen=True)
class ToolResult(ToolOutputMixin):  # which LangChain's tools hand on, and do not turn into text
    """What a tool returns to fail, or to change the world.

    Attributes:
        text: What the model is shown.
        ok: Whether the call succeeded. Only then does it meet an obligation.
        world: The task's new world.
    """

    text: str
    ok: bool = True
    world: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class ExternalResult(ToolResult):
    """What came of a tool that is not ours. `text` is for the model, the rest for the record."""

    media: Sequence[Media] = ()
    returned: str = ""  # the tool's own text
    outcome: Outcome | None = None  # where `ok` does not tell it
    may_have_acted: bool = False  # it failed, and did not say that nothing was done


@dataclass(frozen=True, kw_only=True)
class BuiltinResult(ToolResult):
    """A built-in tool's answer, which may also change the harness's own state."""

    target: str | None = None  # the canonical id acted on, matched against a bandit's `arg`
    short: str | None = None  # stands in for the text once old, if the text can be had again
    changes: Update | None = None
    quiet: bool = False  # if the harness made the call, the model need not hear of it
    lead: str = ""  # if the harness made the call, what introduces the text in place of its name


@dataclass(frozen=True, kw_only=True)
class NoteContext(View):
    """All that the note tools need, so that they also work outside a thread."""

    memory: Callable[[], Memory]  # its writes are kept when the call succeeds
    random: Callable[[], Generator]  # from the thread's seed, the same if the step runs again
    scheduled: bool = False  # the harness makes this call
    dated: bool = True  # otherwise notes show their turn, as a game must not depend on the day

    @property
    def say(self) -> Wording:
        return Wording(self.lang)


def _no_model(request: Request, purpose: str) -> Waiting[Answer]:
    raise ModelError("There is no model to ask.")


@dataclass(frozen=True, kw_only=True)
class ToolContext(NoteContext):
    """The built-in tools' wider view."""

    state: State
    toolbox: Toolbox
    thread_id: str = ""
    figures: Callable[[], Mapping[str, object]] = dict  # the task's own statistics
    events: Callable[[], Sequence[Json]] = list  # the thread's ledger so far
    # Makes one request of the thread's model beside the conversation, and names its purpose.
    ask: Callable[[Request, str], Waiting[Answer]] = _no_model
    tool_call_id: str = "call"  # as in the model's reply
    by_author: bool = False
    validated: Json | None = None  # the very values that the guards have allowed
    slot: Slot | None = None
    # Entered around a user's tool, so that what it calls finds the run's callbacks and context.
    config: Callable[[], AbstractContextManager[Any]] = nullcontext


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A declared tool (`name`) or a subtool (`/directory/name`).

    `run` may raise `Refusal` for a mistake of the model's. It and `validate` raise pydantic's or
    jsonschema's `ValidationError` for bad arguments. Both are answered with the right call.
    """

    name: str
    description: Description
    parameters: Json  # a JSON schema of type object
    run: Callable[[Json, ToolContext], ToolResult | Waiting[ToolResult]]
    validate: Callable[[Json], Json]  # the arguments as `run` would take them, with the defaults
    kind: ToolKind = "action"
    source: object = None  # the author's function or tool, by which two agents know it as one
    writes: bool = False  # notes, and so it is left out of `read_tools`
    privileged: bool = False  # usable only while owed, once a turn
    inert: bool = False  # does nothing, so calling it is no progress
    traces_itself: bool = False  # as a LangChain tool does
    external: bool = False  # the author's or a server's, so a lost step does not undo it
    parallel: bool = False  # it may run beside its neighbours in a reply that are so too
    child: Child | None = None  # the agent that does its work, in place of `run`
    is_of_use: Callable[[Json], bool] = lambda world: True  # otherwise it is not declared
    # Words the question that the user must say yes to before a call. Empty asks nothing.
    question: Callable[[Json, State, View, Memory], str] | None = None
    accept: Callable[[str], bool] = is_plain_yes  # tells whether the user's answer is a yes
    # For each argument that has an alias, the key under which `validate` gives it.
    aliases: Mapping[str, str] = field(default_factory=dict)

    @property
    def argument_names(self) -> list[str]:
        return list(portable(self.parameters)["properties"])

    @property
    def argument_schemas(self) -> Json:
        options = usable_options(resolved(self.parameters))
        return {k: v for option in options for k, v in option.get("properties", {}).items()}

    @property
    def argument_types(self) -> dict[str, frozenset[str]]:
        """The JSON types of each argument, by its validated name. An empty set allows any."""
        found = {
            self.validated_name(name): frozenset(one.get("type", "") for one in options_of(schema))
            for name, schema in self.argument_schemas.items()
        }
        return {name: frozenset() if "" in kinds else kinds for name, kinds in found.items()}

    def validated_name(self, argument: str) -> str:
        return self.aliases.get(argument, argument)

    def problem_with(self, args: Json, unchecked: Collection[str] = ()) -> str | None:
        """Word a mistake for an author or an approver. The values of `unchecked` are not known."""
        try:
            self.validate(args)
        except argument_errors() as error:
            problems = argument_problems(error, self.parameters, Wording("en"), unchecked)
            return " ".join(problems) or None
        return None


@dataclass(frozen=True, kw_only=True)
class Directory:
    """A SKILL.md-style page. Its subtools and child directories are found by their paths."""

    path: str
    description: Description
    guidance: Description = ""
    tools: Sequence[Tool] = ()
