"""The tools that read, list, search and write notes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from memory_bandit.errors import InputError, Refusal
from memory_bandit.memory.dates import Span, span_between
from memory_bandit.memory.files.incoming import text_parts
from memory_bandit.memory.markup import links_in, misspelled_links
from memory_bandit.memory.note import note_id, number_of, shared_id
from memory_bandit.memory.search.hits import Hit
from memory_bandit.memory.search.tokens import STOP_WORDS
from memory_bandit.memory.store import READ_WEIGHT, SCHEDULED_READ_WEIGHT
from memory_bandit.tools.builtin.note_lines import as_recalled, found, heading, listing
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import NoteBench, Outcome, Tool

MAX_LISTED = 50
HITS_SHOWN = 8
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

TopN = Annotated[int, Field(ge=1)]
Ids = Annotated[
    list[str] | None,
    Field(max_length=MAX_LISTED),
    BeforeValidator(
        lambda ids: [*filter(None, map(str.strip, ids.split(",")))] if isinstance(ids, str) else ids
    ),
]


@builtin("memory_read", "memory.tools.read")
def memory_read(bench: NoteBench, memory_id: str) -> Outcome:
    memory, say = bench.memory(), bench.say
    weight = SCHEDULED_READ_WEIGHT if bench.scheduled else READ_WEIGHT
    note = memory.read(_target(bench, memory_id), weight)
    first_line = heading(bench, note)
    lines = [first_line, note.text]
    if note.keywords:
        lines.append("keyword: " + ", ".join(note.keywords[:MAX_LISTED]))
    if note.evidence:
        lines.append(say("memory.evidence", ids=note.evidence[:MAX_LISTED]))
    if sources := memory.backlinks(note.id):
        more = len(sources) - BACKLINKS_SHOWN
        lines.append(say("memory.backlinks", ids=sources[:BACKLINKS_SHOWN], more=more))
    return Outcome(
        "\n".join(lines), target=note.id, short=say("memory.short_read", what=first_line)
    )


@builtin("memory_list_recent", "memory.tools.list_recent")
def memory_list_recent(bench: NoteBench, top_n: TopN = 10) -> Outcome:
    memory = bench.memory()
    notes = memory.recent(min(top_n, MAX_LISTED))
    if not notes:
        return Outcome(bench.say("memory.none_written", ids=memory.some_ids()))
    return listing(bench, notes)


@builtin("memory_list_random", "memory.tools.list_random")
def memory_list_random(bench: NoteBench, top_n: TopN = 10) -> Outcome:
    notes = bench.memory().sample(min(top_n, MAX_LISTED), bench.random())
    return listing(bench, notes) if notes else Outcome(bench.say("memory.none_written", ids=[]))


@builtin("memory_words_search", "memory.tools.words_search")
def memory_words_search(
    bench: NoteBench, search_str: str, since: str | None = None, until: str | None = None
) -> Outcome:
    query, span = _query(search_str, "memory_words_search"), _span(since, until)
    hits = bench.memory().search.words(query, HITS_SHOWN + 1, span=span)
    if not hits:
        return Outcome(bench.say("memory.no_word_hits"))
    more = bench.say("memory.more_hits") if len(hits) > HITS_SHOWN else ""
    return _hits(bench, hits[:HITS_SHOWN], more)


@builtin("memory_semantic_search", "memory.tools.semantic_search")
def memory_semantic_search(
    bench: NoteBench, search_str: str, since: str | None = None, until: str | None = None
) -> Outcome:
    search, query = bench.memory().search, _query(search_str, "memory_semantic_search")
    hits, by_meaning = search.semantic(query, HITS_SHOWN, span=_span(since, until))
    if bench.scheduled:  # shown as a call, a search is copied into the answer by small models
        shown, lead = as_recalled(hits)
        return replace(_hits(bench, shown, ""), lead=bench.say(lead))
    remark = "memory.embedder_down" if search.embedder else "memory.no_embedder"
    return _hits(bench, hits, "" if by_meaning else bench.say(remark))


@builtin("imagine_keywords", "memory.tools.imagine_keywords")
def imagine_keywords(bench: NoteBench, thought: str) -> Outcome:
    scored = bench.memory().search.keywords(thought)
    if not scored:
        return Outcome(bench.say("memory.no_keywords"))
    text = ", ".join(f"{word} ({score:.2f})" for word, score in scored)
    return Outcome(text, short=", ".join(word for word, _ in scored[:3]) + ", …")


@builtin("memory_new", "memory.tools.new", writes=True)
def memory_new(bench: NoteBench, title: str, text: str, supersedes: Ids = None) -> Outcome:
    if not text.strip():
        raise Refusal("memory.empty_text")
    memory, title, text = bench.memory(), title.strip(), _unescaped_keyword_line(text)
    outdated = list(dict.fromkeys(_target(bench, given) for given in supersedes or ()))
    near = memory.search.near_copy(title, text)
    target = memory.add(title, text, outdated)
    written = _written(bench, "memory.created", target, text)
    if near is None or near.id in (target, *outdated):
        return written
    return replace(written, text=f"{written.text}\n{bench.say('memory.near_copy', id=near.id)}")


@builtin("/sys/keep_message", "memory.tools.keep_message", writes=True)
def keep_message(bench: NoteBench) -> Outcome:
    ids = [bench.memory().add("", part, kind="chat") for part in text_parts(bench.message or "")]
    said = bench.say("memory.created", id=", ".join(ids)) if ids else bench.say("memory.no_message")
    return Outcome(said, quiet=True)


@builtin("memory_update_string", "memory.tools.update_string", writes=True)
def memory_update_string(bench: NoteBench, memory_id: str, from_str: str, to_str: str) -> Outcome:
    target = _target(bench, memory_id)
    bench.memory().replace(target, from_str, to_str)
    return _written(bench, "memory.updated", target, to_str)


@builtin("memory_append_string", "memory.tools.append_string", writes=True)
def memory_append_string(
    bench: NoteBench, memory_id: str, string_to_append: str, separator: str = "\n"
) -> Outcome:
    target = _target(bench, memory_id)
    if not string_to_append.strip():
        raise Refusal("memory.empty_append", id=target)
    added = _unescaped_keyword_line(string_to_append)
    separator = re.sub(r"(?:\\{1,4}r)?\\{1,4}n", "\n", separator).replace("\\t", "\t")
    bench.memory().append(target, separator + added)
    return _written(bench, "memory.updated", target, added)


@builtin("memory_delete", "memory.tools.delete", writes=True)
def memory_delete(bench: NoteBench, memory_id: str) -> Outcome:
    target = _target(bench, memory_id)
    bench.memory().delete(target)
    return Outcome(bench.say("memory.deleted", id=target), target=target)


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


def _target(bench: NoteBench, given: str) -> str:
    if canonical := note_id(given):
        return canonical
    if elsewhere := shared_id(given, bench.memory().position.shared):
        return f"{elsewhere[0]}:{number_of(elsewhere[1])}"
    name = re.sub(r"^\W*memory\W+", "", given[:100].lower())
    squeezed = re.sub(r"[\W_]", "", name)
    if tools := _NOT_NOTES.get(_OTHER_NAMES.get(squeezed, squeezed)):
        show, update, argument = tools
        raise Refusal("memory.not_a_note", given=name, show=show, update=update, argument=argument)
    memory = bench.memory()
    # A made-up name usually describes the note that was meant.
    words = [word for word in re.findall(r"[^\W_]+", name) if word not in STOP_WORDS]
    alike = [hit.note for hit in memory.search.words(" OR ".join(words), top=3)]
    ids = [heading(bench, note) for note in alike]
    ids += [key for key in memory.some_ids() if key not in {note.id for note in alike}]
    example = alike[0].id if alike else None
    raise Refusal("memory.invented_id", given=given[:100], ids=ids, example=example)


def _query(text: str, tool: str) -> str:
    if not text.strip():
        raise Refusal("memory.empty_search", tool=tool)
    return text


def _span(since: str | None, until: str | None) -> Span:
    try:
        return span_between(since, until)
    except InputError:
        raise Refusal("memory.bad_span") from None


def _hits(bench: NoteBench, hits: Sequence[Hit], remark: str) -> Outcome:
    bench.memory().count_hits(hit.note.id for hit in hits)
    return found(bench, hits, remark)


def _unescaped_keyword_line(text: str) -> str:
    """Models write `\\nkeyword: a` with the newline escaped once too often."""
    return re.sub(r"(?:\\n){1,9}(?=keywords?[:：])", "\n", text, flags=re.IGNORECASE)


def _written(bench: NoteBench, key: str, target: str, text: str) -> Outcome:
    """The write stands even if a link in it leads nowhere; the model is told."""
    memory = bench.memory()
    missing = (link for link in links_in(text)[:MAX_LISTED] if memory.get(link) is None)
    lines = [bench.say(key, id=target)]
    if broken := [*misspelled_links(text), *missing]:
        lines.append(bench.say("memory.broken_links", links=broken[:5], id=target))
    return Outcome("\n".join(lines), target=target)
