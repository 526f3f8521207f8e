"""The subtools that keep a conversation as notes, and the profile from them."""

import logging

from memory_bandit.common.waiting import Waiting
from memory_bandit.errors import ModelError
from memory_bandit.memory.consolidation import (
    FOR_A_SMALL_MODEL,
    SENTENCES_A_BATCH,
    batches,
    choices_of,
    is_overdue,
    write_choices,
)
from memory_bandit.memory.files.incoming import text_parts
from memory_bandit.memory.markup import ids_in
from memory_bandit.memory.note import ASSISTANT
from memory_bandit.state import Spoken, State, is_small
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, ToolContext
from memory_bandit.tools.view import View

REQUESTS_A_CALL = 5  # of `/sys/consolidate`

log = logging.getLogger(__name__)


@builtin("/sys/keep_message", "memory.tools.keep_message", writes=True)
def keep_message(ctx: ToolContext) -> BuiltinResult:
    messages = ctx.state["turn"].get("spoken") or [Spoken(speaker=None, text=ctx.message or "")]
    ids = [
        ctx.memory().add("", part, kind="chat", speaker=one["speaker"])
        for one in messages
        for part in text_parts(one["text"])
    ]
    return _kept(ctx, ids)


@builtin("/sys/keep_answer", "memory.tools.keep_answer", writes=True)
def keep_answer(ctx: ToolContext) -> BuiltinResult:
    asked = kept_this_turn(ctx)
    ids = [
        ctx.memory().add("", part, kind="chat", speaker=ASSISTANT, evidence=asked)
        for part in text_parts(ctx.state["reply"] or "")
    ]
    return _kept(ctx, ids)


def _kept(ctx: ToolContext, ids: list[str]) -> BuiltinResult:
    said = ctx.say("memory.created", id=", ".join(ids)) if ids else ctx.say("memory.no_message")
    return BuiltinResult(said, quiet=True)


def kept_this_turn(view: View) -> list[str]:
    """Return the ids of the notes that hold this turn's message."""
    if keep_message.name not in view.met:
        return []
    keeping = (call for call in reversed(view.calls) if call.name == keep_message.name)
    return next((ids_in(call.result) for call in keeping), [])


@builtin("/sys/consolidate", "memory.tools.consolidate", writes=True, is_overdue=is_overdue)
def consolidate(ctx: ToolContext) -> Waiting[BuiltinResult]:
    """Update the profile.

    If that fails, the turn goes on, and the messages wait for the next time.
    """
    memory, count, pinned = ctx.memory(), 0, list[str]()
    size = FOR_A_SMALL_MODEL if is_small(ctx.state) else SENTENCES_A_BATCH
    for batch in batches(memory, size, newest=REQUESTS_A_CALL):
        try:
            choices = yield from choices_of(batch, lambda one: ctx.ask(one, "profile"), ctx.say)
        except ModelError as error:
            log.warning("The profile was not brought up to date. %s", error)
            choices = None
        if choices is None and not count:
            return BuiltinResult(ctx.say("memory.not_consolidated"), ok=False, quiet=True)
        if choices is None:
            break
        pinned += map(memory.written, write_choices(memory, batch, choices))
        count += len(batch.messages)
    lines = [memory.shown(line) for key in pinned if (line := memory.get(key))]
    return BuiltinResult(ctx.say("memory.consolidated", count=count, lines=lines), quiet=True)


def speaker_in(state: State) -> str | None:
    return spoken[-1]["speaker"] if (spoken := state["turn"].get("spoken")) else None
