"""The tools that read, list, search and write notes."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from memory_bandit.errors import Refusal
from memory_bandit.memory.markup import links_in, misspelled_links
from memory_bandit.memory.note import Note, note_id
from memory_bandit.memory.search.hits import Hit, snippet
from memory_bandit.memory.search.tokens import STOP_WORDS
from memory_bandit.memory.store import READ_WEIGHT, SCHEDULED_READ_WEIGHT
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import Outcome, Tool, Workbench

MAX_LISTED = 50
HITS_SHOWN = 8
BACKLINKS_SHOWN = 10
_TITLE_SHOWN = 80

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


@builtin("memory_read", "memory.tools.read")
def memory_read(bench: Workbench, memory_id: str) -> Outcome:
    memory, say = bench.memory(), bench.say
    weight = SCHEDULED_READ_WEIGHT if bench.scheduled else READ_WEIGHT
    note = memory.read(_target(bench, memory_id), weight)
    heading = _heading(bench, note)
    lines = [heading, note.text]
    if note.keywords:
        lines.append("keyword: " + ", ".join(note.keywords[:MAX_LISTED]))
    if note.evidence:
        lines.append(say("memory.evidence", ids=note.evidence[:MAX_LISTED]))
    if sources := memory.backlinks(note.id):
        more = len(sources) - BACKLINKS_SHOWN
        lines.append(say("memory.backlinks", ids=sources[:BACKLINKS_SHOWN], more=more))
    return Outcome("\n".join(lines), target=note.id, short=say("memory.short_read", what=heading))


@builtin("memory_list_recent", "memory.tools.list_recent")
def memory_list_recent(bench: Workbench, top_n: TopN = 10) -> Outcome:
    memory = bench.memory()
    notes = memory.recent(min(top_n, MAX_LISTED))
    if not notes:
        return Outcome(bench.say("memory.none_written", ids=memory.some_ids()))
    return _listing(bench, notes)


@builtin("memory_list_random", "memory.tools.list_random")
def memory_list_random(bench: Workbench, top_n: TopN = 10) -> Outcome:
    notes = bench.memory().sample(min(top_n, MAX_LISTED), bench.random())
    return _listing(bench, notes) if notes else Outcome(bench.say("memory.none_written", ids=[]))


@builtin("memory_words_search", "memory.tools.words_search")
def memory_words_search(bench: Workbench, search_str: str) -> Outcome:
    hits = bench.memory().search.words(_query(search_str, "memory_words_search"), HITS_SHOWN + 1)
    if not hits:
        return Outcome(bench.say("memory.no_word_hits"))
    more = bench.say("memory.more_hits") if len(hits) > HITS_SHOWN else ""
    return _hits(bench, hits[:HITS_SHOWN], more)


@builtin("memory_semantic_search", "memory.tools.semantic_search")
def memory_semantic_search(bench: Workbench, search_str: str) -> Outcome:
    search = bench.memory().search
    hits, by_meaning = search.semantic(_query(search_str, "memory_semantic_search"), HITS_SHOWN)
    remark = "memory.embedder_down" if search.embedder else "memory.no_embedder"
    return _hits(bench, hits, "" if by_meaning else bench.say(remark))


@builtin("imagine_keywords", "memory.tools.imagine_keywords")
def imagine_keywords(bench: Workbench, thought: str) -> Outcome:
    scored = bench.memory().search.keywords(thought)
    if not scored:
        return Outcome(bench.say("memory.no_keywords"))
    text = ", ".join(f"{word} ({score:.2f})" for word, score in scored)
    return Outcome(text, short=", ".join(word for word, _ in scored[:3]) + ", …")


@builtin("memory_new", "memory.tools.new", writes=True)
def memory_new(bench: Workbench, title: str, text: str) -> Outcome:
    if not text.strip():
        raise Refusal("memory.empty_text")
    text = _unescaped_keyword_line(text)
    return _written(bench, "memory.created", bench.memory().add(title.strip(), text), text)


@builtin("memory_update_string", "memory.tools.update_string", writes=True)
def memory_update_string(bench: Workbench, memory_id: str, from_str: str, to_str: str) -> Outcome:
    target = _target(bench, memory_id)
    bench.memory().replace(target, from_str, to_str)
    return _written(bench, "memory.updated", target, to_str)


@builtin("memory_append_string", "memory.tools.append_string", writes=True)
def memory_append_string(
    bench: Workbench, memory_id: str, string_to_append: str, separator: str = "\n"
) -> Outcome:
    target = _target(bench, memory_id)
    if not string_to_append.strip():
        raise Refusal("memory.empty_append", id=target)
    added = _unescaped_keyword_line(string_to_append)
    separator = re.sub(r"(?:\\{1,4}r)?\\{1,4}n", "\n", separator).replace("\\t", "\t")
    bench.memory().append(target, separator + added)
    return _written(bench, "memory.updated", target, added)


@builtin("memory_delete", "memory.tools.delete", writes=True)
def memory_delete(bench: Workbench, memory_id: str) -> Outcome:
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


def _target(bench: Workbench, given: str) -> str:
    if canonical := note_id(given):
        return canonical
    name = re.sub(r"^\W*memory\W+", "", given[:100].lower())
    squeezed = re.sub(r"[\W_]", "", name)
    if tools := _NOT_NOTES.get(_OTHER_NAMES.get(squeezed, squeezed)):
        show, update, argument = tools
        raise Refusal("memory.not_a_note", given=name, show=show, update=update, argument=argument)
    memory = bench.memory()
    # A made-up name usually describes the note that was meant.
    words = [word for word in re.findall(r"[^\W_]+", name) if word not in STOP_WORDS]
    alike = [hit.note for hit in memory.search.words(" OR ".join(words), top=3)]
    ids = [_heading(bench, note) for note in alike]
    ids += [key for key in memory.some_ids() if key not in {note.id for note in alike}]
    example = alike[0].id if alike else None
    raise Refusal("memory.invented_id", given=given[:100], ids=ids, example=example)


def _query(text: str, tool: str) -> str:
    if not text.strip():
        raise Refusal("memory.empty_search", tool=tool)
    return text


def _unescaped_keyword_line(text: str) -> str:
    """Models write `\\nkeyword: a` with the newline escaped once too often."""
    return re.sub(r"(?:\\n){1,9}(?=keywords?[:：])", "\n", text, flags=re.IGNORECASE)


def _heading(bench: Workbench, note: Note) -> str:
    title = " ".join(note.title.split())
    title = title if len(title) <= _TITLE_SHOWN else title[:_TITLE_SHOWN] + "…"
    kind = f" ({note.kind})" if note.kind != "note" else ""
    flag = f" {bench.say('memory.read_only_mark')}" if note.read_only else ""
    return f"[{note.id}] {title}{kind}{flag}"


def _listing(bench: Workbench, notes: Sequence[Note]) -> Outcome:
    lines = [_heading(bench, note) + ("" if note.title else snippet(note.text)) for note in notes]
    return Outcome("\n".join(lines), short=_short(bench, notes))


def _hits(bench: Workbench, hits: Sequence[Hit], remark: str) -> Outcome:
    bench.memory().count_hits(hit.note.id for hit in hits)
    lines = [f"{_heading(bench, hit.note)}: {hit.snippet}" for hit in hits]
    text = "\n".join([*(lines or [bench.say("memory.no_hits")]), remark]).strip()
    return Outcome(text, short=_short(bench, [hit.note for hit in hits]) if hits else None)


def _short(bench: Workbench, notes: Sequence[Note]) -> str:
    return bench.say("memory.short_list", ids=[note.id for note in notes[:3]], more=len(notes) - 3)


def _written(bench: Workbench, key: str, target: str, text: str) -> Outcome:
    """The write stands even if a link in it leads nowhere; the model is told."""
    memory = bench.memory()
    missing = (link for link in links_in(text)[:MAX_LISTED] if memory.get(link) is None)
    lines = [bench.say(key, id=target)]
    if broken := [*misspelled_links(text), *missing]:
        lines.append(bench.say("memory.broken_links", links=broken[:5], id=target))
    return Outcome("\n".join(lines), target=target)
