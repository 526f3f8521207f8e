"""Carries a plan out: edits its notes, queues its threads, and rewrites each under its lock."""

import logging
from collections import defaultdict
from contextlib import nullcontext
from functools import reduce
from operator import or_
from secrets import token_hex
from typing import Any

from memory_bandit.erasing.notes import take_words_out
from memory_bandit.erasing.planning import Plan
from memory_bandit.erasing.provenance import Ledgers, Past
from memory_bandit.erasing.words import Words
from memory_bandit.errors import StorageError, ThreadBusyError
from memory_bandit.memory.log.revisions import forget_logs
from memory_bandit.memory.search.purging import purge_erased
from memory_bandit.storage import thread_erasures
from memory_bandit.storage.claims import rewrite_claims
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import NoteLog, new_erasure, record_erasure
from memory_bandit.storage.listings import drop_listing
from memory_bandit.storage.rewriting import (
    owns_checkpoints,
    renew_revision_ids,
    rewrite_checkpoints,
    rewrite_events,
)

log = logging.getLogger(__name__)


def carry_out(plan: Plan, erasure: str, but: str | None = None) -> None:
    """Edit the notes, and queue the threads, in the caller's transaction or in one of its own."""
    db, by_log = plan.ledgers.db, defaultdict[NoteLog, dict[str, Words]](dict)
    for (home, key), words in plan.edits.items():
        by_log[home][key] = words
    with db.transaction():
        for home, edits in sorted(by_log.items()):
            with db.transaction(serialize_on=f"{home.kind}:{home.name}"):
                take_words_out(db, home, edits)
            for edit in (new_erasure(db, home, key) for key in edits):
                record_erasure(db, edit._replace(id=f"{edit.id}-{token_hex(4)}"))
        for thread, own in plan.threads.items():
            if thread != but and (own.changes or own.leaves_some):
                queue(db, thread, erasure, own.words, "due")


def queue(
    db: Database, thread: str, erasure: str, words: Words, stage: thread_erasures.Stage
) -> None:
    """Add to what the thread is due to lose."""
    if earlier := thread_erasures.words_of(db, thread, "due").get(erasure):
        words, stage = words | Words.from_json(earlier), "due"
    thread_erasures.write(db, thread, erasure, stage, words.as_json())


def words_due(db: Database, thread: str) -> Words:
    return reduce(
        or_, map(Words.from_json, thread_erasures.words_of(db, thread, "due").values()), Words()
    )


def finish_erasing(db: Database, held: str | None = None) -> None:
    """Rewrite each due thread that is not running, and the one whose lock is `held`."""
    tried = set[str]()
    while due := set(thread_erasures.threads_at(db, "due")) - tried:
        for thread in sorted(due):
            lock = nullcontext() if thread == held else db.lock_thread(thread)
            try:
                with lock:
                    _rewrite(db, thread)
            except ThreadBusyError:
                tried.add(thread)
    rewritten = thread_erasures.threads_at(db, "rewritten")
    forget_logs(db)
    purge_erased(db)
    db.wipe_free_space()
    thread_erasures.mark_done(db, rewritten)


def finish_erasing_or_warn(db: Database, held: str | None = None) -> None:
    """Do so within a run, which must not fail because another program is reading the file."""
    try:
        finish_erasing(db, held)
    except StorageError as error:
        log.warning("Erasing is unfinished, and goes on when this thread next runs. %s", error)


def _rewrite(db: Database, thread: str) -> None:
    for erasure, stored in thread_erasures.words_of(db, thread, "due").items():
        # It may have written notes, or started children, since it was queued.
        (plan := Plan(Ledgers(db))).follow([(thread, Words.from_json(stored))])
        carry_out(plan, erasure, but=thread)
    with db.transaction(serialize_on=thread):
        scrubber, is_ours = (
            Past(db, thread).scrubber(words_due(db, thread)),
            owns_checkpoints(db, thread),
        )
        # An id is a hash of what it stands for, and so would confirm a guess of the erased text.
        heads = {"ledger": rewrite_events(db, thread, scrubber.event, renew_ids=is_ours)}
        rewrite_claims(db, thread, scrubber.call)
        drop_listing(db, thread)

        def channel(name: str, value: Any) -> Any:
            return heads[name].get(value, value) if name in heads else scrubber.field(name, value)

        if is_ours:
            heads["notes"] = renew_revision_ids(db, thread)
            rewrite_checkpoints(db, thread, channel)
        thread_erasures.mark_rewritten(db, thread, still_holds=scrubber.leaves_some or not is_ours)
