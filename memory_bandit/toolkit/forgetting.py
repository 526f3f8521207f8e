"""The assistant's `forget`: it shows what it would erase, and erases just that on a yes."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memory_bandit.common.storable import ERASED
from memory_bandit.erasing.erase import Erasing
from memory_bandit.erasing.scrubbing import Scrubber
from memory_bandit.erasing.threads import finish_erasing_or_warn
from memory_bandit.erasing.words import Words, squeezed
from memory_bandit.memory.markup import ids_in
from memory_bandit.memory.note import ASSISTANT, FIRST_BANK_NUMBER, USER, Note, id_of
from memory_bandit.memory.search.hits import snippet
from memory_bandit.memory.search.tokens import STOP_WORDS, terms
from memory_bandit.memory.store import Memory
from memory_bandit.prompts import Wording
from memory_bandit.rules.consent import is_plain_yes
from memory_bandit.state import Json, State, Update
from memory_bandit.tools.builtin.keeping import kept_this_turn
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, ToolContext
from memory_bandit.tools.view import View

MOST_AT_ONCE = 30  # notes, so that the question can be read

_REQUEST = re.compile(
    r"(?:^|[.!?,;]\s+)"
    r"(?:(?:please|kindly|now|and|also|just|(?:can|could|would|will) you"
    r"|I(?: want| need|'d like| would like) you to),?\s+)*"
    r"(?:forget|erase)\s+(?!(?:about )?(?:it|that|this|them|these|those)\s*(?:[.!?,;]|$))\w"
    r"|[をは](?:もう|全部|すべて)?忘れて(?:ください|下さい|ほしい|欲しい|くれ|ね|[。！!]|$)",
    re.IGNORECASE,
)
_GO_AHEAD = re.compile(r"(?<=\w),? (?:erase|forget|delete) (?:it|them)(?: all)?", re.IGNORECASE)


def asks_to_forget(view: View) -> bool:
    """Return whether the message has a usual wording of a request to forget."""
    return bool(_REQUEST.search(view.message or ""))


def is_ordinary(view: View) -> bool:
    """Return whether the turn is to be kept, which one that asks to forget is not."""
    return not (asks_to_forget(view) or view.message == ERASED)


class Selection(NamedTuple):
    erased: list[Note]
    spared: list[Note]  # lines of the profile that came from those messages


def _selection(about: str, state: State, view: View, memory: Memory) -> Selection:
    request, home = kept_this_turn(view), memory.position.log_of(id_of(FIRST_BANK_NUMBER))
    notes = [
        one
        for one in memory.notes()
        if memory.position.log_of(one.id) == home and not one.read_only and one.id not in request
    ]
    speaker = spoken[-1]["speaker"] if (spoken := state["turn"].get("spoken")) else None
    named = named_by(subject := subject_of(about), meant_by(speaker, about, notes))
    sources = {key for one in named if one.is_a_chosen_line for key in one.evidence}
    named += [one for one in notes if one.id in sources and one.kind == "chat"]
    ids = {one.id for one in named}
    lines = [one for one in notes if one.is_a_chosen_line and ids.intersection(one.evidence)]
    lines = [one for one in lines if one.id not in ids]
    spared = [one for one in lines if not terms_shared(subject, one)]
    named += [one for one in lines if one not in spared]
    return Selection([*{one.id: one for one in named}.values()][:MOST_AT_ONCE], spared)


def _question(args: Json, state: State, view: View, memory: Memory) -> str:
    erased, spared = _selection(args["about"], state, view, memory)
    if not erased:
        return ""
    plan = _erasing([one.id for one in erased], spared, memory).plan
    edited = [
        note for log, key in plan.edits if log == plan.erased[0][0] and (note := memory.get(key))
    ]

    def lines(notes: list[Note]) -> list[Json]:
        return [
            {
                "id": one.id,
                "answer": one.speaker == ASSISTANT,
                "pinned": one.pinned,
                "speaker": "" if one.speaker in (USER, ASSISTANT, None) else one.speaker,
                "text": snippet(f"{one.title} {one.text}".strip()),
            }
            for one in map(memory.shown, notes[:MOST_AT_ONCE])
        ]

    return Wording(view.lang)(
        "assistant.erase_these",
        lines=lines(erased),
        edited=lines([one for one in edited if one.id not in kept_this_turn(view)]),
        full=len(erased) == MOST_AT_ONCE,
        spared=spared,
    )


def _erasing(
    keys: list[str], spared: list[Note], memory: Memory, asker: tuple[str, Words] | None = None
) -> Erasing:
    position = memory.position
    return Erasing.of(position.db, position.log_of(keys[0]), keys, asker=asker, spared=spared)


def _is_a_yes(message: str) -> bool:
    """The question's own verb may come back with the yes."""
    return is_plain_yes(_GO_AHEAD.sub("", message))


