"""What a search that the harness makes for a message shows the model."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memory_bandit.memory.dates import today, whole_days
from memory_bandit.memory.note import ASSISTANT, USER, Note
from memory_bandit.memory.periods import Side, periods_in
from memory_bandit.memory.profile import later_line
from memory_bandit.memory.search.hits import Hit, on_one_line, snippet
from memory_bandit.memory.search.query import MAX_QUERY
from memory_bandit.memory.search.tokens import only_asks
from memory_bandit.memory.store import Memory
from memory_bandit.prompts import Wording
from memory_bandit.tools.builtin.note_lines import HITS_SHOWN, exchange_of, quoted

HITS_WEIGHED = 3 * HITS_SHOWN
PERIOD_BYTES = 8000  # of the exchanges of the periods that a question names

_ANSWERS_RECALLED = 3
_LOOKS_BACK = re.compile(
    r"\b(?:(?:did|have) (?:you|we)|you(?:'ve| have| had)? (?:\w+ed|said|told|gave|wrote|sent|made)"
    r"|your (?:advice|recommendations?|suggestions?)|earlier|last time|remind me|again(?=\?))\b"
    r"|くれた|言ってい?た|[勧薦]め[たら]|話し(?:まし)?た|この前|さっき|前回|だっけ|でしたっけ",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"[?？]|^(?:please )?(?:tell|list|summari[sz]e|show|recap|wh(?:at|ich|en|o))\b"
    r"|か。?$|教えて|まとめて",
    re.IGNORECASE,
)
_LOOKS_AHEAD = re.compile(
    r"\b(?:will|shall|should|(?:am|do|can) I|(?:are|do|can) we|is there|going to)\b|'ll\b"
    r"|予定|つもり|でしょうか|(?:たら|れば)いい",
    re.IGNORECASE,
)
_CLEAR_MATCH = 0.5  # of the best hit's score
_RECALLED_BYTES = 1000  # of a clear match
_BESIDES_THE_TEXT = 60  # a line's id, marks and date
_MOST_OF_A_PERIOD = 500  # notes that are counted


class Recalled(NamedTuple):
    hits: list[Hit]
    lead: str
    remark: str


def recalled(hits: Sequence[Hit], message: str, memory: Memory, say: Wording) -> Recalled:
    """Choose and order what is shown.

    What people have said is read oldest first, since dates do not order the notes of one day.
    Among questions that tell nothing, a small model overlooks the one that holds a fact.
    Shown its own earlier answers, it gives them again, so they come only when they are asked after.
    """
    message = message[:MAX_QUERY]
    of_periods, remark = _of_periods(hits, message, memory, say)
    answers = [hit for hit in hits if hit.note.speaker == ASSISTANT]
    wanted = answers[:_ANSWERS_RECALLED] if _LOOKS_BACK.search(message) and not remark else []
    ids = {hit.note.id for hit in hits}
    # The profile shows its lines anyway.
    lines = (hit for hit in hits if hit.note.is_a_chosen_line)
    repeats = [one for one in lines if one.score < _CLEAR_MATCH or ids & {*one.note.evidence}]
    others = [hit for hit in hits if hit not in (*answers, *repeats)][: HITS_SHOWN - len(wanted)]
    telling = [hit for hit in others if not (only_asks(hit.note) and hit.score < _CLEAR_MATCH)]
    exchanges = [one for hit in wanted for one in exchange_of(hit, memory)]
    chosen = _with_later_lines([*of_periods, *exchanges, *telling], memory)
    shown = [
        one._replace(snippet=quoted(one.note, _passage(one, say), memory, say)) for one in chosen
    ]
    for best in shown[:1]:  # learning credits the note that is recorded first
        memory.shown(best.note)
    if not any(hit.note.speaker for hit in [*shown, *others]):
        return Recalled(shown, say("memory.recalled"), remark)
    # A user may correct their own words, but not a handbook's or another speaker's.
    own_words = all(hit.note.speaker == USER and not hit.note.title for hit in shown)
    shown.sort(key=lambda hit: _place(hit.note, memory))
    lead = say("memory.recalled_chat" if own_words else "memory.recalled_in_order")
    return Recalled(shown, lead, remark)


def _place(note: Note, memory: Memory) -> tuple[str, int]:
    """Return a sort key, by which an outdated note stands just above what has replaced it."""
    if (later := later_line(note, memory)) and note.created_at < later.created_at:
        return later.created_at, 0
    return note.created_at, int(note.id.rpartition(":")[2])


def _of_periods(
    hits: Sequence[Hit], message: str, memory: Memory, say: Wording
) -> tuple[list[Hit], str]:
    """Give the exchanges of the past periods that a question names, and say what they cover."""
    day, looks_back = today(memory.zone), bool(_LOOKS_BACK.search(message))
    side: Side = "future" if _LOOKS_AHEAD.search(message) and not looks_back else "past"
    named = periods_in(message, day, side) if looks_back or _ASKS.search(message) else []
    periods = [one for one in named if one.first < day or (looks_back and one.first == day)]
    if not (periods and memory.search.has_messages()):  # without them, what was said is unknown
        return [], ""
    every = {
        hit.note.id: hit._replace(score=0)
        for period in periods
        for hit in memory.search.semantic(
            "", _MOST_OF_A_PERIOD, ["chat"], span=whole_days(*period, memory.zone)
        ).hits
    }
    shown, room = dict[str, Hit](), PERIOD_BYTES
    for hit in [*(one for one in hits if one.note.id in every), *every.values()]:
        exchange = [one for one in exchange_of(hit, memory) if one.note.id not in shown]
        room -= sum(len(_passage(one, say).encode()) + _BESIDES_THE_TEXT for one in exchange)
        if room < 0:
            break
        shown |= {one.note.id: one for one in exchange}
    more = len(every.keys() - shown.keys())
    others = any(hit.note.id not in every for hit in hits)
    remark = say("memory.of_periods", periods=periods, some=bool(every), more=more, others=others)
    return [*shown.values()], remark


def _with_later_lines(hits: Iterable[Hit], memory: Memory) -> list[Hit]:
    """Give each note once, and with it the line of the profile that has replaced a part of it."""
    by_id = dict[str, Hit]()
    for hit in hits:
        by_id.setdefault(hit.note.id, hit)
    for hit in [*by_id.values()]:
        if (later := later_line(hit.note, memory)) and by_id.keys().isdisjoint(later.evidence[:1]):
            by_id.setdefault(later.id, Hit(later, 1, snippet(later.text)))
    return [*by_id.values()]


def _passage(hit: Hit, say: Wording) -> str:
    """Return the text to recall.

    A long message keeps its end, where it often comes to its point.
    """
    text = on_one_line(hit.note.text)
    if hit.snippet == text:
        return text
    if hit.score < _CLEAR_MATCH:
        return hit.snippet
    if len(text.encode()) <= _RECALLED_BYTES:
        return text
    end = text.encode()[-_RECALLED_BYTES // 2 :].decode(errors="ignore") * (hit.note.kind == "chat")
    return f"{hit.snippet} {end} {say('memory.cut_mark')}".replace("  ", " ")
