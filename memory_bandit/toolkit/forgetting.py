"""`forget`: it shows the user what it would erase, and erases what they confirm."""

import logging
import re
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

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
from memory_bandit.memory.search.hits import snippet
from memory_bandit.memory.search.tokens import terms
from memory_bandit.memory.store import Memory
from memory_bandit.models.protocols.plans import LONGEST_QUOTE
from memory_bandit.models.protocols.step_format import closed_object
from memory_bandit.models.request import Request
from memory_bandit.prompts import Wording
from memory_bandit.state import Json, State, Update, is_small
from memory_bandit.tools.builtin.keeping import kept_this_turn, speaker_in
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
_KINDS = (_A_REQUEST, "remember", "question", "other")  # given only two, it mistakes more for one
_TO_CHOOSE_FROM = 12  # notes
_LONGEST_SUBJECT = 60  # characters


class Sorted(NamedTuple):
    """The lines of `sort_message`'s result."""

    kind: str = ""
    ids: str = ""  # of the notes that a request seems to mean
    subject: str = ""


def mentions_forgetting(view: View) -> bool:
    """Return whether the message has any of the words that a request to forget tends to have."""
    return bool(_MENTION.search(view.message or ""))


@builtin("sort_message", "assistant.sort_message", kind="read_only", is_of_use=lambda state: False)
def sort_message(ctx: ToolContext) -> Waiting[BuiltinResult]:
    """Ask a small model, apart from the conversation, whether the message asks to forget.

    Within the conversation it calls `forget` whenever it is reminded, and never otherwise.
    """
    result, found = BuiltinResult(ctx.say("tools.noted"), quiet=True), Sorted()
    if not is_small(ctx.state):
        return result
    message = " ".join((ctx.message or "").split())[-LONGEST_QUOTE:]
    try:
        text = ctx.say("assistant.sort", message=message)
        kind = yield from _answer(ctx, text, "kind", type="string", enum=[*_KINDS])
        found = Sorted(kind) if kind in _KINDS else found
        if kind == _A_REQUEST:
            found = yield from _notes_meant(ctx, message)
    except ModelError as error:
        log.warning("The message was not checked for a request to forget. %s", error)
    return replace(result, text="\n".join(found).strip()) if found.kind else result


def _notes_meant(ctx: ToolContext, message: str) -> Waiting[Sorted]:
    """Ask for the subject, and then for its note. Asked for both at once, it names any note."""
    text = ctx.say("assistant.subject", message=message)
    named = yield from _answer(ctx, text, "subject", type="string", maxLength=_LONGEST_SUBJECT)
    subject, memory = " ".join(str(named or "").split()), ctx.memory()
    forgetting = _forgetting({"about": subject}, ctx.state, ctx, memory)
    notes = forgetting.with_the_words[:MOST_AT_ONCE]
    if subject and not notes and (choices := forgetting.candidates(_TO_CHOOSE_FROM)):
        lines = [snippet(memory.shown(one).text, [*terms(subject)]) for one in choices]
        text = ctx.say("assistant.which_note", notes=lines, subject=subject)
        number = yield from _answer(ctx, text, "number", type="integer")
        notes = [one for place, one in enumerate(choices, 1) if place == number]
    return Sorted(_A_REQUEST, " ".join(one.id for one in notes), subject)


def _answer(ctx: ToolContext, text: str, key: str, **shape: Any) -> Waiting[Any]:
    schema = closed_object(S1=closed_object(**{key: shape}))
    answer = yield from ctx.ask(Request([HumanMessage(text)], ctx.say, schema=schema), "forget")
    return fields.get(key) if isinstance(fields := json_in(answer).get("S1"), dict) else None


def _sorted(view: View) -> Sorted:
    own = (one for one in reversed(view.calls) if one.name == sort_message.name)
    return Sorted(*next(own).result.split("\n", 2)) if sort_message.name in view.met else Sorted()


def asks_to_forget(view: View) -> bool:
    """Return whether a request is still to be met: by `sort_message`, or else by its wording."""
    kind = _sorted(view).kind
    asks = kind == _A_REQUEST if kind in _KINDS else _REQUEST.search(view.message or "")
    return bool(asks) and forget.name not in view.met


def knows_what_to_forget(view: View) -> bool:
    """Return whether `sort_message` has found notes, which `forget` then offers by itself."""
    return bool(_sorted(view).ids)


def is_ordinary(view: View) -> bool:
    """Return whether the turn is to be kept, which it is unless its message has been erased."""
    before, mark, after = (view.message or "").partition(ERASED)
    return not mark or bool(squeezed(before + after))


def _forgetting(args: Json, state: State, view: View, memory: Memory) -> Forgetting:
    found = Sorted() if args.get("about") or args.get("ids") else _sorted(view)
    return Forgetting(
        memory,
        about=args.get("about") or found.subject,
        ids=[note_id(one) or one for one in args.get("ids") or ()],
        words=args.get("words") or (),
        speaker=speaker_in(state),
        request=kept_this_turn(view),
        message=view.message or "",
        guess=found.ids.split(),
    )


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
