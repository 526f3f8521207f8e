"""`forget`: it shows the user what it would erase, and erases what they confirm."""

import logging
import re
from dataclasses import replace
from typing import Annotated

from langchain_core.messages import HumanMessage
from pydantic import Field

from memory_bandit.common.storable import ERASED
from memory_bandit.common.waiting import Waiting
from memory_bandit.erasing.asking import MOST_AT_ONCE, Forgetting, is_a_yes
from memory_bandit.erasing.scrubbing import Scrubber
from memory_bandit.erasing.words import Words, squeezed
from memory_bandit.errors import ModelError
from memory_bandit.memory.consolidation import json_in
from memory_bandit.memory.note import note_id
from memory_bandit.memory.store import Memory
from memory_bandit.models.protocols.plans import LONGEST_QUOTE
from memory_bandit.models.protocols.step_format import closed_object
from memory_bandit.models.request import Request
from memory_bandit.prompts import Wording
from memory_bandit.state import Json, State, Update
from memory_bandit.tools.builtin.keeping import is_small, kept_this_turn, speaker_in
from memory_bandit.tools.builtin.notes import Ids, Omitted
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, ToolContext
from memory_bandit.tools.view import View

log = logging.getLogger(__name__)

_REQUEST = re.compile(
    r"(?:^|[.!?,;]\s)\s?"
    r"(?:(?:please|kindly|now|and|also|just|(?:can|could|would|will) you"
    r"|I(?: want| need|'d like| would like) you to),? ){0,4}"
    r"(?:(?:forget|erase|delete|remove|wipe|scratch|get rid of) (?!(?:about )?(?:it|that|this),)\w"
    r"|(?:I )?(?:do not|don't|stop|never) (?:want you to )?(?:remember|keep|store|save))"
    r"|\b(?:from|out of) your (?:memory|notes|records)|(?:no|n't) need to remember"
    r"|(?:(?:忘れ|消し|消去し|削除し|なかったことにし)(?:て|といて|ちゃって)"
    r"|(?:覚えて(?:おか|い)?|残さ|記憶し)な(?:いで|くて))"
    r"(?:おいて|もらえ(?:る|ますか|ませんか)|くれ(?:る|ますか|ませんか)|も?(?:いい|大丈夫))?"
    r"(?:ください|下さい|ほしい|欲しい|くれ)?(?:です)?[ねよ]?(?:[。！!？?]|$)",
    re.IGNORECASE,
)


_MENTION = re.compile(
    r"\b(?:forg[eo]t|eras|delet|remov|wipe|remember|memory|records?\b|scrap|scratch|strike|purge"
    r"|disregard|discard|ignore|drop|clear|rid of|pretend|keep|sav(?:e|ing)|stor(?:e|ing)"
    r"|never (?:said|told|mentioned)|take (?:\w+ ){0,6}(?:back|out|off))"
    r"|忘れ|消[さしすせ去]|削除|覚え|記憶|記録|残[さし]|保存|なかったこと|ナシ|なしで|捨て|破棄",
    re.IGNORECASE,
)
_A_REQUEST = "erase"
_KINDS = (_A_REQUEST, "other")


def mentions_forgetting(view: View) -> bool:
    """Return whether the message has any of the words that a request to forget tends to have."""
    return bool(_MENTION.search(view.message or ""))


@builtin("sort_message", "assistant.sort_message", kind="read_only", is_of_use=lambda state: False)
def sort_message(ctx: ToolContext) -> Waiting[BuiltinResult]:
    """Ask a small model, apart from the conversation, whether the message asks to forget.

    Within the conversation it calls `forget` whenever it is reminded, and never otherwise.
    """
    unsorted = BuiltinResult(ctx.say("tools.noted"), quiet=True)
    if not is_small(ctx.state):
        return unsorted
    text = ctx.say("assistant.sort", message=" ".join((ctx.message or "").split())[-LONGEST_QUOTE:])
    schema = closed_object(S1=closed_object(kind={"type": "string", "enum": [*_KINDS]}))
    try:
        answer = yield from ctx.ask(Request([HumanMessage(text)], ctx.say, schema=schema), "forget")
    except ModelError as error:
        log.warning("The message was not checked for a request to forget. %s", error)
        return unsorted
    verdict = json_in(answer).get("S1")
    kind = verdict.get("kind") if isinstance(verdict, dict) else None
    return replace(unsorted, text=kind) if kind in _KINDS else unsorted


def asks_to_forget(view: View) -> bool:
    """Return what `sort_message` has found, or else whether it has a usual wording."""
    own = (one for one in reversed(view.calls) if one.name == sort_message.name)
    verdict = next(own).result if sort_message.name in view.met else ""
    return verdict == _A_REQUEST if verdict in _KINDS else bool(_REQUEST.search(view.message or ""))


def is_ordinary(view: View) -> bool:
    """Return whether the turn is to be kept, which it is unless its message has been erased."""
    before, mark, after = (view.message or "").partition(ERASED)
    return not mark or bool(squeezed(before + after))


def _forgetting(args: Json, state: State, view: View, memory: Memory) -> Forgetting:
    ids = [note_id(one) or one for one in args["ids"] or ()]
    words, request = args["words"] or (), kept_this_turn(view)
    about, message = args["about"] or "", view.message or ""
    return Forgetting(memory, about, ids, words, speaker_in(state), request, message)


def _question(args: Json, state: State, view: View, memory: Memory) -> str:
    return _forgetting(args, state, view, memory).question(Wording(view.lang))


@builtin("forget", "assistant.forget", writes=True, question=_question, accept=is_a_yes)
def forget(
    ctx: ToolContext,
    about: str | Omitted = None,
    ids: Ids = None,
    words: Annotated[list[str] | Omitted, Field(max_length=MOST_AT_ONCE)] = None,
) -> BuiltinResult:
    state, events, lead = ctx.state, ctx.events(), ctx.say("assistant.asked_to_forget")
    asked, answer = (
        next((one for one in reversed(events) if one["type"] == kind), {})
        for kind in ("reply", "turn_start")
    )
    forgetting = _forgetting({"about": about, "ids": ids, "words": words}, state, ctx, ctx.memory())
    is_answered = "confirms" in asked and answer.get("confirmed")
    notes = forgetting.confirmed(asked["text"], answer["message"]) if is_answered else []
    if not notes:
        return BuiltinResult(ctx.say("assistant.nothing_to_forget"), lead=lead)
    forgetting.restore(notes)
    request = Words(texts=frozenset(filter(None, [squeezed(ctx.message or "")])))
    scrubber = Scrubber(forgetting.erase(notes, (ctx.thread_id, request)).words | request, events)
    # This thread's stored past is rewritten when the run ends. The model is asked before that.
    changes = Update(
        history=scrubber.field("history", state["history"]),
        pad=scrubber.field("pad", state["pad"]),
        turn=scrubber.field("turn", state["turn"]),
    )
    said = ctx.say("assistant.forgotten", ids=[one.id for one in notes])
    return BuiltinResult(said, lead=lead, changes=changes)
