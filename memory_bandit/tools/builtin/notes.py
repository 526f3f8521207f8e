"""The tools that read, list, search and write notes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from memory_bandit.errors import InputError, Refusal
from memory_bandit.memory.dates import EVER, Span, span_between, today
from memory_bandit.memory.markup import links_in, misspelled_links
from memory_bandit.memory.note import note_id, number_of, shared_id
from memory_bandit.memory.periods import periods_in
from memory_bandit.memory.search.hits import Hit
from memory_bandit.memory.search.tokens import STOP_WORDS
from memory_bandit.memory.store import READ_WEIGHT, SCHEDULED_READ_WEIGHT
from memory_bandit.tools.builtin.note_lines import HITS_SHOWN, exchange_of, found, heading, listing
from memory_bandit.tools.builtin.recall import HITS_WEIGHED, recalled
from memory_bandit.tools.signatures import builtin, worded
from memory_bandit.tools.tool import BuiltinResult, NoteContext, Tool

MAX_LISTED = 50
BACKLINKS_SHOWN = 10

# Texts that models take for notes, and the tools that really hold them.
_NOT_NOTES = {
    "scratchpad": ("show_scratchpad", "update_scratchpad", "new_scratchpad"),
    "plan": ("/sys/show_plan", "/sys/update_plan", "new_plan"),
    "core": ("/sys/show_core", "/sys/update_core", "new_core"),
}
_OTHER_NAMES = {
    "スクラッチパッド": "scratchpad",
    "計画": "plan",
    "corecontext": "core",
    "コアコンテキスト": "core",
}

Omitted = SkipJsonSchema[None]  # taken, but not worth its bytes in every request
Day = str | Omitted
TopN = Annotated[int, Field(ge=1)]
Ids = Annotated[
    list[str] | Omitted,
    Field(max_length=MAX_LISTED),
    BeforeValidator(
        lambda ids: [*filter(None, map(str.strip, ids.split(",")))] if isinstance(ids, str) else ids
    ),
]


@builtin("memory_read", "memory.tools.read", kind="read_only")
def memory_read(ctx: NoteContext, memory_id: str) -> BuiltinResult:
    memory, say = ctx.memory(), ctx.say
    weight = SCHEDULED_READ_WEIGHT if ctx.scheduled else READ_WEIGHT
    note = memory.read(_target(ctx, memory_id), weight)
    first_line = heading(ctx, note)
    lines = [first_line, note.text]
    if note.keywords:
        lines.append("keyword: " + ", ".join(note.keywords[:MAX_LISTED]))
    if note.quote:
        lines.append(say("memory.said", text=note.quote))
    if note.evidence:
        lines.append(say("memory.evidence", ids=note.evidence[:MAX_LISTED]))
    if sources := memory.backlinks(note.id):
        more = len(sources) - BACKLINKS_SHOWN
        lines.append(say("memory.backlinks", ids=sources[:BACKLINKS_SHOWN], more=more))
    short, links = say("memory.short_read", what=first_line), sources[:BACKLINKS_SHOWN]
    return BuiltinResult("\n".join(lines), target=note.id, short=short, links={"backlinks": links})


@builtin("memory_list_recent", "memory.tools.list_recent", kind="read_only")
def memory_list_recent(ctx: NoteContext, top_n: TopN = 10) -> BuiltinResult:
    memory = ctx.memory()
    notes = memory.recent(min(top_n, MAX_LISTED))
    if not notes:
        return BuiltinResult(ctx.say("memory.none_written", ids=memory.some_ids()))
    return listing(ctx, notes)


@builtin("memory_list_random", "memory.tools.list_random", kind="read_only")
def memory_list_random(ctx: NoteContext, top_n: TopN = 10) -> BuiltinResult:
    notes = ctx.memory().sample(min(top_n, MAX_LISTED), ctx.random())
    return listing(ctx, notes) if notes else BuiltinResult(ctx.say("memory.none_written", ids=[]))


@builtin(
    "memory_words_search",
    "memory.tools.words_search",
    kind="read_only",
    small_description=worded("memory.small_tools.words_search"),
)
def memory_words_search(
    ctx: NoteContext, search_str: str, since: Day = None, until: Day = None
) -> BuiltinResult:
    query, span = _query(search_str, "memory_words_search"), _span(ctx, since, until)
    most = _most_hits(ctx)
    hits = ctx.memory().search.words(query, most + 1, span=span)
    if not hits:
        return BuiltinResult(ctx.say("memory.no_word_hits"))
    more = ctx.say("memory.more_hits") if len(hits) > most else ""
    return _hits(ctx, _as_exchanges(ctx, hits[:most]), more)


@builtin(
    "memory_semantic_search",
    "memory.tools.semantic_search",
    kind="read_only",
    small_description=worded("memory.small_tools.semantic_search"),
)
def memory_semantic_search(
    ctx: NoteContext, search_str: str | Omitted = None, since: Day = None, until: Day = None
) -> BuiltinResult:
    search, span = ctx.memory().search, _span(ctx, since, until)
    is_empty = not (search_str or "").strip()
    if is_empty and span != EVER:
        latest = search.semantic("", MAX_LISTED + 1, span=span).hits
        more = ctx.say("memory.more_dates") if latest[MAX_LISTED:] else ""
        return _hits(ctx, _as_exchanges(ctx, latest[:MAX_LISTED][::-1]), more)
    if is_empty and ctx.scheduled:  # the turn has no message
        return BuiltinResult(ctx.say("memory.no_hits"), quiet=True)
    query = _query(search_str or "", "memory_semantic_search")
    hits, by_meaning = search.semantic(
        query, HITS_WEIGHED if ctx.scheduled else _most_hits(ctx), span=span
    )
    if ctx.scheduled:  # shown as a call, a search is copied into the answer by small models
        shown, lead, remark = recalled(hits, query, ctx.memory(), ctx.say)
        is_news = shown or search.has_messages()
        return replace(_hits(ctx, shown, remark), lead=lead, quiet=not is_news)
    remark = "memory.embedder_down" if search.embedder else "memory.no_embedder"
    return _hits(ctx, _as_exchanges(ctx, hits), "" if by_meaning else ctx.say(remark))


# Declared as required, or a model leaves it out of a plain search too.
memory_semantic_search.parameters["required"] = ["search_str"]


@builtin("imagine_keywords", "memory.tools.imagine_keywords", kind="read_only")
def imagine_keywords(ctx: NoteContext, thought: str) -> BuiltinResult:
    scored = ctx.memory().search.keywords(thought, on_source=ctx.memory().shown)
    if not scored:
        return BuiltinResult(ctx.say("memory.no_keywords"))
    text = ", ".join(f"{word} ({score:.2f})" for word, score in scored)
    return BuiltinResult(text, short=", ".join(word for word, _ in scored[:3]) + ", …")


@builtin(
    "memory_new",
    "memory.tools.new",
    writes=True,
    small_description=worded("memory.small_tools.new"),
)
def memory_new(ctx: NoteContext, title: str, text: str, supersedes: Ids = None) -> BuiltinResult:
    if not text.strip():
        raise Refusal("memory.empty_text")
    memory, title, text = ctx.memory(), title.strip(), _unescaped_keyword_line(text)
    outdated = targets(ctx, supersedes)
    near = memory.search.near_copy(title, text)
    target = memory.add(title, text, outdated)
    written = _written(ctx, "memory.created", target, text)
    if near is None or near.id in (target, *outdated):
        return written
    return replace(written, text=f"{written.text}\n{ctx.say('memory.near_copy', id=near.id)}")


@builtin("memory_update_string", "memory.tools.update_string", writes=True)
def memory_update_string(
    ctx: NoteContext, memory_id: str, from_str: str, to_str: str
) -> BuiltinResult:
    target = _target(ctx, memory_id)
    ctx.memory().replace(target, from_str, to_str)
    return _written(ctx, "memory.updated", target, to_str)


@builtin("memory_append_string", "memory.tools.append_string", writes=True)
def memory_append_string(
    ctx: NoteContext, memory_id: str, string_to_append: str, separator: str = "\n"
) -> BuiltinResult:
    target = _target(ctx, memory_id)
    if not string_to_append.strip():
        raise Refusal("memory.empty_append", id=target)
    added = _unescaped_keyword_line(string_to_append)
    separator = re.sub(r"(?:\\{1,4}r)?\\{1,4}n", "\n", separator).replace("\\t", "\t")
    ctx.memory().append(target, separator + added)
    return _written(ctx, "memory.updated", target, added)


@builtin("memory_delete", "memory.tools.delete", writes=True)
def memory_delete(ctx: NoteContext, memory_id: str) -> BuiltinResult:
    target = _target(ctx, memory_id)
    copies = ctx.memory().search.copies_of(target)[:BACKLINKS_SHOWN]
    ctx.memory().delete(target)
    return BuiltinResult(ctx.say("memory.deleted", id=target, copies=copies), target=target)


NOTE_TOOLS: tuple[Tool, ...] = (
    memory_read,
    memory_list_recent,
    memory_list_random,
    memory_words_search,
    memory_semantic_search,
    imagine_keywords,
    memory_new,
    memory_update_string,
    memory_append_string,
    memory_delete,
)


def targets(ctx: NoteContext, ids: Sequence[str] | None) -> list[str]:
    return list(dict.fromkeys(_target(ctx, given) for given in ids or ()))


def _target(ctx: NoteContext, given: str) -> str:
    if canonical := note_id(given):
        return canonical
    if elsewhere := shared_id(given, ctx.memory().position.shared):
        return f"{elsewhere[0]}:{number_of(elsewhere[1])}"
    name = re.sub(r"^\W*memory\W+", "", given[:100].lower())
    squeezed = re.sub(r"[\W_]", "", name)
    if tools := _NOT_NOTES.get(_OTHER_NAMES.get(squeezed, squeezed)):
        show, update, argument = tools
        raise Refusal("memory.not_a_note", given=name, show=show, update=update, argument=argument)
    memory = ctx.memory()
    # A made-up name usually describes the note that was meant.
    words = [word for word in re.findall(r"[^\W_]+", name) if word not in STOP_WORDS]
    alike = [hit.note for hit in memory.search.words(" OR ".join(words), top=3)]
    ids = [heading(ctx, note) for note in alike]
    ids += [key for key in memory.some_ids() if key not in {note.id for note in alike}]
    example = alike[0].id if alike else None
    raise Refusal("memory.invented_id", given=given[:100], ids=ids, example=example)


def _most_hits(ctx: NoteContext) -> int:
    """Among more than a few notes that are alike, a small model takes the wrong one."""
    return 3 if ctx.small else HITS_SHOWN


def _query(text: str, tool: str) -> str:
    if not text.strip():
        raise Refusal("memory.empty_search", tool=tool)
    return text


def _span(ctx: NoteContext, since: str | None, until: str | None) -> Span:
    """Read two dates. Either may also be a period in words, such as "last week"."""
    zone = ctx.memory().zone
    first, last = (periods_in((one or "")[:100], today(zone)) for one in (since, until))
    try:
        with suppress(InputError):
            return span_between(since, until, zone)
        return span_between(
            first[0].first if first else since, last[0].last if last else until, zone
        )
    except InputError:
        raise Refusal("memory.bad_span") from None


def _as_exchanges(ctx: NoteContext, hits: Sequence[Hit]) -> list[Hit]:
    own = {hit.note.id: hit for hit in hits}
    every = (one for hit in hits for one in exchange_of(hit, ctx.memory()))
    return [*{one.note.id: own.get(one.note.id, one) for one in every}.values()]


def _hits(ctx: NoteContext, hits: Sequence[Hit], remark: str) -> BuiltinResult:
    ctx.memory().count_hits(hit.note.id for hit in hits)
    return found(ctx, hits, remark)


def _unescaped_keyword_line(text: str) -> str:
    """Mend `\\nkeyword: a`, which models write with the newline escaped once too often."""
    return re.sub(r"(?:\\n){1,9}(?=keywords?[:：])", "\n", text, flags=re.IGNORECASE)


def _written(ctx: NoteContext, key: str, target: str, text: str) -> BuiltinResult:
    """Report a write. It stands even if a link in it leads nowhere; the model is told."""
    memory = ctx.memory()
    missing = [link for link in links_in(text)[:MAX_LISTED] if memory.get(link) is None]
    lines = [ctx.say(key, id=target)]
    if broken := [*misspelled_links(text), *missing]:
        lines.append(ctx.say("memory.broken_links", links=broken[:5], id=target))
    return BuiltinResult("\n".join(lines), target=target, links={"dead_links": missing})