@builtin("forget", "assistant.forget", writes=True, question=_question, accept=_is_a_yes)
def forget(ctx: ToolContext, about: str) -> BuiltinResult:
    memory, state, lead = ctx.memory(), ctx.state, ctx.say("assistant.asked_to_forget")
    asked = next((one for one in reversed(ctx.events()) if one["type"] == "reply"), {})
    shown = ids_in(asked["text"]) if "confirms" in asked else []
    chosen, spared = _selection(about, state, ctx, memory)
    keys = [one.id for one in chosen if one.id in shown]
    if not keys:
        nothing = ctx.say("assistant.nothing_to_forget", kept=bool(kept_this_turn(ctx)))
        return BuiltinResult(nothing, lead=lead)
    request = Words(texts=frozenset(filter(None, [squeezed(ctx.message or "")])))
    with_request = [*keys, *filter(memory.get, kept_this_turn(ctx))]
    erasing = _erasing(with_request, spared, memory, (ctx.thread_id, request))
    scrubber = Scrubber(erasing.words | request, ctx.events())
    erasing.commit(threads=True)
    finish_erasing_or_warn(memory.position.db)
    # This thread's stored past is rewritten when the run ends. The model is asked before that.
    changes = Update(
        history=scrubber.field("history", state["history"]),
        pad=scrubber.field("pad", state["pad"]),
        turn=scrubber.field("turn", state["turn"]),
    )
    return BuiltinResult(
        ctx.say("assistant.forgotten", count=len(keys)), lead=lead, changes=changes
    )


# How a request to forget is worded, which says nothing of its subject.
_ASKING = STOP_WORDS | frozenset(
    """forget erase delete remove please kindly told tell said say mentioned know remember memory
    everything anything thing things earlier ever now want like need don didn""".split()  # noqa: SIM905
)
_ASKING_JA = re.compile(r"(?:忘れて|消して|削除して|消去して).*|のこと|について|記憶|[私僕俺]の?")
_CLAUSE = re.compile(r"\b(?:forget|erase)\s(.+?)(?:[,;.!?]\s|$)", re.IGNORECASE | re.DOTALL)
_FIRST_PERSON = re.compile(r"\b(?:i|me|my)\b|[私僕俺]", re.IGNORECASE)
_KANA = re.compile("[\u3041-\u309f]+|.[\u3041-\u309f]|[\u3041-\u309f].|[\u30a0-\u30ff]")
_ROOT = 6  # letters


def subject_of(request: str) -> set[str]:
    """Return the terms of the clause that says what to forget."""
    subject = terms(_ASKING_JA.sub(" ", _clause(request)), _ASKING)
    return _roots([term for term in subject if not _KANA.fullmatch(term)] or subject)


def meant_by(speaker: str | None, request: str, notes: Sequence[Note]) -> Sequence[Note]:
    """Leave out other people's notes, if someone with a name asks about "my" affairs."""
    if speaker in (None, USER) or not _FIRST_PERSON.search(_clause(request)):
        return notes
    return [one for one in notes if one.speaker in (None, USER, ASSISTANT, speaker)]


def _clause(request: str) -> str:
    return found[1] if (found := _CLAUSE.search(request)) else request


def terms_shared(subject: set[str], note: Note) -> int:
    return len(subject & _roots(terms(f"{note.title} {note.text}")))


def _roots(words: Iterable[str]) -> set[str]:
    """Cut words to their roots, since "allergy" and "allergic" have different stems."""
    return {word[:_ROOT] if word.isascii() and word.isalpha() else word for word in words}


def named_by(subject: set[str], notes: Sequence[Note]) -> list[Note]:
    """Return the notes that have most of the terms, if that is at least two thirds of them."""
    counts = [(terms_shared(subject, one), one) for one in notes]
    # An answer may have used the request's words where the speaker used others.
    most = max((count for count, one in counts if one.speaker != ASSISTANT), default=0)
    enough = max(most, math.ceil(len(subject) * 2 / 3), 1)
    return [one for count, one in counts if count >= enough]
