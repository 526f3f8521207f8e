"""Finds the threads whose ledgers quote a note, and what they quote of one that is erased."""

import json
import re
from collections.abc import Collection, Iterator, Sequence

from memory_bandit.memory.markup import ids_in
from memory_bandit.memory.note import Note, number_of
from memory_bandit.storage.children import with_relatives
from memory_bandit.storage.compression import decompress
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import NoteLog
from memory_bandit.storage.ledger import StoredEvent, read_events
from memory_bandit.storage.threads import bank_users, thread_names, with_forks

_QUOTED = 60  # characters of a text that a ledger is searched for
_SHORT = 12


def own_threads(db: Database, log: NoteLog) -> set[str]:
    return set(bank_users(db, log.name)) if log.kind == "bank" else {log.name}


def shared_spelling(log: NoteLog, key: str) -> str:
    return f"{log.name}:{number_of(key)}"


def threads_quoting(
    db: Database, log: NoteLog, versions: Sequence[Note], patterns: Sequence[str] = ()
) -> Iterator[str]:
    """Its own threads know a note by its id or its text, and those that share it by another id."""
    if not versions:
        return
    own, keys = own_threads(db, log), {note.id for note in versions}
    # A fork has a copy of a thread's notes, and a child's task or answer may quote the text.
    relatives = with_relatives(db, own if log.kind == "bank" else with_forks(db, log.name)) - own
    starts = {note.text.strip()[:_QUOTED] for note in versions} - {""}
    texts = [_pattern_of(start) for start in starts]
    loose = [f"(?i:{pattern})" for pattern in patterns]
    by_own = re.compile("|".join([*(rf"{key}(?!\d)" for key in keys), *texts, *loose]))
    shared = [rf"{re.escape(_as_in_json(shared_spelling(log, key)))}(?!\d)" for key in keys]
    by_other = re.compile("|".join(shared))
    by_relative = re.compile("|".join([*shared, *texts, *loose]))
    searches = dict.fromkeys(relatives, by_relative) | dict.fromkeys(own, by_own)
    for thread in thread_names(db) if log.kind == "bank" else searches.keys() & thread_names(db):
        if any(map(searches.get(thread, by_other).search, _held(db, thread, thread in searches))):
            yield thread


def _held(db: Database, thread: str, with_what_waits: bool) -> Iterator[str]:
    for (data,) in db.rows("SELECT events FROM ledger WHERE thread_id = ?", [thread]):
        yield decompress(data).decode(errors="ignore")
    for (event,) in db.rows("SELECT event FROM unsaved_events WHERE thread_id = ?", [thread]):
        yield json.dumps(json.loads(event), ensure_ascii=False)
    # A call that waits, or a message that no turn has taken yet, is not in the ledger.
    latest = with_what_waits and db.checkpointer().get_tuple(
        {"configurable": {"thread_id": thread}}
    )
    state = latest.checkpoint["channel_values"] if latest else {}
    for call in state.get("calls") or ():
        yield json.dumps(call.get("args") if isinstance(call, dict) else "", ensure_ascii=False)
    for message in state.get("messages") or ():
        yield json.dumps(str(getattr(message, "text", "")), ensure_ascii=False)


def texts_quoted(db: Database, threads: Collection[str], shown_id: str) -> Iterator[str]:
    """Read an erased note's text back from the calls that wrote it or showed it."""
    tips = """SELECT id FROM ledger WHERE thread_id = ? AND id NOT IN
        (SELECT parent FROM ledger WHERE thread_id = ? AND parent IS NOT NULL)"""
    for thread in threads:
        for (head,) in db.rows(tips, (thread, thread)):
            yield from _texts_in(read_events(db, thread, head), shown_id)


def _texts_in(events: Sequence[StoredEvent], shown_id: str) -> Iterator[str]:
    kept = {"/sys/keep_message": "", "/sys/keep_answer": ""}
    line = re.compile(
        rf"^\[{re.escape(shown_id)}\] .*?\): (?:they said |本人の言葉)?(.+)", re.MULTILINE
    )
    for event in events:
        shown = event.get("briefing") or event.get("result") or ""
        yield from (
            found.removesuffix("</profile>").strip('… "「」') for found in line.findall(shown)
        )
        match event:
            case {"type": "turn_start", "message": str(message)} if not event.get("confirmed"):
                kept["/sys/keep_message"] = message
            case {"type": "reply", "text": text}:
                kept["/sys/keep_answer"] = text
            case {"name": "memory_read", "ok": True} if shown.startswith(f"[{shown_id}]"):
                yield shown.partition("\n")[2]
            case {"name": name, "ok": True} if shown_id in ids_in(shown.partition("\n")[0]):
                given = ("text", "string_to_append", "to_str") if name.startswith("memory_") else ()
                yield from (str(event["args"].get(argument) or "") for argument in given)
                yield kept.get(name, "")


def _pattern_of(text: str) -> str:
    """A text such as "ok" is also part of other words, and a key of every ledger."""
    escaped = re.escape(_as_in_json(text))
    if len(text) >= _SHORT:
        return escaped
    return rf'(?:(?<![A-Za-z_])|(?<=\\[nrt])){escaped}(?![A-Za-z_]|":)'


def _as_in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
