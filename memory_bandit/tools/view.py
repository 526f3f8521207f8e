"""What an author's code is given, `View`, and what a tool may return, `ToolResult`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages.tool import ToolOutputMixin

from memory_bandit.rules.record import Attempt, Message


@dataclass(frozen=True, kw_only=True)
class View:
    """What a task's functions, and your tools, checks and conditions, see of the thread.

    Attributes:
        world: Your own copy of the task's world. Change it freely, and return it to keep the
            change.
        turn: The turn's number. In `brief`, the number that the new turn will have.
        lang: The thread's language.
        seed: The thread's seed.
        declare_subtools: The thread's setting of that name.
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
    declare_subtools: bool = True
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
