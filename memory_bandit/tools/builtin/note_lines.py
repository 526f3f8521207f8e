"""How notes are shown to the model: one line each, with their date."""

import re
from collections.abc import Iterator, Sequence

from memory_bandit.memory.dates import day_of, today
from memory_bandit.memory.note import ASSISTANT, USER, Note
from memory_bandit.memory.search.hits import Hit, snippet
from memory_bandit.memory.search.query import MAX_QUERY
from memory_bandit.memory.search.tokens import only_asks
from memory_bandit.memory.store import Memory
from memory_bandit.prompts import Wording
from memory_bandit.tools.tool import BuiltinResult, NoteContext

HITS_SHOWN = 8
_ANSWERS_RECALLED = 3
_LOOKS_BACK = re.compile(
    r"\b(?:(?:did|have) you|you(?:'ve| have| had)? (?:\w+ed|said|told|gave|wrote|sent|made)"
    r"|your (?:advice|recommendations?|suggestions?)|earlier|last time|remind me|again(?=\?))\b"
    r"|くれた|言ってい?た|[勧薦]め[たら]|この前|さっき|前回|だっけ|でしたっけ",
    re.IGNORECASE,
)
_TITLE_SHOWN = 80
_CLEAR_MATCH = 0.5  # of the best hit's score
_RECALLED_BYTES = 1000  # of a clear match


def heading(ctx: NoteContext, note: Note) -> str:
    return heading_of(ctx.memory().shown(note), ctx.memory(), ctx.say, ctx.dated)


def heading_of(note: Note, memory: Memory, say: Wording, dated: bool) -> str:
    title = " ".join(note.title.split())
    title = title if len(title) <= _TITLE_SHOWN else title[:_TITLE_SHOWN] + "…"
    speaker = "" if note.speaker in (None, USER) else " ".join(str(note.speaker).split())
    ending = "memory.ended_mark" if note.has_ended(today(memory.zone)) else "memory.until_mark"
    marks = [
        note.kind if note.kind != "note" else "",
        say("memory.assistant_mark") if speaker == ASSISTANT else speaker,
        _when(note, memory, say, dated),
        say(ending, day=note.valid_until) if note.valid_until else "",
        say("memory.read_only_mark") if note.read_only else "",
        say("memory.superseded_mark", id=note.superseded_by) if note.superseded_by else "",
    ]
    marked = ", ".join(filter(None, marks))
    return " ".join(filter(None, [f"[{note.id}]", title, marked and f"({marked})"]))


def _when(note: Note, memory: Memory, say: Wording, dated: bool) -> str:
    if not memory.is_dated(note):
        return ""
    if not dated:  # a bank's notes count the turns of other threads
        own = not memory.position.is_shared(note.id) and not memory.position.in_bank(note.id)
        return say("memory.turn_mark", turn=note.turn) if own else ""
    written, edited = day_of(note.created_at, memory.zone), day_of(note.updated_at, memory.zone)
    return (
        say("memory.edited_mark", written=written, edited=edited) if edited > written else written
    )


def listing(ctx: NoteContext, notes: Sequence[Note]) -> BuiltinResult:
    lines = [heading(ctx, n) + ("" if n.title else f": {snippet(n.text)}") for n in notes]
    return BuiltinResult("\n".join(lines), short=_short(ctx, notes))


def found(ctx: NoteContext, hits: Sequence[Hit], remark: str) -> BuiltinResult:
    lines = [f"{heading(ctx, hit.note)}: {hit.snippet}" for hit in hits]
    text = "\n".join([*(lines or [ctx.say("memory.no_hits")]), remark]).strip()
    return BuiltinResult(text, short=_short(ctx, [hit.note for hit in hits]) if hits else None)


def as_recalled(
    hits: Sequence[Hit], query: str, memory: Memory, say: Wording
) -> tuple[list[Hit], str]:
    """Return the hits to show, and the key of the line that introduces them.

    What a user has said is read oldest first, since dates do not order the notes of one day.
    Among questions that tell nothing, a small model overlooks the one that holds a fact.
    Shown its own earlier answers, it gives them again, so they come only when they are asked after.
    """
    hits = [*{hit.note.id: hit for hit in reversed([*_as_they_stand(hits, memory)])}.values()]
    hits.sort(key=lambda hit: -hit.score)
    answers = [hit for hit in hits if hit.note.speaker == ASSISTANT]
    wanted = answers[:_ANSWERS_RECALLED] if _LOOKS_BACK.search(query[:MAX_QUERY]) else []
    ids = {hit.note.id for hit in hits}
    repeats = [hit for hit in hits if hit.note.pinned and ids.intersection(hit.note.evidence)]
    others = [hit for hit in hits if hit not in (*answers, *repeats)][: HITS_SHOWN - len(wanted)]
    best = [hit for hit in hits if hit in (*wanted, *others)]
    hits = [hit._replace(snippet=quoted(hit.note, _passage(hit, say), say)) for hit in best]
    if not any(hit.note.speaker for hit in hits):
        return list(hits), "memory.recalled"
    telling = [hit for hit in hits if not (only_asks(hit.note) and hit.score < _CLEAR_MATCH)]
    # A user may correct their own words, but not a handbook's or another speaker's.
    own_words = all(hit.note.speaker == USER and not hit.note.title for hit in telling)
    lead = "memory.recalled_chat" if own_words else "memory.recalled_in_order"
    return sorted(telling, key=lambda hit: hit.note.created_at), lead


def _as_they_stand(hits: Sequence[Hit], memory: Memory) -> Iterator[Hit]:
    """Put the profile's latest line in the place of a sentence that it has replaced.

    Shown both, even with a mark, a small model answers from the one with the question's words.
    """
    for hit in hits:
        note, rest = hit.note, hit.note.text
        citing = map(memory.get, memory.backlinks(note.id) if note.kind == "chat" else ())
        for line in (note, *citing):
            is_taken = line and line.pinned and line.speaker and line.text in rest
            if line and is_taken and (later := _latest(line, memory)) is not line:
                rest = rest.replace(line.text, "").strip()
                yield Hit(later, hit.score, snippet(later.text))
        if rest:
            changed = hit._replace(note=note._replace(text=rest), snippet=snippet(rest))
            yield hit if rest == note.text else changed


def quoted(note: Note, text: str, say: Wording) -> str:
    """Mark a person's words as theirs. A small model takes bare ones for its own."""
    text = " ".join(text.split())
    return text if note.speaker in (None, ASSISTANT) else say("memory.said", text=text)


def _latest(line: Note, memory: Memory) -> Note:
    seen = {line.id}
    while (later := memory.get(line.superseded_by or "")) and later.id not in seen:
        line = later
        seen.add(line.id)
    return line


def _passage(hit: Hit, say: Wording) -> str:
    """Return the text to recall.

    A long message keeps its end, where it often comes to its point.
    """
    text = " ".join(hit.note.text.split())
    if hit.snippet == text:
        return text
    if hit.score < _CLEAR_MATCH:
        return hit.snippet
    if len(text.encode()) <= _RECALLED_BYTES:
        return text
    end = text.encode()[-_RECALLED_BYTES // 2 :].decode(errors="ignore") * (hit.note.kind == "chat")
    return f"{hit.snippet} {end} {say('memory.cut_mark')}".replace("  ", " ")


def _short(ctx: NoteContext, notes: Sequence[Note]) -> str:
    return ctx.say("memory.short_list", ids=[note.id for note in notes[:3]], more=len(notes) - 3)
