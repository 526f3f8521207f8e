"""How notes are shown to the model: one line each, with their date."""

from collections.abc import Sequence

from memory_bandit.memory.dates import day_of
from memory_bandit.memory.note import Note
from memory_bandit.memory.search.hits import Hit, snippet
from memory_bandit.memory.search.tokens import only_asks
from memory_bandit.tools.tool import BuiltinResult, NoteContext

_TITLE_SHOWN = 80
_CLEAR_MATCH = 0.5  # of the best hit's score


def heading(ctx: NoteContext, note: Note) -> str:
    title = " ".join(note.title.split())
    title = title if len(title) <= _TITLE_SHOWN else title[:_TITLE_SHOWN] + "…"
    marks = [
        note.kind if note.kind != "note" else "",
        _when(ctx, note),
        ctx.say("memory.read_only_mark") if note.read_only else "",
        ctx.say("memory.superseded_mark", id=note.superseded_by) if note.superseded_by else "",
    ]
    marked = ", ".join(filter(None, marks))
    return " ".join(filter(None, [f"[{note.id}]", title, marked and f"({marked})"]))


def _when(ctx: NoteContext, note: Note) -> str:
    memory = ctx.memory()
    if not memory.is_dated(note):
        return ""
    if not ctx.dated:  # a bank's notes count the turns of other threads
        own = not memory.position.is_shared(note.id) and not memory.position.in_bank(note.id)
        return ctx.say("memory.turn_mark", turn=note.turn) if own else ""
    written, edited = day_of(note.created_at), day_of(note.updated_at)
    return (
        ctx.say("memory.edited_mark", written=written, edited=edited)
        if edited > written
        else written
    )


def listing(ctx: NoteContext, notes: Sequence[Note]) -> BuiltinResult:
    lines = [heading(ctx, n) + ("" if n.title else f": {snippet(n.text)}") for n in notes]
    return BuiltinResult("\n".join(lines), short=_short(ctx, notes))


def found(ctx: NoteContext, hits: Sequence[Hit], remark: str) -> BuiltinResult:
    lines = [f"{heading(ctx, hit.note)}: {hit.snippet}" for hit in hits]
    text = "\n".join([*(lines or [ctx.say("memory.no_hits")]), remark]).strip()
    return BuiltinResult(text, short=_short(ctx, [hit.note for hit in hits]) if hits else None)


def as_recalled(hits: Sequence[Hit]) -> tuple[list[Hit], str]:
    """Give the hits to show, and the key of the line that introduces them.

    What a user has said is read oldest first, since dates do not order the notes of one day.
    Among questions that tell nothing, a small model overlooks the one that holds a fact.
    """
    if not any(hit.note.kind == "chat" for hit in hits):
        return list(hits), "memory.recalled"
    telling = [hit for hit in hits if not (only_asks(hit.note) and hit.score < _CLEAR_MATCH)]
    # A user may correct their own words, but not a handbook. Imported chats have two speakers.
    own_words = all(hit.note.kind == "chat" and not hit.note.title for hit in telling)
    lead = "memory.recalled_chat" if own_words else "memory.recalled_in_order"
    return sorted(telling, key=lambda hit: hit.note.created_at), lead


def _short(ctx: NoteContext, notes: Sequence[Note]) -> str:
    return ctx.say("memory.short_list", ids=[note.id for note in notes[:3]], more=len(notes) - 3)
