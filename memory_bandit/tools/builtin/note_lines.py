"""How notes are shown to the model: one line each, with their date."""

from collections.abc import Sequence

from memory_bandit.memory.dates import day_of, today
from memory_bandit.memory.note import ASSISTANT, USER, Note
from memory_bandit.memory.profile import later_line
from memory_bandit.memory.search.hits import Hit, snippet
from memory_bandit.memory.store import Memory
from memory_bandit.prompts import Wording
from memory_bandit.tools.tool import BuiltinResult, NoteContext

HITS_SHOWN = 8
_TITLE_SHOWN = 80
_PARTS_OF_A_SIDE = 3  # of an exchange; a long message is kept as several notes


def heading(ctx: NoteContext, note: Note) -> str:
    return heading_of(ctx.memory().shown(note), ctx.memory(), ctx.say, ctx.dated)


def heading_of(note: Note, memory: Memory, say: Wording, dated: bool) -> str:
    title = " ".join(note.title.split())
    title = title if len(title) <= _TITLE_SHOWN else title[:_TITLE_SHOWN] + "…"
    later = later_line(note, memory)
    outdated = say("memory.superseded_mark", id=note.superseded_by) if note.superseded_by else ""
    ending = "memory.ended_mark" if note.has_ended(today(memory.zone)) else "memory.until_mark"
    marks = [
        note.kind if note.kind != "note" else "",
        _whose(note, memory, say),
        _when(note, memory, say, dated),
        say(ending, day=note.valid_until) if note.valid_until else "",
        say("memory.read_only_mark") if note.read_only else "",
        say("memory.later_mark", id=later.id) if later else outdated,
    ]
    marked = ", ".join(filter(None, marks))
    return " ".join(filter(None, [f"[{note.id}]", title, marked and f"({marked})"]))


def _whose(note: Note, memory: Memory, say: Wording) -> str:
    def name_in(one: Note) -> str:
        return "" if one.speaker in (None, USER) else " ".join(str(one.speaker).split())

    if note.speaker != ASSISTANT:
        return name_in(note)
    name = next(filter(None, map(name_in, _answered_by(note, memory))), "")
    return say("memory.answer_to_mark", name=name) if name else say("memory.assistant_mark")


def _answered_by(answer: Note, memory: Memory) -> list[Note]:
    cited = map(memory.get, answer.evidence[:_PARTS_OF_A_SIDE])
    return [one for one in cited if one and one.is_a_persons_message]


def exchange_of(hit: Hit, memory: Memory) -> list[Hit]:
    """Give a kept message with its answer, or an answer with its message, in that order."""

    def beside(notes: Sequence[Note]) -> list[Hit]:
        return [Hit(one, hit.score, snippet(one.text)) for one in notes]

    if hit.note.speaker == ASSISTANT:
        return [*beside(_answered_by(hit.note, memory)), hit]
    citing = memory.citing(hit.note) if hit.note.is_a_persons_message else []
    answers = [one for one in reversed(citing) if one.speaker == ASSISTANT]
    return [hit, *beside(answers[:_PARTS_OF_A_SIDE])]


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


def quoted(note: Note, text: str, memory: Memory, say: Wording) -> str:
    """Mark a person's words as theirs. A small model takes bare ones for its own."""
    text = " ".join(text.split())
    if later_line(note, memory):
        return say("memory.said_before", text=text)
    is_said = note.speaker not in (None, ASSISTANT) and not note.quote
    return say("memory.said", text=text) if is_said else text


def _short(ctx: NoteContext, notes: Sequence[Note]) -> str:
    return ctx.say("memory.short_list", ids=[note.id for note in notes[:3]], more=len(notes) - 3)
